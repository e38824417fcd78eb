package report

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// unseenCondition is what the status counts a unit as that was current, and can't be seen now.
const unseenCondition ledger.Condition = "unseen"

// Conditions, CountedConditions and Verdicts are in the order that they are shown.
var (
	Conditions = []ledger.Condition{
		ledger.Failed, ledger.Drifted, ledger.Changed, ledger.Undeployed, ledger.Ghost, ledger.Applying, ledger.Current,
	}
	CountedConditions = append(slices.Clone(Conditions), unseenCondition)
	Verdicts          = []resource.Verdict{resource.Fail, resource.Unknown, resource.Pass}
)

// Counts are the numbers of the status.
type Counts struct {
	Machines     Machines                 `json:"machines"`
	Units        int                      `json:"units"`
	Conditions   map[ledger.Condition]int `json:"conditions"`
	Verdicts     map[resource.Verdict]int `json:"verdicts"`
	Applications Applications             `json:"applications"`

	// NeverPassed counts the assertions among the undeployed, of which there is nothing to deploy.
	NeverPassed int `json:"never_passed"`
}

// Machines counts them.
type Machines struct {
	Total       int `json:"total"`
	Reachable   int `json:"reachable"`
	Unreachable int `json:"unreachable"`
}

// NotTried counts the rest.
func (m Machines) NotTried() int { return m.Total - m.Reachable - m.Unreachable }

// Applications counts those that aren't gone.
type Applications struct {
	Total   int `json:"total"`
	Synced  int `json:"synced"`
	Healthy int `json:"healthy"`
	Behind  int `json:"behind"`
}

// A machine that has never been tried is neither reachable nor unreachable.
const countMachinesSQL = `
	SELECT count(*)           AS total,
	       sum(reachable)     AS reachable,
	       sum(NOT reachable) AS unreachable
	FROM machines`

// The applications that aren't gone.
const countApplicationsSQL = `
	SELECT count(*)                AS total,
	       sum(sync = 'Synced')    AS synced,
	       sum(health = 'Healthy') AS healthy,
	       sum(behind)             AS behind
	FROM application
	WHERE gone_at IS NULL`

// ReadCounts reads only the numbers.
func ReadCounts(tx *db.Tx) Counts {
	counts := Counts{
		Machines:     db.One[Machines](tx.Query(countMachinesSQL)),
		Conditions:   countConditions(tx),
		Verdicts:     countVerdicts(tx),
		Applications: db.One[Applications](tx.Query(countApplicationsSQL)),
	}
	counts.NeverPassed = db.One[int](tx.Query(`
		SELECT count(*) FROM instance CROSS JOIN state ON instance = key WHERE assertion AND condition = 'undeployed'`))
	for _, count := range counts.Conditions {
		counts.Units += count
	}
	return counts
}

// Units by condition, in one pass. GROUP BY would sort every row.
const countConditionsSQL = `
	SELECT count(*) FILTER (WHERE condition = 'failed')     AS failed,
	       count(*) FILTER (WHERE condition = 'drifted')    AS drifted,
	       count(*) FILTER (WHERE condition = 'changed')    AS changed,
	       count(*) FILTER (WHERE condition = 'undeployed') AS undeployed,
	       count(*) FILTER (WHERE condition = 'ghost')      AS ghost,
	       count(*) FILTER (WHERE condition = 'applying')   AS applying,
	       count(*) FILTER (WHERE condition = 'current')    AS "current"
	FROM (SELECT condition FROM internal_shown_state LIMIT -1) -- or each filter would work out the condition again`

func countConditions(tx *db.Tx) map[ledger.Condition]int {
	type row struct{ Failed, Drifted, Changed, Undeployed, Ghost, Applying, Current int }
	units := db.One[row](tx.Query(countConditionsSQL))
	unseen := db.One[int](tx.Query(`
		SELECT count(*) FROM state CROSS JOIN ` + ledger.UnitGapsTable(tx) + ` ON key = instance
		WHERE condition = 'current' AND gap IS NOT NULL
		  AND (SELECT condition FROM internal_shown_state WHERE instance = key) = 'current'`))
	return map[ledger.Condition]int{
		ledger.Failed:     units.Failed,
		ledger.Drifted:    units.Drifted,
		ledger.Changed:    units.Changed,
		ledger.Undeployed: units.Undeployed,
		ledger.Ghost:      units.Ghost,
		ledger.Applying:   units.Applying,
		ledger.Current:    units.Current - unseen,
		unseenCondition:   unseen,
	}
}

// Units by the verdict that still speaks of them, in one pass. GROUP BY would sort every row.
const countVerdictsSQL = `
	SELECT count(*) FILTER (WHERE verdict = 'fail')    AS "fail",
	       count(*) FILTER (WHERE verdict = 'unknown') AS unknown,
	       count(*) FILTER (WHERE verdict = 'pass')    AS pass
	FROM verdict
	WHERE void IS NULL`

func countVerdicts(tx *db.Tx) map[resource.Verdict]int {
	type row struct{ Fail, Unknown, Pass int }
	units := db.One[row](tx.Query(countVerdictsSQL))
	return map[resource.Verdict]int{
		resource.Fail:    units.Fail,
		resource.Unknown: units.Unknown,
		resource.Pass:    units.Pass,
	}
}
