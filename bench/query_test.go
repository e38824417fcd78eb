package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/queries"
)

// historySQL is given the number of its last moment. AT(n) stands for the time n seconds ago.
const historySQL = `
CREATE TEMP TABLE moment AS
  SELECT value AS n, AT(value * 8.64 + 60) AS at, AT(value * 8.64 + 3600) AS earlier
  FROM (SELECT %d - value AS value FROM generate_series(0, %[1]d));

INSERT INTO verdict (instance, verdict, first_seen, last_seen, observations, since)
  SELECT instance, iif(instance %% 100, 'pass', 'fail'), AT(86000), AT(0), 1, AT(86000)
  FROM state;

INSERT INTO verdict_span (id, machine, verdict, detail, first_seen, last_seen, observations, previous, ended_at)
  SELECT i.id, i.machine, iif(n %% 2, 'pass', 'fail'), 'exit 1', earlier, at, 12, iif(n %% 2, 'fail', 'pass'), at
  FROM moment JOIN instance i ON i.key = 1 + n * 7919 %% 100000;

INSERT INTO change (not_before, not_after, seen_at, kind, subject, old, new)
  SELECT first_seen, ended_at, ended_at, 'verdict', id, previous, verdict
  FROM verdict_span;
DELETE FROM change WHERE kind <> 'verdict';

INSERT INTO deploy (application, deployed_at, history_id, revision, started_at, automated, initiated_by)
  SELECT 1 + n / 10 %% 500, at, n, 'revision', at, n %% 70 > 0, 'someone'
  FROM moment WHERE n %% 10 = 0;

INSERT INTO sync (application, started_at, finished_at, phase, message, revision,
                  dry_run, partial, retries, automated, initiated_by)
  SELECT 1 + n / 10 %% 500, at, at, iif(n %% 90, 'Succeeded', 'Failed'), '', 'revision', 0, 0, 0, 1, NULL
  FROM moment WHERE n %% 10 = 0;

INSERT INTO application_span (application, field, value, first_seen, last_seen, ended_at)
  SELECT 1 + n / 10 %% 500, 'health', iif(n / 5000 %% 2, 'Healthy', 'Degraded'), earlier, at, at
  FROM moment WHERE n %% 10 = 0;
`

var secondsAgo = regexp.MustCompile(`AT\((.*?)\)`)

// history adds that many days of it, straight into the tables, since no one can wait for it. A day
// is 10,000 closed spans and as many changes, and 1,000 each of deploys, syncs and spans of health.
func history(days int) string {
	script := fmt.Sprintf(historySQL, days*10_000-1)
	return secondsAgo.ReplaceAllString(script, "strftime('%Y-%m-%dT%H:%M:%SZ', unixepoch() - ($1), 'unixepoch')")
}

func storeWithHistory(b *testing.B, days int) string {
	dir := project(b, newFleet(100_000).manifest())
	testbed.Write(b, filepath.Join(dir, "apps.json"), testbed.Listing(busyApps(500)...), 0o644)
	state(b, dir, "observe", "cd", "--from", "apps.json").run(b)
	peer(b, dir, "sqlite3", "-bail", ".state/state.db", history(days)).run(b)
	return dir
}

func BenchmarkQuery(b *testing.B) {
	long := storeWithHistory(b, 100)
	short := storeWithHistory(b, 1)
	sqlite3 := func(args ...string) job {
		return peer(b, long, "sqlite3", append([]string{"-readonly", ".state/state.db"}, args...)...)
	}

	const small = "select id, condition from units where id = 'c7/u353@localhost'"
	ours := state(b, long, "query", small).expect(b, "undeployed")
	costs := medians(b, 101, ours, sqlite3(small).expect(b, "undeployed"))
	compare("a small query, against sqlite3", costs[0].wall, costs[1].wall, "3 times")

	const million = "select * from check_history limit 1000000"
	state(b, long, "query", "select count(*) from ("+million+")").expect(b, "1000000")
	csv := state(b, long, "query", "-o", "csv", million)
	costs = medians(b, 3, csv, sqlite3("-csv", million))
	compare("a million rows as CSV, against sqlite3", costs[0].wall, costs[1].wall, "2 times")
	figure("a million rows as CSV", csv.peakMiB(b), "MiB", "50")

	lastDay := map[string]string{"since": "24h", "at": "12h", "id": "c7/u353", "a": "localhost", "b": "localhost",
		"subject": "c7/u353@localhost"}
	for _, q := range queries.Catalogue("") {
		args := []string{"query", "-o", "csv", q.Name}
		for _, p := range q.Parameters {
			if value := lastDay[p.Name]; value != "" {
				args = append(args, "-p", p.Name+"="+value)
			}
		}
		if q.Name == "app" {
			args = append(args, "-p", "name=app-7")
		}
		costs = medians(b, 5, state(b, long, args...), state(b, short, args...))
		compare(q.Name+", 100 days of history against 1", costs[0].wall, costs[1].wall, "3 times")
	}
}

func BenchmarkSuspects(b *testing.B) {
	dir := storeWithHistory(b, 365)
	small := state(b, dir, "query", "select id, condition from units where id = 'c7/u353@localhost'")
	for _, subject := range []string{"c7/u353@localhost", "app-7"} {
		suspects := state(b, dir, "query", "suspects", "-p", "subject="+subject).expect(b, "elsewhere")
		costs := medians(b, 21, suspects, small)
		compare("suspects of "+subject+" after a year, against a small query", costs[0].wall, costs[1].wall, "3 times")
	}
}
