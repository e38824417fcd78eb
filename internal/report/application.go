package report

import (
	_ "embed" // for the SQL

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
)

//go:embed sql/application.sql
var applicationSQL string

// An Application is the details of one that a ListedApplication leaves out.
type Application struct {
	Subject         string
	Repo, Path      string
	Target, Applied string // revisions
	Message         string
	LastSync        RunningSync // zero unless one is running

	// LiveWithoutDeploy says that what runs isn't the newest deploy's revision, as after a commit that changed nothing.
	LiveWithoutDeploy bool
}

// A RunningSync is one that hasn't ended.
type RunningSync struct {
	StartedAt, Revision, Detail string
	Retries                     int
}

// An ApplicationHistory is an application with what happened to it lately.
type ApplicationHistory struct {
	Application
	Window Window
	Events []Event     // newest first, also those before the window
	Spans  []FieldSpan // newest first
	Gaps   []Stretch   // in which it or its cluster was out of sight
}

// A Field is one of an application's whose history is kept.
type Field string

// The fields.
const (
	LiveRevision Field = "live_revision"
	Health       Field = "health"
	Sync         Field = "sync"
)

// A FieldSpan is a time in which a field kept its value.
type FieldSpan struct {
	Field               Field
	Value               string
	FirstSeen, LastSeen string
}

// The latest spans of the fields of the application with the key ?1 that hadn't ended by ?2, newest first.
// ?3: when it was last observed, which is when an open span was last seen.
const applicationSpansSQL = `
	SELECT field, value, first_seen, coalesce(last_seen, ?3) AS last_seen
	FROM application_span
	WHERE application = ?1 AND coalesce(ended_at, ?2) >= ?2
	ORDER BY first_seen DESC
	LIMIT 1500`

// ReadApplicationHistory reads the application with that key. Since is a time as a user writes it, or empty.
func ReadApplicationHistory(tx *db.Tx, key int64, since string) (*ApplicationHistory, error) {
	app, found := db.First[Application](tx.Query(applicationSQL, key))
	type observation struct{ Cluster, ObservedAt string }
	seen, _ := db.First[observation](tx.Query(`SELECT cluster, observed_at FROM application WHERE key = ?`, key))
	if !found {
		return nil, refusal.NotFound.Errorf("there is no such application")
	}
	events := readEvents(tx, key)
	earliest := db.One[string](tx.Query(`SELECT min(first_seen) FROM application_span WHERE application = ?`, key))
	for _, event := range events {
		if event.IsAction() || event.IsGap() {
			earliest = min(earliest, event.Since)
		}
	}
	window, err := windowOf(since, earliest, tx.Now)
	if err != nil {
		return nil, err
	}
	coverage := readCoverage(tx, ledger.OfCluster, `subject IN (?, ?)`, seen.Cluster, app.Subject)
	return &ApplicationHistory{
		Application: app,
		Window:      window,
		Events:      events,
		Spans:       db.All[FieldSpan](tx.Query(applicationSpansSQL, key, window.From, seen.ObservedAt)),
		Gaps:        coverage.gaps().within(window),
	}, nil
}
