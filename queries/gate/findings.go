package gate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
)

const notYetObserved = "not yet observed"

// A Gap is a stretch in which something that an answer rests on was out of sight. Its fields are as in the view
// coverage.
type Gap struct {
	Site    string              `json:"site,omitempty"`
	Kind    ledger.CoverageKind `json:"kind"`
	Subject string              `json:"subject"`
	Machine string              `json:"machine,omitempty"`
	Cluster string              `json:"cluster,omitempty"`
	Since   string              `json:"since,omitempty"`
	Until   string              `json:"until,omitempty"`
	Reason  string              `json:"reason"`
	Detail  string              `json:"detail,omitempty"`
}

// Findings are what someone must know who is given an answer.
type Findings struct {
	Gaps  []Gap
	Notes []string // of what is missing on purpose, or by its nature
	Lacks []Gap    // for each kind of which a site has nothing at all
}

// AddSite takes the gaps and the notes of another store.
func (f *Findings) AddSite(name string, found Findings) {
	for _, gap := range found.Gaps {
		gap.Site = name
		f.Gaps = append(f.Gaps, gap)
	}
	for _, note := range found.Notes {
		f.Notes = append(f.Notes, name+": "+note)
	}
}

// Warnings has the first few gaps, and the notes.
func (f Findings) Warnings() (lines []string) {
	const maxNamed = 5
	for _, gap := range f.Gaps[:min(len(f.Gaps), maxNamed)] {
		lines = append(lines, "the answer may lack rows or be old: "+gap.String())
	}
	if more := len(f.Gaps) - maxNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more such gaps: see the view coverage", more))
	}
	return append(lines, f.Notes...)
}

// String leaves out since when a gap lasts, so that it stays the same for as long as the cause does.
func (g Gap) String() string {
	what := g.what()
	if g.Site != "" {
		what += " at " + g.Site
	}
	why := cmp.Or(g.Detail, g.Reason)
	switch {
	case g.Until == "":
		return fmt.Sprintf("can't see %s: %s", what, why)
	case g.Since == "":
		return fmt.Sprintf("didn't see %s before %s: %s", what, g.Until, why)
	}
	return fmt.Sprintf("didn't see %s from %s to %s: %s", what, g.Since, g.Until, why)
}

func (g Gap) what() string {
	switch {
	case (g.Kind == ledger.OfFacts || g.Kind == ledger.OfAdvisories) && g.Machine != "":
		return "the " + strings.TrimPrefix(g.Subject, g.Machine+"/") + " of " + g.Machine
	case g.Kind == ledger.OfFacts:
		return "the facts of " + g.Subject
	case g.Subject == g.Cluster:
		return "the cluster " + g.Cluster
	case g.Subject == g.Machine:
		return "the units of " + g.Machine
	}
	return g.Subject
}
