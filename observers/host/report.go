package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/observers"
)

// A Report is what one run saw.
type Report struct {
	Run      int64          `json:"run"`
	Outcome  ledger.Outcome `json:"outcome"`
	Machines int            `json:"machines"`
	Pass     int            `json:"pass"`
	Fail     int            `json:"fail"`
	Unknown  int            `json:"unknown"`
	Held     int            `json:"held"`    // units that didn't pass, and count as neither of those
	Pending  int            `json:"pending"` // manual units with work to do, which count as neither too
	Warnings []string       `json:"warnings"`
	Results  []Result       `json:"results"` // failures, then unknowns, then passes, each in order of id

	// Busy names the machines that were left to an earlier run, which was still checking them.
	Busy []string `json:"busy"`
}

// A Result is one unit's verdict.
type Result struct {
	ID      ledger.UnitID    `json:"id"`
	Machine string           `json:"machine"`
	Verdict resource.Verdict `json:"verdict"`
	Detail  *string          `json:"detail"`
	Held    bool             `json:"held"`
	Pending bool             `json:"pending"`
}

// Summary is what it has in common with the reports of other observers.
func (r *Report) Summary() observers.Summary {
	detail := fmt.Sprintf("%d pass, %d fail, %d unknown", r.Pass, r.Fail, r.Unknown)
	if r.Held > 0 {
		detail += fmt.Sprintf(", %d held", r.Held)
	}
	if r.Pending > 0 {
		detail += fmt.Sprintf(", %d pending", r.Pending)
	}
	if len(r.Busy) > 0 {
		detail = resource.OneLine(detail + "; left to another run: " + strings.Join(r.Busy, ", "))
	}
	return observers.Summary{
		Run:      r.Run,
		Kind:     kind,
		Outcome:  r.Outcome,
		Detail:   detail,
		Failing:  r.Fail,
		Warnings: r.Warnings,
	}
}

func newReport(run int64) *Report {
	return &Report{Run: run, Outcome: ledger.OutcomeOK, Warnings: []string{}, Results: []Result{}, Busy: []string{}}
}

func (c *checker) addUnits(units []*ledger.Unit, judgements []resource.Judgement) {
	r := c.report
	for i, judgement := range judgements {
		result := Result{ID: units[i].ID, Machine: units[i].Machine, Verdict: judgement.Verdict}
		if judgement.Detail != "" {
			result.Detail = new(judgement.Detail)
		}
		result.Held = c.held.Unit(result.ID) != nil
		result.Pending = units[i].Manual && judgement.Verdict == resource.Fail || c.Aside[units[i].Key]
		result.Pending = result.Pending && judgement.Verdict != resource.Pass
		r.Results = append(r.Results, result)
		switch {
		case judgement.Verdict == resource.Pass:
			r.Pass++
		case result.Held:
			r.Held++
		case result.Pending:
			r.Pending++
		case judgement.Verdict == resource.Fail:
			r.Fail++
		default:
			r.Unknown++
			r.Outcome = ledger.OutcomeUnknown
		}
	}
}

// addUnreadJournal makes the run unknown if a plan is to rest on it.
func (r *Report) addUnreadJournal(machine string, failure error, isForPlan bool) {
	r.Warnings = append(r.Warnings, machine+": what other stores have applied there can't be seen: "+failure.Error())
	if isForPlan {
		r.Outcome = ledger.OutcomeUnknown
	}
}

func (r *Report) sort() {
	slices.Sort(r.Busy)
	worstFirst := []resource.Verdict{resource.Fail, resource.Unknown, resource.Pass}
	rank := func(result Result) int { return slices.Index(worstFirst, result.Verdict) }
	slices.SortFunc(r.Results, func(a, b Result) int {
		if a.Verdict != b.Verdict {
			return rank(a) - rank(b)
		}
		return cmp.Compare(a.ID, b.ID)
	})
}
