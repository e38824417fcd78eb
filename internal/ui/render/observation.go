package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
)

// maxEqualUnknowns is how many units of a machine are listed that are unknown for one cause.
const maxEqualUnknowns = 3

// Hosts writes failures, then unknowns, then the counts. A machine's equal unknowns share a line.
func (s Screen) Hosts(r *host.Report, verbose bool) {
	for _, line := range checkLines(r.Results, verbose) {
		s.Linef("%s  %s", s.word(string(line.verdict), 7), Safe(join("  ", line.subject, line.detail)))
	}
	var apart string
	if r.Held > 0 {
		apart = fmt.Sprintf(", %d held", r.Held)
	}
	if r.Pending > 0 {
		apart += fmt.Sprintf(", %d pending", r.Pending)
	}
	machines := Count(r.Machines, "machine")
	s.Linef("hosts: %d pass, %d fail, %d unknown%s on %s", r.Pass, r.Fail, r.Unknown, apart, machines)
}

type unknownCause struct{ machine, detail string }

// A checkLine is the verdict of one unit, or of several on one machine.
type checkLine struct {
	verdict         resource.Verdict
	subject, detail string
}

// checkLines leaves out the passes and what is held or pending, and folds a machine's many equal unknowns into one
// line, unless verbose is set.
func checkLines(results []host.Result, verbose bool) (lines []checkLine) {
	units := map[unknownCause]int{}
	for _, result := range results {
		if result.Verdict == resource.Unknown {
			units[unknownCause{result.Machine, orEmpty(result.Detail)}]++
		}
	}
	folded := map[unknownCause]bool{}
	for _, result := range results {
		line := checkLine{result.Verdict, result.ID.String(), orEmpty(result.Detail)}
		cause := unknownCause{result.Machine, line.detail}
		switch {
		case !verbose && (line.verdict == resource.Pass || result.Held || result.Pending):
		case verbose || line.verdict == resource.Fail || units[cause] <= maxEqualUnknowns:
			lines = append(lines, line)
		case !folded[cause]:
			folded[cause] = true
			line.subject = fmt.Sprintf("%d units on %s", units[cause], cause.machine)
			lines = append(lines, line)
		}
	}
	return lines
}

// Observed writes one line on a run of any observer.
func (s Screen) Observed(r observers.Report) {
	if cluster, ok := r.(*cd.Report); ok {
		s.cluster(cluster)
		return
	}
	summary := r.Summary()
	s.Linef("%s: %s", summary.Kind, Safe(join(": ", string(summary.Outcome), summary.Detail)))
}

func (s Screen) cluster(r *cd.Report) {
	var gone, skipped string
	if r.Gone > 0 {
		gone = fmt.Sprint(r.Gone, " gone")
	}
	if r.Skipped > 0 {
		skipped = Count(r.Skipped, "other object") + " skipped"
	}
	var words string
	switch r.Outcome {
	case ledger.OutcomeUnknown:
		words = "could not observe: " + Safe(*r.Detail)
	case ledger.OutcomeAbsent:
		words = join("; ", Safe(*r.Detail), gone)
	case ledger.OutcomeOK, ledger.OutcomeFailed:
		words = join(", ", Count(r.Applications, "application"), Count(r.NewDeploys, "new deploy"), gone, skipped)
	}
	if r.Held {
		words += " (held)"
	}
	s.Linef("cluster %s: %s", Safe(r.Cluster), words)
}

// ChangeInWords is "old → new: detail, by actor".
func ChangeInWords(c report.Change) string {
	detail := orEmpty(c.Detail)
	oldAndNewAreHashes := c.Kind == "manifest" && detail != "moved" && detail != "new address"
	if oldAndNewAreHashes {
		return join(", by ", detail, orEmpty(c.Actor))
	}
	if c.Kind == "problem" && c.New == nil {
		return "no longer " + orEmpty(c.Old)
	}
	from := checkout.Short(orEmpty(c.Old))
	to := checkout.Short(cmp.Or(orEmpty(c.New), "none"))
	words := join(": ", join(" → ", from, to), strings.TrimPrefix(detail, orEmpty(c.New)+": "))
	return join(", by ", words, orEmpty(c.Actor))
}

// Changes writes one line for each, but for those that another explains.
func (s Screen) Changes(changes []report.Change) {
	lines, beneath := foldChanges(changes)
	for i, c := range lines {
		words := ChangeInWords(c) + alsoInWords(beneath[i])
		s.Linef("%s  %s  %s  %s", c.NotAfter, pad(c.Kind, 12), Safe(c.Subject), Safe(words))
	}
}

// foldChanges puts the changes of one cause beneath that cause's own, or else beneath the first of them.
func foldChanges(changes []report.Change) (lines []report.Change, beneath map[int][]string) {
	lineOf := map[string]int{}
	for _, c := range changes {
		if c.CausedBy == "" {
			lineOf[c.Subject] = len(lines)
			lines = append(lines, c)
		}
	}
	beneath = map[int][]string{}
	for _, c := range changes {
		line, hasLine := lineOf[c.CausedBy]
		switch {
		case c.CausedBy == "":
		case hasLine:
			beneath[line] = append(beneath[line], c.Subject)
		default:
			lineOf[c.CausedBy] = len(lines)
			lines = append(lines, c)
		}
	}
	return lines, beneath
}

func alsoInWords(ids []string) string {
	const maxNamed = 3
	switch {
	case len(ids) == 0:
		return ""
	case len(ids) <= maxNamed:
		return " (and with it " + strings.Join(ids, ", ") + ")"
	}
	return fmt.Sprintf(" (and with it %d units)", len(ids))
}

// Landings writes one line for each app.
func (s Screen) Landings(landings []cd.Landing) {
	for _, l := range landings {
		s.Linef("%s  %s  %s", s.word(landedInWords(l.Landed), 10), Safe(l.Namespace+"/"+l.Name), Safe(l.Detail))
	}
}

func landedInWords(landed *bool) string {
	switch {
	case landed == nil:
		return "unknown"
	case *landed:
		return "landed"
	}
	return "not landed"
}
