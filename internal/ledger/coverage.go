package ledger

import (
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/migrations"
)

// A CoverageKind is what an observer keeps in sight. Each has a view internal_sight_KIND.
type CoverageKind string

// The kinds.
const (
	OfChecks     CoverageKind = "checks"
	OfFacts      CoverageKind = "facts"
	OfCluster    CoverageKind = "cluster"
	OfAdvisories CoverageKind = "advisories"
)

// CoverageKinds has them all.
var CoverageKinds = []CoverageKind{OfChecks, OfFacts, OfCluster, OfAdvisories}

// RecentSQL is the view internal_recent_coverage for one kind, at the cost of that kind alone.
func (kind CoverageKind) RecentSQL() string {
	return fmt.Sprintf(`
		WITH internal_sight AS (SELECT * FROM main.internal_sight_%s),
		     internal_open_coverage AS (SELECT * FROM main.internal_open_coverage WHERE kind = '%[1]s')
		SELECT * FROM (%s)`, kind, migrations.ViewSQL("internal_recent_coverage"))
}

// coverageOfRun returns the kinds that a run may change.
func coverageOfRun(tx *db.Tx, runKind string) []CoverageKind {
	switch {
	case runKind == "advisories":
		return []CoverageKind{OfAdvisories}
	case runKind == "facts" && ExpectsAdvisories(tx):
		return []CoverageKind{OfFacts, OfAdvisories}
	case runKind == "facts":
		return []CoverageKind{OfFacts}
	case runKind != "cd":
		return []CoverageKind{OfChecks}
	case tx.Query(`SELECT 1 FROM instance WHERE type = 'application'`).Exists():
		return []CoverageKind{OfCluster, OfChecks}
	}
	return []CoverageKind{OfCluster}
}

// ExpireCoverage is for a change of what is in sight that no run's end will store. Without kinds, it is of all.
func ExpireCoverage(tx *db.Tx, kinds ...CoverageKind) {
	tx.Exec(`DELETE FROM coverage_mark WHERE ?1 OR kind IN (SELECT value FROM json_each(?2))`,
		len(kinds) == 0, db.JSON(kinds))
}

// storeCoverage brings the open stretches up to date.
func storeCoverage(tx *db.Tx, kinds []CoverageKind) {
	const columns = `kind, subject, machine, cluster, since, until, seen, reason, detail, missed, expected,
		last_seen, max_age, expires_at`
	for _, kind := range kinds {
		lastOld := db.One[int64](tx.Query(`SELECT max(rowid) FROM coverage_span`))
		tx.Exec(`INSERT INTO coverage_span (` + columns + `) SELECT ` + columns + ` FROM (` + kind.RecentSQL() + `)`)
		tx.Exec(`DELETE FROM coverage_span WHERE kind = ? AND until IS NULL AND +rowid <= ?`, kind, lastOld)
		markGaps(tx, kind, `SELECT * FROM coverage_span WHERE kind = ?1 AND until IS NULL`)
	}
}

// MarkCoverage is for a change of what is expected to be seen. That is no outage, and so makes no history.
func MarkCoverage(tx *db.Tx, kind CoverageKind) {
	markGaps(tx, kind, `SELECT *, at AS since FROM internal_sight_`+string(kind))
}

func markGaps(tx *db.Tx, kind CoverageKind, subjectsSQL string) {
	tx.Exec(`
		INSERT OR REPLACE INTO coverage_mark (kind, gaps, made_at, expires_at)
		SELECT ?1, json_group_array(json_array(subject, machine, cluster, since, reason, detail, missed))
		             FILTER (WHERE NOT seen),
		       (SELECT now FROM internal_clock), min(expires_at) FILTER (WHERE seen OR missed IS NOT NULL)
		FROM (`+subjectsSQL+`)`, kind)
}

// IsMarkedSQL has a row while the mark of a :kind holds.
const IsMarkedSQL = `
	SELECT 1 FROM coverage_mark, main.internal_freshness f
	WHERE kind = :kind AND f.now BETWEEN made_at + f.min_age AND coalesce(expires_at, f.now)`

// MarkedGapsSQL has those of the mark of a :kind.
const MarkedGapsSQL = `
	SELECT value ->> 0 AS subject, value ->> 1 AS machine, value ->> 2 AS cluster, value ->> 3 AS since, NULL AS until,
	       value ->> 4 AS reason, value ->> 5 AS detail, value ->> 6 AS missed
	FROM coverage_mark, json_each(gaps)
	WHERE kind = :kind`

// PruneCoverage makes one pruned stretch of all that each machine and cluster had before a time.
func PruneCoverage(tx *db.Tx, before string) {
	storeCoverage(tx, CoverageKinds)
	before = min(before, tx.Now)
	lastOld := db.One[int64](tx.Query(`SELECT max(rowid) FROM coverage_span`))
	tx.Exec(`
		INSERT INTO coverage_span (kind, subject, machine, cluster, since, until, seen, reason)
		SELECT kind, subject, machine, cluster, min(since), max(min(coalesce(until, ?1), ?1)), 0, 'pruned'
		FROM coverage_span
		WHERE since < ?1 AND (kind = 'facts' OR subject IN (machine, cluster))
		GROUP BY kind, subject`, before)
	tx.Exec(`DELETE FROM coverage_span WHERE rowid <= ?2 AND since < ?1 AND until <= ?1`, before, lastOld)
	tx.Exec(`UPDATE coverage_span SET since = ?1 WHERE rowid <= ?2 AND since < ?1`, before, lastOld)
}
