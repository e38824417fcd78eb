package render

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/planner"
)

const (
	actionWidth   = len(ledger.Destroy)
	widestSubject = 48
)

// actionLabels start a plan's lines.
var actionLabels = map[ledger.Action]string{
	ledger.Create:  "+ create ",
	ledger.Update:  "~ update ",
	ledger.Destroy: "- DESTROY",
	ledger.Forget:  ". forget ",
	ledger.Check:   "? check  ",
	ledger.Wait:    "> wait   ",
	ledger.Before:  "( before ",
	ledger.After:   ") after  ",
}

// A PlanLine is one step, or several that differ only in their machine.
type PlanLine struct {
	Action          ledger.Action
	Subject, Reason string
	Upgrades        []string
	FirstID         ledger.UnitID
	Wave, Steps     int

	path     string
	machines []string
}

// A likeness is what the steps of one line have in common.
type likeness struct {
	wave         int
	action       ledger.Action
	path, reason string
	upgrades     string
}

// PlanLines puts a phase's steps into words, and folds them unless verbose is set.
func PlanLines(phase planner.Phase, verbose bool) []*PlanLine {
	var lines []*PlanLine
	alike := map[likeness]*PlanLine{}
	for _, step := range phase.Steps {
		path, machine := step.ID.Split()
		cause := orEmpty(step.Cause)
		// A cause on the step's own machine is the same cause on every machine.
		sharedCause := cause
		if causePath, causeMachine := ledger.UnitID(cause).Split(); causeMachine == machine {
			sharedCause = causePath
		}
		sharedReason := reasonInWords(step, sharedCause)
		key := likeness{wave: step.Wave, action: step.Action, path: path, reason: sharedReason}
		key.upgrades = strings.Join(step.Upgrades, "\n")
		line := alike[key]
		if line == nil || verbose {
			line = &PlanLine{
				Action:   key.action,
				Reason:   reasonInWords(step, cause),
				Upgrades: step.Upgrades,
				FirstID:  step.ID,
				Wave:     step.Wave,
				path:     path,
			}
			alike[key] = line
			lines = append(lines, line)
		} else {
			line.Reason = sharedReason
		}
		line.machines = append(line.machines, machine)
		line.Steps++
	}
	for _, line := range lines {
		line.Subject = fold(line.path, line.machines)
	}
	return lines
}

func reasonInWords(step planner.Step, cause string) string {
	state := stateInWords(step)
	if step.Action == ledger.Forget {
		state += ", and no host is touched"
	}
	if len(step.Removes) > 0 {
		state += "; REMOVES the " + strings.Join(step.Removes, ", the ")
	}
	if step.BlockedBy != nil {
		return state + "; BLOCKED: " + step.BlockedBy.InWords()
	}
	return join("; ", state, changedFactsInWords(step), causeInWords(step.Reason, cause))
}

// stateInWords is a step's condition, with what its last check found wrong.
func stateInWords(step planner.Step) string {
	if step.Action == ledger.After {
		return "an earlier apply has left the machine drained"
	}
	if step.Condition == ledger.Ghost {
		return "ghost: no longer in the manifest"
	}
	condition := ConditionWord(step.Condition, step.Action == ledger.Check)
	if detail := orEmpty(step.Detail); detail == ledger.CutOff || detail == ledger.Rotated {
		return join(": ", condition, detail)
	}
	if len(step.Upgrades) > 0 { // they have lines of their own
		return Count(len(step.Upgrades), "package") + " to upgrade"
	}
	switch resource.Verdict(orEmpty(step.Verdict)) {
	case resource.Fail:
		return join(": ", condition, orEmpty(step.Detail))
	case resource.Unknown:
		return condition + ", could not check: " + orEmpty(step.Detail)
	case resource.Pass:
	}
	return condition
}

// causePrefixes are by the planner's reason.
var causePrefixes = map[string]string{
	"dependency": "needed by ",
	"dependent":  "depends on ",
	"triggered":  "triggered by ",
	"child":      "in ",
	"ghost":      "in ",
	"opened":     "its group came into the plan through ",
}

func causeInWords(reason, cause string) string {
	if reason == "requested" {
		return reason
	}
	if cause == "" {
		return ""
	}
	return causePrefixes[reason] + cause
}

