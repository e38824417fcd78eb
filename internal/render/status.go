package render

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/upkeep"
)

// Status writes the status on one screen.
func (s Screen) Status(status *report.Status) {
	line := func(label, text string) { s.Linef("%s %s", s.paint(bold, pad(label, 13)), text) }
	if status.Project != nil {
		line("Project", Safe(*status.Project))
	}
	if m := status.Machines; m.Total > 0 {
		line("Machines", s.counts(m.Total, []string{"reachable", "unreachable", "not tried"}, map[string]int{
			"reachable": m.Reachable, "unreachable": m.Unreachable, "not tried": m.Total - m.Reachable - m.Unreachable,
		}))
	}
	if status.Units > 0 {
		line("Units", s.counts(status.Units, report.Conditions, status.Conditions))
	}
	if v := status.Verdicts; v["pass"]+v["fail"]+v["unknown"] > 0 {
		line("Verdicts", s.counts(v["pass"]+v["fail"]+v["unknown"], report.Verdicts, v))
	}
	if a := status.Applications; a.Total > 0 {
		line("Applications", fmt.Sprintf("%d: %d Synced, %d Healthy, %d behind", a.Total, a.Synced, a.Healthy, a.Behind))
	}
	if status.Units == 0 && len(status.Observers) == 0 {
		s.Linef("The store is empty: run `state observe`.")
	}
	for i, o := range status.Observers {
		line(map[bool]string{true: "Observers"}[i == 0], Safe(ObserverName(o)+": "+ObserverInWords(o, status.Now)))
	}
	s.list("Unreachable", status.Unreachable, status.Now, "blind-spots")
	s.list("Units that need attention", status.Attention, status.Now, "drift")
	s.list("Unhealthy", status.Unhealthy, status.Now, "unhealthy-apps")
	s.list("Behind", status.Behind, status.Now, "stuck-apps -p longer_than=0s")
	s.list("Last sync failed", status.FailedSyncs, status.Now, "failed-syncs")
	s.list("Latest deploys", status.Shipped, status.Now, "")
}

func (s Screen) counts(total int, order []string, counts map[string]int) string {
	var parts []string
	for _, word := range order {
		if counts[word] > 0 {
			parts = append(parts, fmt.Sprint(counts[word], " ", s.word(word, 0)))
		}
	}
	return fmt.Sprint(total, ": ", strings.Join(parts, ", "))
}

// ObserverName is "hosts" or "cluster NAME".
func ObserverName(o report.Observer) string {
	if o.Kind == "hosts" {
		return o.Kind
	}
	return "cluster " + o.Subject
}

// ObserverInWords says how an observer's last run went, and when.
func ObserverInWords(o report.Observer, now string) string {
	if o.LastRun == nil {
		return "has never run"
	}
	words := *o.Outcome + " " + Age(*o.LastRun, now)
	if o.Quiet {
		words = "gone quiet; last " + words
	}
	if *o.Outcome != "ok" {
		words = join(": ", words, orEmpty(o.Detail))
	}
	return words
}

func (s Screen) list(title string, list report.List, now, query string) {
	if len(list.Items) == 0 {
		return
	}
	s.Linef("\n%s", s.paint(bold, title))
	subjects, states := 0, 0
	for _, item := range list.Items {
		subjects, states = max(subjects, widthOf(Safe(item.Subject))), max(states, widthOf(Safe(item.State)))
	}
	for _, item := range list.Items {
		var age string
		if item.Since != nil {
			age = Age(*item.Since, now)
		}
		room := 160
		if s.Width > 0 {
			room = max(20, s.Width-subjects-states-16)
		}
		line := fmt.Sprintf("  %s  %s  %8s  %s", pad(Safe(item.Subject), subjects), s.word(item.State, states), age, cut(Safe(orEmpty(item.Detail)), room))
		s.Linef("%s", strings.TrimRight(line, " "))
	}
	if more := list.Total - len(list.Items); more > 0 {
		s.Linef("  and %d more: state query %s", more, query)
	}
}

// Findings writes what the doctor found, each problem with its cure.
func (s Screen) Findings(findings []upkeep.Finding) {
	for _, f := range findings {
		first, rest, more := strings.Cut(f.Detail, "\n")
		s.Linef("%s  %s: %s", s.word(map[bool]string{true: "ok", false: "problem"}[f.OK], 7), Safe(f.Subject), Safe(first))
		if more {
			s.block("         ", rest)
		}
		if f.Cure != nil {
			s.Linef("         cure: %s", Safe(*f.Cure))
		}
	}
}
