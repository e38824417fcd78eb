package report

import (
	"database/sql"
	_ "embed" // for the SQL
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/queries/gate"
)

//go:embed sql/trouble_spans.sql
var troubleSpansSQL string

const (
	weeksOfTrend = 12
	daysOfTrend  = 14
	day          = 24 * time.Hour
)

// Trends are figures by week and by day, in UTC. The last period is the one that is running.
type Trends struct {
	Deploys, FailedSyncs, LeadSeconds Series
	MissedDeploys                     int // in those weeks, and in none of the figures

	FailingUnits, UnseenUnits, UnhealthyApps Series
}

// A Series is one figure over time.
type Series []Point

// HasValues is false where nothing is known of any period.
func (s Series) HasValues() bool {
	return slices.ContainsFunc(s, func(p Point) bool { return p.Value != nil })
}

// A Point is one period. Its value is nil where nothing is known of that.
type Point struct {
	Start  time.Time
	Value  *float64
	HasGap bool // some of it wasn't watched, so a value is only the least that it can have been
}

// ReadTrends reads the last twelve weeks of deploys, and the last two of trouble.
func ReadTrends(tx *db.Tx) *Trends {
	now, _ := time.Parse(time.RFC3339, tx.Now)
	t := &Trends{}
	clusters := readCoverage(tx, ledger.OfCluster, `subject = cluster`)
	t.readWeeks(tx, clusters, now.Truncate(7*day).Add(-(weeksOfTrend-1)*7*day)) // Go's time begins on a Monday
	t.readDays(tx, clusters, now.Truncate(day).Add(-(daysOfTrend-1)*day))
	return t
}

func formatTime(at time.Time) string { return at.Format(time.RFC3339) }

func (t *Trends) readWeeks(tx *db.Tx, clusters stretches, first time.Time) {
	const (
		deploys = `SELECT count(*) FROM deploy WHERE deployed_at >= ? AND deployed_at < ?`
		failed  = `
			SELECT count(*) FROM sync WHERE started_at >= ? AND started_at < ?
			  AND phase IN ('Failed', 'Error') AND NOT dry_run AND NOT partial AND NOT cancelled`
		leadTimes = `
			SELECT max(0, unixepoch(s.deployed_at) - unixepoch(c.committed_at))
			FROM shipment s CROSS JOIN git_commit c USING (revision)
			WHERE s.is_own AND s.deployed_at >= ? AND s.deployed_at < ?`
	)
	syncGaps := gapsOfClusters(clusters)
	deployGaps := readDeployGaps(tx, clusters, formatTime(first))
	watched := clusters.seen()
	for week := range weeksOfTrend {
		start := first.Add(time.Duration(week) * 7 * day)
		w := Window{From: formatTime(start), To: formatTime(start.Add(7 * day))}
		lacksDeploys := deployGaps.overlap(w)
		var count float64
		// What CD happened to keep of an unwatched week would draw a false trend.
		if !lacksDeploys || watched.overlap(w) {
			count = db.One[float64](tx.Query(deploys, w.From, w.To))
		}
		t.Deploys.addCount(start, count, lacksDeploys)
		t.FailedSyncs.addCount(start, db.One[float64](tx.Query(failed, w.From, w.To)), syncGaps.overlap(w))
		lead := Point{Start: start, HasGap: lacksDeploys}
		if seconds := db.All[float64](tx.Query(leadTimes, w.From, w.To)); len(seconds) > 0 && !lacksDeploys {
			lead.Value = new(median(seconds))
		}
		t.LeadSeconds = append(t.LeadSeconds, lead)
	}
	const missed = `SELECT sum(missed) FROM deploy_gap WHERE not_after >= ?`
	t.MissedDeploys = db.One[int](tx.Query(missed, formatTime(first)))
}

// gapsOfClusters is when any of them was out of sight, or when there was none.
func gapsOfClusters(clusters stretches) stretches {
	return slices.Concat(clusters.gaps(), clusters.beforeFirstPolls(), clusters.complement())
}

// readDeployGaps has no outage that has ended, since CD then tells of the deploys that it made meanwhile.
func readDeployGaps(tx *db.Tx, clusters stretches, since string) stretches {
	lost := db.All[Stretch](tx.Query(`SELECT since, until FROM (`+gate.DeployGapsSQL()+"\n)",
		sql.Named("since", since), sql.Named("until", endOfTime)))
	known := clusters.seen()
	if first := db.One[string](tx.Query(`SELECT min(deployed_at) FROM deploy`)); first != "" {
		firstWeek, _ := time.Parse(time.RFC3339, first)
		known = append(known, Stretch{Since: formatTime(firstWeek.Truncate(7 * day))})
	}
	lasting := clusters.gaps().where(func(s Stretch) bool { return s.Until == "" })
	return slices.Concat(lost, lasting, known.complement())
}

// addCount gives no value to a period with a gap in which nothing was found, which must not read as one with nothing.
func (s *Series) addCount(start time.Time, count float64, hasGap bool) {
	point := Point{Start: start, HasGap: hasGap}
	if count > 0 || !hasGap {
		point.Value = &count
	}
	*s = append(*s, point)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (t *Trends) readDays(tx *db.Tx, clusters stretches, first time.Time) {
	type span struct{ Trouble, Subject, FirstSeen, LastSeen string }
	spans := db.All[span](tx.Query(troubleSpansSQL, formatTime(first)))
	machines := readCoverage(tx, ledger.OfChecks, `subject = machine AND coalesce(until, ?1) >= ?1`, formatTime(first))
	// A new unit waits a moment for its first check, and that takes nothing from the day.
	gaps := machines.gaps().where(func(s Stretch) bool { return s.Reason != reasonNotYetObserved })
	gaps = append(gaps, machines.where(Stretch.wasTried).complement()...)
	untried := gaps.where(func(s Stretch) bool { return !s.wasTried() })
	clusterGaps := gapsOfClusters(clusters)
	for i := range daysOfTrend {
		start := first.Add(time.Duration(i) * day)
		from, to := formatTime(start), formatTime(start.Add(day))
		subjects := map[string]map[string]bool{"fail": {}, "unknown": {}, "unhealthy": {}}
		for _, s := range spans {
			if s.FirstSeen < to && s.LastSeen >= from {
				subjects[s.Trouble][s.Subject] = true
			}
		}
		w := Window{From: from, To: to}
		t.FailingUnits.addCount(start, float64(len(subjects["fail"])), gaps.overlap(w))
		t.UnseenUnits.addCount(start, float64(len(subjects["unknown"])), untried.overlap(w))
		t.UnhealthyApps.addCount(start, float64(len(subjects["unhealthy"])), clusterGaps.overlap(w))
	}
}
