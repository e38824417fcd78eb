package render

import (
	"fmt"
	"maps"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
)

// Status writes the status on one screen.
func (s Screen) Status(status *report.Status) {
	if status.Project != nil {
		s.statusLine("Project", Safe(*status.Project))
	}
	s.statusCounts(status.Counts)
	label := "Observers"
	for _, o := range status.Observers {
		s.statusLine(label, Safe(ObserverName(o)+": "+ObserverInWords(o, status.Now)))
		label = ""
	}
	s.problems(status)
	s.holds(status.Holds, status.Now)
	s.deploys(status.Shipped.Items, status.Now)
}

func (s Screen) statusLine(label, text string) { s.Linef("%s %s", s.paint(bold, pad(label, 13)), text) }

func (s Screen) statusCounts(counts report.Counts) {
	s.shareLine("Machines", []share{
		{"reachable", counts.Machines.Reachable},
		{"unreachable", counts.Machines.Unreachable},
		{"not tried", counts.Machines.NotTried()},
	})
	conditions := maps.Clone(counts.Conditions)
	conditions[ledger.Undeployed] -= counts.NeverPassed
	units := sharesOf(report.CountedConditions, conditions)
	s.shareLine("Units", append(units, share{NeverPassed, counts.NeverPassed}))
	s.shareLine("Checks", sharesOf(report.Verdicts, counts.Verdicts))
	if apps := counts.Applications; apps.Total > 0 {
		s.statusLine("Applications",
			fmt.Sprintf("%d: %d Synced, %d Healthy, %d behind", apps.Total, apps.Synced, apps.Healthy, apps.Behind))
	}
}

// A share is how many of a whole are in one state.
type share struct {
	word  string
	count int
}

func sharesOf[Word ~string](order []Word, counts map[Word]int) []share {
	var shares []share
	for _, word := range order {
		shares = append(shares, share{string(word), counts[word]})
	}
	return shares
}

// shareLine writes the total, and each share that isn't empty. If all are, it writes nothing.
func (s Screen) shareLine(label string, shares []share) {
	total := 0
	var parts []string
	for _, part := range shares {
		if part.count > 0 {
			total += part.count
			parts = append(parts, fmt.Sprint(part.count, " ", s.word(part.word, 0)))
		}
	}
	if total > 0 {
		s.statusLine(label, fmt.Sprint(total, ": ", strings.Join(parts, ", ")))
	}
}

// ObserverName is "hosts" or "cluster NAME".
func ObserverName(o report.Observer) string { return o.Name }

// ObserverInWords says how an observer's last run went, and when.
func ObserverInWords(o report.Observer, now string) string {
	if o.LastRun == nil {
		return "has never run"
	}
	words := string(*o.Outcome) + " " + Age(*o.LastRun, now)
	if o.Quiet {
		words = "gone quiet; last " + words
	}
	if *o.Outcome != ledger.OutcomeOK {
		words = join(": ", words, orEmpty(o.Detail))
	}
	return words
}

func (s Screen) deploys(items []report.Item, now string) {
	if len(items) == 0 {
		return
	}
	s.heading("Latest deploys")
	var width int
	for _, item := range items {
		width = max(width, widthOf(Safe(item.Subject)))
	}
	for _, item := range items {
		age := Age(orEmpty(item.Since), now)
		s.Linef("  %s  %8s  %s", pad(Safe(item.Subject), width), age, Safe(orEmpty(item.Detail)))
	}
}

// Findings writes what the doctor found, each problem with its cure.
func (s Screen) Findings(findings []observers.Finding) {
	const indent = "         "
	for _, f := range findings {
		word := "problem"
		if f.OK {
			word = "ok"
		}
		first, rest, hasMore := strings.Cut(f.Detail, "\n")
		s.Linef("%s  %s: %s", s.word(word, 7), Safe(f.Subject), Safe(first))
		if hasMore {
			s.block(indent, rest)
		}
		if f.Cure != nil {
			s.Linef("%scure: %s", indent, Safe(*f.Cure))
		}
	}
}
