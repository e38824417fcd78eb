package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/host"
)

// Hosts writes failures, then unknowns, then the counts. A machine's equal unknowns are told once.
func (s Screen) Hosts(r *host.Report, verbose bool) {
	type cause struct{ machine, detail string }
	counts, told := map[cause]int{}, map[cause]bool{}
	for _, result := range r.Results {
		if result.Verdict == "unknown" {
			counts[cause{result.Machine, orEmpty(result.Detail)}]++
		}
	}
	for _, result := range r.Results {
		subject, c := result.ID, cause{result.Machine, orEmpty(result.Detail)}
		if result.Verdict == "unknown" && counts[c] > 3 && !verbose {
			if subject = fmt.Sprintf("%d units on %s", counts[c], c.machine); told[c] {
				continue
			}
			told[c] = true
		}
		if result.Verdict != "pass" || verbose {
			s.Linef("%s  %s", s.word(result.Verdict, 7), Safe(join("  ", subject, c.detail)))
		}
	}
	s.Linef("hosts: %d pass, %d fail, %d unknown on %s", r.Pass, r.Fail, r.Unknown, Count(r.Machines, "machine"))
}

// Cluster writes one line on an observation of a cluster.
func (s Screen) Cluster(r *cd.Report) {
	name := "cluster " + Safe(r.Cluster)
	var gone, skipped string
	if r.Gone > 0 {
		gone = fmt.Sprint(r.Gone, " gone")
	}
	if r.Skipped > 0 {
		skipped = Count(r.Skipped, "other object") + " skipped"
	}
	switch r.Outcome {
	case "unknown":
		s.Linef("%s: could not observe: %s", name, Safe(*r.Detail))
	case "absent":
		s.Linef("%s: %s", name, join("; ", Safe(*r.Detail), gone))
	default:
		s.Linef("%s: %s", name, join(", ", Count(r.Applications, "application"), Count(r.NewDeploys, "new deploy"), gone, skipped))
	}
}

// ChangeInWords is "old → new: detail, by actor".
func ChangeInWords(c report.Change) string {
	words := join(": ", join(" → ", ledger.Short(orEmpty(c.Old)), ledger.Short(cmp.Or(orEmpty(c.New), "none"))),
		strings.TrimPrefix(orEmpty(c.Detail), orEmpty(c.New)+": "))
	if c.Kind == "manifest" && orEmpty(c.Detail) != "moved" && orEmpty(c.Detail) != "new address" {
		words = orEmpty(c.Detail) // its old and new are hashes
	}
	return join(", by ", words, orEmpty(c.Actor))
}

// Changes writes one line for each.
func (s Screen) Changes(changes []report.Change) {
	for _, c := range changes {
		s.Linef("%s  %s  %s  %s", c.NotAfter, pad(c.Kind, 12), Safe(c.Subject), Safe(ChangeInWords(c)))
	}
}

// Landings writes one line for each app.
func (s Screen) Landings(landings []cd.Landing) {
	for _, l := range landings {
		word := "unknown"
		if l.Landed != nil {
			word = map[bool]string{true: "landed", false: "not landed"}[*l.Landed]
		}
		s.Linef("%s  %s  %s", s.word(word, 10), Safe(l.Namespace+"/"+l.Name), Safe(l.Detail))
	}
}
