package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
)

// A Report is what one run saw. It counts a kind once for each machine.
type Report struct {
	Run      int64          `json:"run"`
	Outcome  ledger.Outcome `json:"outcome"`
	Machines int            `json:"machines"`
	OK       int            `json:"ok"`
	Partial  int            `json:"partial"`
	Unknown  int            `json:"unknown"`
	Held     int            `json:"held"` // those of held machines that are partial or unknown, and count as neither
	Changes  int            `json:"changes"`

	FailingPolicies int `json:"failing_policies"` // of those that this run judged

	Unseen []Coverage `json:"unseen"` // the kinds that are partial or unknown, in order of machine
	Busy   []string   `json:"busy"`   // the machines that were left to an earlier run
}

// A Coverage is how a poll of one kind went.
type Coverage struct {
	Machine string `json:"machine"`
	Kind    string `json:"kind"`
	Outcome string `json:"outcome"`
	Detail  string `json:"detail"`
}

// Summary implements observers.Report.
func (r *Report) Summary() observers.Summary {
	detail := fmt.Sprintf("%d ok, %d partial, %d unknown; %d changed", r.OK, r.Partial, r.Unknown, r.Changes)
	if r.Held > 0 {
		detail += fmt.Sprintf("; %d held", r.Held)
	}
	if r.FailingPolicies > 0 {
		detail += fmt.Sprintf("; policies that fail: %d", r.FailingPolicies)
	}
	return observers.Summary{
		Run:     r.Run,
		Kind:    runKind,
		Outcome: r.Outcome,
		Detail:  detail,
		Failing: r.FailingPolicies,
	}
}

func newReport(run int64) *Report {
	return &Report{Run: run, Outcome: ledger.OutcomeOK, Unseen: []Coverage{}, Busy: []string{}}
}

func (r *Report) add(v *visit, isHeld bool) {
	r.Machines++
	r.Changes += v.changes
	for _, p := range v.polls {
		switch {
		case p.Outcome == ok:
			r.OK++
			continue
		case isHeld:
			r.Held++
			continue
		case p.Outcome == partial:
			r.Partial++
		default:
			r.Unknown++
			r.Outcome = ledger.OutcomeUnknown
		}
		r.Unseen = append(r.Unseen, Coverage{v.machine, p.Kind, string(p.Outcome), p.Detail})
	}
}

func (r *Report) sort() {
	slices.Sort(r.Busy)
	slices.SortFunc(r.Unseen, func(a, b Coverage) int {
		return cmp.Or(strings.Compare(a.Machine, b.Machine), strings.Compare(a.Kind, b.Kind))
	})
}
