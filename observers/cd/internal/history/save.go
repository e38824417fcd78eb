// Package history stores what was seen of a cluster's apps, and keeps all that it ever learns of their past.
//
// Save takes an observation, and decides for each app whether it is old, unchanged, news or gone (apps.go). News is
// stored step by step (app.go): the deploys and the sync that the store lacks (deploys.go, sync.go), then what follows
// from them (rules.go), and last the sources and the spans (sources.go, spans.go).
//
// Everything here works within the caller's transaction, and asks nothing of the network.
package history

import (
	"database/sql"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/git"
)

// An Input is an observation to save, with the run and the cluster that it belongs to.
type Input struct {
	Run        int64
	Cluster    string
	Server     string   // empty unless it answered
	Namespaces []string // that were listed; by default all
	Outcome    ledger.Outcome
	Detail     *string // why it is absent or unknown
	Seen       *decode.Observation

	// WritesBefore is what Writes returned before the poll began.
	WritesBefore int64

	// AsksGit says that Commits has those that were newly fetched, if any.
	AsksGit bool
	Commits []git.Commit

	// Confirms says that a watch has shown every app of the namespaces to be as it is stored.
	Confirms bool

	// Overtaken says that another run has stored something since the first of Seen.Earlier.
	Overtaken bool

	// Routine is nil for a poll made for another command, and for one event of a watch.
	Routine *Routine
}

// A Routine holds the limits on age that a regular poll sets for its cluster.
type Routine struct {
	MaxAge     time.Duration  // of the last poll; zero until its interval is known
	StaleAfter *time.Duration // nil leaves that to the manifest
}

// A Result is what Save stored.
type Result struct {
	NewDeploys int
	Gone       int
	Warnings   []string

	// Listed has each app that was there, and whether the store now holds just what was seen of it.
	Listed map[decode.AppName]bool
}

// A saver stores one observation of one cluster.
type saver struct {
	tx      *db.Tx
	cluster string
	run     int64
	write   int64 // the number of this write among the cluster's
	result  Result

	settingsKey string // read when it is first needed
	lastKey     int64  // of an app; likewise

	isOldDump   bool // the listing is a file from before what is stored
	hasArrivals bool // an app is new, or back
}

// Save stores an observation, and judges again the manifest's applications that it bears on.
func Save(tx *db.Tx, in Input) Result {
	s := &saver{tx: tx, cluster: in.Cluster, run: in.Run}
	wasReached := s.saveAttempt(in)
	if !in.Overtaken {
		s.saveEarlier(in.Seen.Earlier)
	}
	s.saveObservation(in.Seen, in.WritesBefore)
	if in.Overtaken {
		s.saveHistoryOf(in.Seen.Earlier)
	}
	s.saveCoverage(in)
	s.saveCommits(in)
	if s.hasArrivals {
		ledger.ExtendHolds(tx)
	}
	if wasReached && in.isIncremental() {
		ledger.JudgeApplicationsNamed(tx, in.Run, in.Cluster, in.Namespaces, in.names())
	} else {
		ledger.JudgeApplications(tx, in.Run, in.Cluster, in.Namespaces)
	}
	return s.result
}

// isIncremental reports whether the input covers some apps, as a watch's event does, and says nothing of the others.
func (in Input) isIncremental() bool {
	seen := in.Seen
	return in.Outcome == ledger.OutcomeOK && !in.Confirms && !seen.FromFile &&
		len(seen.Complete)+len(seen.Earlier)+len(seen.Malformed) == 0
}

func (in Input) names() (names []string) {
	for _, app := range in.Seen.Apps {
		names = append(names, app.Name)
	}
	for _, app := range in.Seen.Deleted {
		names = append(names, app.Name)
	}
	return names
}

// saveAttempt stores whether the cluster could be read, and numbers this write. It returns whether the attempt before
// could read it.
func (s *saver) saveAttempt(in Input) (wasReached bool) {
	const lastAttemptSQL = `
		SELECT outcome <> 'unknown' AS reached, detail, last_attempt AS at FROM cluster WHERE name = ?`
	last := db.One[ledger.Contact](s.tx.Query(lastAttemptSQL, s.cluster))
	reached := in.Outcome != ledger.OutcomeUnknown

	s.tx.Exec(`INSERT OR IGNORE INTO cluster (name) VALUES (?)`, s.cluster)
	s.write = db.One[int64](s.tx.Query(updateClusterSQL,
		sql.Named("cluster", s.cluster),
		sql.Named("server", db.Null(in.Server)),
		sql.Named("outcome", in.Outcome),
		sql.Named("detail", in.Detail),
		sql.Named("reached", reached),
		sql.Named("now", s.tx.Now),
	))

	change := ledger.Change{Subject: s.cluster, Cluster: s.cluster, Run: s.run}
	if !reached {
		change.Detail = *in.Detail
	}
	ledger.LogReachability(s.tx, change, last, reached)
	return last.Reached != nil && *last.Reached
}

// logChange adds a change of an app to the feed.
func (s *saver) logChange(name decode.AppName, change ledger.Change) {
	change.Subject = s.cluster + "/" + name.QualifiedName()
	change.Cluster = s.cluster
	change.Run = s.run
	ledger.Log(s.tx, change)
}

// digest is how settings are stored.
func (s *saver) digest(settings decode.Settings) string {
	if s.settingsKey == "" {
		s.settingsKey = db.One[string](s.tx.Query(`SELECT settings_key FROM project`))
	}
	return settings.Keyed(s.settingsKey)
}

func (s *saver) warn(warning string) {
	s.result.Warnings = append(s.result.Warnings, warning)
}
