package render

import (
	"cmp"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/planner"
)

// PatchingLines say what a plan may run beyond its steps, and what manual work it leaves out.
func PatchingLines(plan *planner.Plan) (lines []string) {
	var reboots, arounds []ledger.UnitID
	for _, d := range plan.Dependents {
		if d.Type == "reboot" && d.MayRepair {
			reboots = append(reboots, d.ID)
		}
	}
	for _, folded := range foldIDs(reboots) {
		lines = append(lines, folded+" REBOOTS each machine that then needs it.")
	}
	first := map[string]planner.Around{}
	for _, a := range plan.Arounds {
		arounds = append(arounds, a.ID)
		if _, isKnown := first[a.ID.Path()]; !isKnown {
			first[a.ID.Path()] = a
		}
	}
	for _, group := range byPath(arounds) {
		lines = append(lines, aroundInWords(foldIDs(group)[0], first[group[0].Path()]))
	}
	if len(plan.Manual) > 0 {
		lines = append(lines, "Manual work is pending, for a plan that names it: "+
			strings.Join(foldIDs(plan.Manual), "; "))
	}
	return lines
}

func aroundInWords(subject string, a planner.Around) string {
	command := func(when, text string) string {
		if text == "" {
			return ""
		}
		return when + " `" + cut(strings.TrimSpace(text), 80) + "`"
	}
	where := cmp.Or(strings.Join(a.RunOn, ", "), "the machine itself")
	return subject + " runs on " + where + ". For " + a.ID.Machine() + ": " +
		join(", ", command("before", a.Before), command("after", a.After))
}

// byPath groups ids by their resource, in the order of the first of each.
func byPath(ids []ledger.UnitID) (groups [][]ledger.UnitID) {
	places := map[string]int{}
	for _, id := range ids {
		place, isKnown := places[id.Path()]
		if !isKnown {
			place = len(groups)
			places[id.Path()] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], id)
	}
	return groups
}

func foldIDs(ids []ledger.UnitID) (folded []string) {
	for _, group := range byPath(ids) {
		machines := make([]string, len(group))
		for i, id := range group {
			machines[i] = id.Machine()
		}
		folded = append(folded, fold(group[0].Path(), machines))
	}
	return folded
}
