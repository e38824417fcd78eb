package report

import (
	"database/sql"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
)

// defaultMaxAge is for an observer whose last runs show no regular interval.
const defaultMaxAge = 24 * time.Hour

// An Observer is how fresh one subject of an observer is: the hosts, or a cluster.
type Observer struct {
	Kind        string          `json:"kind"`
	Subject     string          `json:"subject"`
	Outcome     *ledger.Outcome `json:"outcome"` // nil if it has never run
	Detail      *string         `json:"detail"`
	LastRun     *string         `json:"last_run"`
	LastSuccess *string         `json:"last_success"`
	Quiet       bool            `json:"quiet"`

	Name string `json:"name"` // for people: "hosts", or "cluster NAME"

	// Partial says that it is unknown only for what its last run didn't look at.
	Partial bool `json:"partial"`
}

// Up reports whether its last run saw all that it looked at.
func (o Observer) Up() bool {
	return o.Outcome != nil && (*o.Outcome == ledger.OutcomeOK || *o.Outcome == ledger.OutcomeAbsent)
}

// ReadObservers reads how fresh each subject of each observer is.
func ReadObservers(tx *db.Tx, all []observers.Observer) []Observer {
	found := []Observer{}
	for _, observer := range all {
		for _, subject := range observer.Subjects(tx) {
			found = append(found, readObserver(tx, observer.Traits(), subject))
		}
	}
	return found
}

type endedRun struct {
	Outcome    ledger.Outcome
	Detail     *string
	FinishedAt string
	MaxAge     int64 // in seconds
	Partial    bool
}

// The last runs of one kind that have ended, whatever their subjects.
// The + keeps SQLite off the index by subject, after which it would have to sort every run of the kind.
const lastRunsOfKindSQL = `
	SELECT outcome, detail, finished_at, max_age, partial
	FROM run
	WHERE +kind = :kind
	  AND outcome IS NOT NULL
	  AND (outcome IN ('ok', 'absent') AND NOT partial OR NOT :only_successes)
	ORDER BY key DESC
	LIMIT :limit`

// The last runs of one kind on one subject that have ended.
const lastRunsOfSubjectSQL = `
	SELECT outcome, detail, finished_at, max_age, partial
	FROM run
	WHERE kind = :kind AND subject = :subject
	  AND outcome IS NOT NULL
	  AND (outcome IN ('ok', 'absent') AND NOT partial OR NOT :only_successes)
	ORDER BY key DESC
	LIMIT :limit`

func readObserver(tx *db.Tx, traits observers.Traits, subject string) Observer {
	o := Observer{Kind: traits.Kind, Subject: subject, Name: traits.Kind}
	lastRunsSQL := lastRunsOfKindSQL
	if traits.BySubject {
		o.Name = traits.Noun + " " + subject
		lastRunsSQL = lastRunsOfSubjectSQL
	}
	lastRuns := func(limit int, onlySuccesses bool) db.Query {
		return tx.Query(lastRunsSQL, sql.Named("kind", o.Kind), sql.Named("subject", subject),
			sql.Named("only_successes", onlySuccesses), sql.Named("limit", limit))
	}

	const maxRuns = 12
	runs := db.All[endedRun](lastRuns(maxRuns, false))
	if len(runs) == 0 {
		return o
	}
	last := runs[0]
	o.Outcome = &last.Outcome
	o.Detail = last.Detail
	o.LastRun = &last.FinishedAt
	o.Quiet = ledger.Between(last.FinishedAt, tx.Now) > maxAge(runs)
	if last.Partial && o.Up() {
		if !anyIsUnseen(tx, traits, subject) { // runs over the other parts have seen the rest since
			o.LastSuccess = o.LastRun
			return o
		}
		o.Partial = true
		o.Outcome = new(ledger.OutcomeUnknown)
		o.Detail = new("it observed a part, and some of the rest is unseen")
	}
	if success, found := db.First[endedRun](lastRuns(1, true)); found {
		o.LastSuccess = &success.FinishedAt
	}
	return o
}

func anyIsUnseen(tx *db.Tx, traits observers.Traits, subject string) bool {
	query := `
		SELECT 1 FROM (` + problemsSQL(tx) + `)
		WHERE unseen AND held_until IS NULL
		  AND iif(?, cluster = ?, machine IS NOT NULL) AND (subject_type = 'facts') = (? = 'facts')`
	return tx.Query(query, traits.BySubject, subject, traits.Kind).Exists()
}

// maxAge is how long an observer may stay silent, by the latest run that stored such a limit.
func maxAge(newestFirst []endedRun) time.Duration {
	for _, run := range newestFirst {
		if run.MaxAge > 0 {
			return time.Duration(run.MaxAge) * time.Second
		}
	}
	return defaultMaxAge
}