// Plan writes one line per step, and a closing count.
func (s Screen) Plan(plan *planner.Plan, verbose bool) {
	counts := map[ledger.Action]int{}
	for _, phase := range plan.Phases {
		if len(plan.Phases) > 1 {
			s.Linef("%s", s.paint(bold, "Phase "+phase.Phase+":"))
		}
		lines := PlanLines(phase, verbose)
		s.planLines(lines)
		s.Linef("")
		for _, line := range lines {
			counts[line.Action] += line.Steps
		}
	}
	if following := dependentsInWords(plan.Dependents); following != "" {
		s.Linef("%s", following)
	}
	for _, d := range plan.Dependents {
		if verbose && d.Checkable {
			s.Linef("  %s", Safe(d.ID.String()))
		}
	}
	for _, line := range PatchingLines(plan) {
		s.Linef("%s", Safe(line))
	}
	for _, d := range plan.Departed {
		s.Linef("%s", Safe(departedInWords(d)))
	}
	for _, line := range HeldLines(plan.Held) {
		s.Linef("%s", Safe(line))
	}
	s.planTotals(counts, plan.Knowledge.Unseen, len(plan.Held))
}

func dependentsInWords(dependents []planner.Dependent) string {
	var checked, repaired int
	for _, d := range dependents {
		if d.Checkable {
			checked++
		}
		if d.Checkable && d.MayRepair {
			repaired++
		}
	}
	switch {
	case checked == 0:
		return ""
	case checked == 1 && repaired == 1:
		return "It then checks 1 unit that depends on these, and repairs it if it fails."
	case checked == 1:
		return "It then checks 1 unit that depends on these."
	case repaired == 0:
		return fmt.Sprintf("It then checks %d units that depend on these.", checked)
	}
	return fmt.Sprintf("It then checks %d units that depend on these, and may repair %d.", checked, repaired)
}

func departedInWords(d planner.Departed) string {
	return fmt.Sprintf("%s has left the manifest, and keeps its %s: `state apply --machine %s` cleans it up, "+
		"and `state record destroyed %s` forgets it.",
		d.Machine, Count(d.Units, "unit"), transport.Quote(d.Machine), transport.Quote("*@"+d.Machine))
}

// Knowledge says how old the checks are that a plan rests on. It is silent where there is nothing to check.
func (s Screen) Knowledge(k planner.Knowledge, now string) {
	var oldest, unchecked string
	if k.OldestCheck != nil {
		oldest = "its oldest check was " + Age(*k.OldestCheck, now)
	}
	if k.Unchecked > 0 {
		unchecked = Count(k.Unchecked, "unit") + " not checked yet"
	}
	if age := join(", with ", oldest, unchecked); age != "" {
		s.Linef("From the store: %s. --refresh looks again.", age)
	}
}

func (s Screen) planLines(lines []*PlanLine) {
	width := 0
	for _, line := range lines {
		width = max(width, widthOf(line.Subject))
	}
	width = min(width, widestSubject)
	for _, line := range lines {
		action := s.paint(actionColors[line.Action], actionLabels[line.Action])
		s.Linef("%s  %s  %s", action, pad(Safe(line.Subject), width), Safe(line.Reason))
		for _, upgrade := range line.Upgrades {
			s.Linef("%*s%s", len(actionLabels[line.Action])+4, "", Safe(upgrade))
		}
	}
}

func (s Screen) planTotals(counts map[ledger.Action]int, unseen, held int) {
	total := func(action ledger.Action, verb string) string {
		if counts[action] == 0 {
			return ""
		}
		return fmt.Sprintf("%d to %s", counts[action], verb)
	}
	destroyed := total(ledger.Destroy, "DESTROY")
	if destroyed != "" {
		destroyed = s.paint(red, destroyed)
	}
	totals := join(", ",
		total(ledger.Create, "create"),
		total(ledger.Update, "update"),
		total(ledger.Check, "check"),
		total(ledger.Wait, "wait for"),
		total(ledger.After, "return"),
		total(ledger.Forget, "forget"),
		destroyed,
	)
	switch {
	case totals == "" && unseen == 0 && held > 0:
		s.Linef("Nothing to do but what is held.")
	case totals == "" && unseen == 0:
		s.Linef("Nothing to do.")
	case totals == "":
		s.Linef("No steps are known, but %s can't be seen.", Count(unseen, "unit"))
	case unseen == 0:
		s.Linef("Plan: %s.", totals)
	default:
		s.Linef("Plan: %s. %s can't be seen.", totals, Count(unseen, "unit"))
	}
}

// IDs are those of the line's steps.
func (l *PlanLine) IDs() []ledger.UnitID {
	ids := make([]ledger.UnitID, len(l.machines))
	for i, machine := range l.machines {
		ids[i] = ledger.IDOf(l.path, machine)
	}
	return ids
}

// Path is that of the line's resource.
func (l *PlanLine) Path() string { return l.path }
