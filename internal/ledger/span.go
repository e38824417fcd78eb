package ledger

import (
	"cmp"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// maxChurn is how many checks in a row may each give another cause. After that it is taken for one whose words never
// repeat, which must not grow the store with every poll.
const maxChurn = 10

// An openSpan is a row of the verdict table: the checks in a row that gave one verdict, for one cause.
type openSpan struct {
	Verdict      resource.Verdict
	Detail       string // the latest
	FirstDetail  string
	Diff         string
	Churn        int
	LastSeen     string
	Previous     resource.Verdict // the last pass or fail before it
	PreviousSeen string
	Since        string // when the last pass or fail began, across unknowns and causes
	UnknownSince string
	MaxAge       int64
}

// admits reports whether a judgement belongs to the span, and gives the churn after it.
func (last openSpan) admits(j resource.Judgement) (belongs bool, churn int) {
	switch {
	case last.Verdict != j.Verdict:
		return false, 0
	case j.Diff != "" && last.Diff != "" && j.Diff != last.Diff: // another edit is another cause
	case resource.SameCause(last.Detail, j.Detail): // words that have come to rest are a cause again
		return last.Churn <= maxChurn || resource.SameCause(last.FirstDetail, j.Detail), 0
	}
	churn = last.Churn + 1
	return churn > maxChurn, churn
}

// followedBy returns the next span, and the earliest time at which it may have begun.
func (last openSpan) followedBy(verdict resource.Verdict, now string) (next openSpan, notBefore string) {
	next = last
	next.Verdict = verdict
	if last.Verdict != resource.Unknown {
		next.Previous = last.Verdict
		next.PreviousSeen = last.LastSeen
	}
	if verdict == resource.Unknown {
		next.UnknownSince = cmp.Or(last.UnknownSince, now)
		return next, last.LastSeen
	}
	next.UnknownSince = ""
	if verdict == next.Previous {
		return next, last.LastSeen
	}
	next.Since = now
	return next, cmp.Or(next.PreviousSeen, last.LastSeen) // it may have happened at any time while we could not look
}

// writeVerdict extends the unit's span if the judgement belongs to it, and otherwise starts the next.
func writeVerdict(tx *db.Tx, run int64, u *Unit, j resource.Judgement, observations int) {
	// A unit's open span of verdicts.
	const openSpanSQL = `
		SELECT verdict, detail, coalesce(first_detail, detail) AS first_detail, churn, diff,
		       last_seen, previous, previous_seen, since, unknown_since, max_age
		FROM verdict
		WHERE instance = ?`
	last, hasLast := db.First[openSpan](tx.Query(openSpanSQL, u.Key))
	now := max(tx.Now, last.LastSeen) // spans stay in order when the clock steps back
	belongs, churn := last.admits(j)
	if belongs {
		tx.Exec(`
			UPDATE verdict SET detail = ?1, first_detail = nullif(coalesce(first_detail, detail), ?1), churn = ?2,
			       void = NULL, last_seen = ?3, observations = observations + ?4, diff = coalesce(?6, diff)
			WHERE instance = ?5`, db.Null(j.Detail), churn, now, observations, u.Key, db.Null(j.Diff))
		return
	}
	if hasLast {
		EndVerdict(tx, u.Key)
	}
	next, notBefore := last.followedBy(j.Verdict, now)
	tx.Exec(`
		INSERT INTO verdict (instance, verdict, detail, first_seen, last_seen, observations,
		                     previous, previous_seen, since, unknown_since, max_age, churn, diff)
		VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)`,
		u.Key, j.Verdict, db.Null(j.Detail), now, observations,
		db.Null(next.Previous), db.Null(next.PreviousSeen), db.Null(next.Since), db.Null(next.UnknownSince),
		db.Null(next.MaxAge), churn, db.Null(j.Diff))
	tx.Exec(`UPDATE state SET version = version + 1 WHERE instance = ?`, u.Key)
	if hasLast || j.Verdict != resource.Pass {
		Log(tx, Change{
			NotBefore: notBefore,
			Kind:      "verdict",
			Subject:   u.ID.String(),
			Old:       string(last.Verdict),
			New:       string(j.Verdict),
			Detail:    j.Detail,
			Run:       run,
		})
	}
}

// EndVerdict moves a unit's verdict into history.
func EndVerdict(tx *db.Tx, key int64) {
	tx.Exec(`
		INSERT INTO verdict_span (id, machine, verdict, detail, first_seen, last_seen, observations, previous, ended_at,
		                          diff)
		SELECT i.id, i.machine, v.verdict, coalesce(v.first_detail, v.detail), v.first_seen, v.last_seen,
		       v.observations, v.previous, max(?, v.last_seen), v.diff
		FROM verdict v JOIN instance i ON i.key = v.instance
		WHERE v.instance = ?`, tx.Now, key)
	tx.Exec(`DELETE FROM verdict WHERE instance = ?`, key)
}
