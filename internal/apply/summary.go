package apply

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/planner"
)

// An Outcome is how a step ended.
type Outcome string

// The outcomes.
const (
	Done    Outcome = "done"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
	Blocked Outcome = "blocked"
)

// A Result is how one step ended. While it runs, its Outcome is empty.
type Result struct {
	Phase      string         `json:"phase"`
	ID         ledger.UnitID  `json:"id"`
	Action     ledger.Action  `json:"action"`
	Outcome    Outcome        `json:"outcome"`
	Detail     *string        `json:"detail"`
	Output     *string        `json:"output"`
	BlockedBy  *ledger.UnitID `json:"blocked_by"` // the step whose failure this one waited on
	DurationMS int64          `json:"duration_ms"`

	unobserved bool // only something that we couldn't see stood in its way
}

// A Summary is how an apply ended.
type Summary struct {
	Run       *int64   `json:"run"` // nil when there was nothing to do
	Operation string   `json:"operation"`
	Done      int      `json:"done"`
	Skipped   int      `json:"skipped"`
	Failed    int      `json:"failed"`
	Blocked   int      `json:"blocked"`
	Steps     []Result `json:"steps"`
	Warnings  []string `json:"warnings"`
}

// Outcome is that of its run: ok, failed, or unknown where only what couldn't be observed held it up.
func (s *Summary) Outcome() ledger.Outcome {
	blockedByFailure := func(r Result) bool { return r.Outcome == Blocked && !r.unobserved }
	switch {
	case s.Failed > 0 || slices.ContainsFunc(s.Steps, blockedByFailure):
		return ledger.OutcomeFailed
	case s.Blocked > 0:
		return ledger.OutcomeUnknown
	}
	return ledger.OutcomeOK
}

// Counts says in words how many steps ended each way.
func (s *Summary) Counts() string {
	return fmt.Sprintf("%d done, %d skipped, %d failed, %d blocked", s.Done, s.Skipped, s.Failed, s.Blocked)
}

func (s *Summary) addUnplanned(n *node) {
	if n.isSilent() {
		s.addWarning(n)
	} else {
		s.add(n)
	}
}

func (s *Summary) add(n *node) {
	if n.isPending() {
		n.end(Blocked, "not reached")
	}
	switch n.result.Outcome {
	case Done:
		s.Done++
	case Skipped:
		s.Skipped++
	case Failed:
		s.Failed++
	case Blocked:
		s.Blocked++
	}
	s.Steps = append(s.Steps, n.result)
	s.addWarning(n)
}

func (s *Summary) addWarning(n *node) {
	if n.warning != "" {
		s.Warnings = append(s.Warnings, n.step.ID.String()+": "+n.warning)
	}
}

// addOvertaken blocks the units that another store made outdated after we had planned, and that still are. So the
// apply doesn't end well on a host that isn't as its manifest says.
func (s *Summary) addOvertaken(tx *db.Tx, keys []int64) {
	for _, u := range ledger.UnitsByKey(tx, keys) {
		if u.Condition == ledger.Current || slices.ContainsFunc(s.Steps, func(r Result) bool { return r.ID == u.ID }) {
			continue
		}
		n := &node{result: Result{Phase: planner.Update, ID: u.ID, Action: ledger.Update}}
		n.end(Blocked, "the journal shows that another apply has left it "+string(u.Condition)+": apply again")
		s.add(n)
	}
}

//go:embed sql/debts.sql
var debtsSQL string

// warnOfDebts names what the run's steps triggered and it didn't run.
func (s *Summary) warnOfDebts(tx *db.Tx, formerlyTriggered []ledger.Target) {
	const maxNamed = 5
	ids := db.All[ledger.UnitID](tx.Query(debtsSQL, s.Run, db.JSON(formerlyTriggered)))
	if len(ids) == 0 {
		return
	}
	s.Warnings = append(s.Warnings, fmt.Sprintf(
		"still owing a run to a trigger, which the next apply that selects them pays: %s (%d in all)",
		ledger.JoinIDs(ids[:min(len(ids), maxNamed)], ", "), len(ids)))
}
