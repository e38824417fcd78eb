package ledger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/state/state/db"
)

// ClockSlack is how far two clocks may differ, or one may step, before a time counts as wrong.
const ClockSlack = 2 * time.Minute

// Between is the time from one of the store's times to another.
func Between(from, to string) time.Duration {
	start, _ := time.Parse(time.RFC3339, from)
	end, _ := time.Parse(time.RFC3339, to)
	return end.Sub(start)
}

// Seconds is one of the store's times in Unix seconds.
func Seconds(at string) int64 {
	parsed, _ := time.Parse(time.RFC3339, at)
	return parsed.Unix()
}

// IsAhead reports whether a time lies so far after now that the clock which gave it must be wrong.
func IsAhead(at, now string) bool { return at > now && now != "" && Between(now, at) > ClockSlack }

type timeColumns struct {
	table   string
	columns []string
}

// ownSeconds is as ownTimes, for those in Unix seconds.
var ownSeconds = []timeColumns{
	{"fact_machine", []string{"retired_at"}},
	{"fact", []string{"first_seen", "last_seen"}},
	{"fact_span", []string{"first_seen", "last_seen", "ended_at"}},
}

// ownTimes has the columns that hold a time by our own clock. A new table adds its line.
var ownTimes = []timeColumns{
	{"run", []string{"started_at", "finished_at"}},
	{"step", []string{"started_at", "finished_at"}},
	{"project", []string{"loaded_at", "manifest_fault_since"}},
	{"host", []string{"last_contact", "last_attempt", "down_since"}},
	{"state", []string{"applied_at", "failed_at", "owed_at"}},
	{"verdict", []string{"first_seen", "last_seen", "previous_seen", "since", "unknown_since"}},
	{"verdict_span", []string{"first_seen", "last_seen", "ended_at"}},
	{"cluster", []string{"last_attempt", "last_contact", "seen_at", "failed_at"}},
	{"application", []string{"observed_at", "gone_at", "behind_since", "worked_at", "arrived_at"}},
	{"application_span", []string{"first_seen", "last_seen", "ended_at"}},
	{"unreadable_item", []string{"since"}},
	{"fact_poll", []string{"since", "tried_at", "seen_at", "whole_at"}},
	{"coverage_span", []string{"since", "until", "last_seen"}},
	{"change", []string{"not_before"}},
	{"receiver", []string{"failing_since"}},
	{"notice", []string{"turned_at"}},
	{"problem_span", []string{"since", "began_at", "ended_at"}},
	{"hold", []string{"since", "ended_at"}},
}

// runsAhead are the runs whose times are yet to come.
type runsAhead struct {
	Count       int
	First, Last string
	LastRight   string // the latest time of any run that isn't
}

// wereWrong tells a clock that ran ahead from one that is behind now, for which history must not be rewritten. Runs
// under the first stand apart in the future, and after others unless they are few.
func (r runsAhead) wereWrong(now string) bool {
	const few = 3
	standApart := Between(now, r.First) > Between(r.First, r.Last)
	return r.Count > 0 && (r.Count <= few || standApart && r.LastRight != "")
}

// RepairClock takes back the times that were stored while our clock ran ahead, which would hold every span still until
// they came true. Each becomes the earliest that it can have been, so that nothing looks fresher than it is.
func RepairClock(tx *db.Tx) {
	// The runs with a time after ?1. A watch has one run for long, which may have begun before that.
	const runsAheadSQL = `
		WITH moment(run, at) AS (
		  SELECT key, started_at FROM run
		  UNION ALL
		  SELECT key, finished_at FROM run WHERE finished_at IS NOT NULL
		)
		SELECT count(DISTINCT run) FILTER (WHERE at > ?1) AS count,
		       min(at) FILTER (WHERE at > ?1)             AS first,
		       max(at) FILTER (WHERE at > ?1)             AS last,
		       max(at) FILTER (WHERE at <= ?1)            AS last_right
		FROM moment`
	now, _ := time.Parse(time.RFC3339, tx.Now)
	limit := now.Add(ClockSlack).Format(time.RFC3339)
	const latelyAhead = `
		SELECT 1 FROM (SELECT started_at, finished_at FROM run ORDER BY key DESC LIMIT 50)
		WHERE coalesce(finished_at, started_at) > ?`
	if !tx.Query(latelyAhead, limit).Exists() {
		return
	}
	ahead := db.One[runsAhead](tx.Query(runsAheadSQL, limit))
	if !ahead.wereWrong(tx.Now) {
		return
	}
	earliest := cmp.Or(ahead.LastRight, tx.Now)
	ExpireCoverage(tx)
	takeBack(tx, ownTimes, earliest, limit)
	takeBack(tx, ownSeconds, Seconds(earliest), Seconds(limit))
	// A span may have begun after the last run, at a load or an event.
	tx.Exec(`UPDATE verdict SET last_seen = first_seen WHERE last_seen < first_seen`)
	for _, spans := range []string{"verdict_span", "application_span"} {
		tx.Exec(`UPDATE ` + spans + ` SET last_seen = first_seen, ended_at = max(first_seen, ended_at)
			WHERE last_seen < first_seen`)
	}
	// These two say by when a change had happened, and that is now.
	tx.Exec(`UPDATE change SET seen_at = ?1, not_after = min(not_after, ?1) WHERE seen_at > ?2`, tx.Now, limit)
}

func takeBack[T string | int64](tx *db.Tx, all []timeColumns, earliest, limit T) {
	for _, times := range all {
		for _, column := range times.columns {
			tx.Exec(fmt.Sprintf(`UPDATE %s SET %s = ?1 WHERE %[2]s > ?2`, times.table, column), earliest, limit)
		}
	}
}
