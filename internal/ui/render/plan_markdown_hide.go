package render

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/machine/resource"
)

// withoutHostLines copies a plan for readers who may see the manifest, and not what is on the hosts.
func withoutHostLines(shown apply.PlanWithPreview) apply.PlanWithPreview {
	plan := *shown.Plan
	plan.Phases = slices.Clone(plan.Phases)
	for i := range plan.Phases {
		steps := slices.Clone(plan.Phases[i].Steps)
		for j, step := range steps {
			steps[j].Upgrades = nil
			if step.Detail != nil {
				steps[j].Detail = new(hideInDetail(*step.Detail))
			}
		}
		plan.Phases[i].Steps = steps
	}
	plan.Warnings = slices.Clone(plan.Warnings)
	for i, warning := range plan.Warnings {
		if start := beforeDetail().FindString(warning); start != "" {
			plan.Warnings[i] = start + hideInDetail(warning[len(start):])
		}
	}
	diffs := slices.Clone(shown.Diffs)
	for i, diff := range diffs {
		if diff.Error != nil {
			diffs[i].Error = new(hideInDetail(*diff.Error))
		}
		if diff.FromHost && diff.Diff != nil {
			diffs[i].Diff = new(hideRemovedLines(*diff.Diff))
		}
	}
	return apply.PlanWithPreview{Plan: &plan, Diffs: diffs}
}

// beforeDetail matches the start of the warning that ends in a check's detail.
var beforeDetail = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^.*?: could not observe .*?: `)
})

func hiddenLines(count int) string { return "(" + Count(count, "line") + " of the host's hidden)" }

func hideInDetail(detail string) string {
	words, isWhole := resource.OwnWords(detail)
	if isWhole {
		return detail
	}
	return join(" ", words, hiddenLines(1))
}

// hideRemovedLines leaves the context, whose lines the wanted text has too.
func hideRemovedLines(diff string) string {
	var shown strings.Builder
	var inHunks bool
	var hidden int
	endRun := func() {
		if hidden > 0 {
			shown.WriteString("-" + hiddenLines(hidden) + "\n")
		}
		hidden = 0
	}
	for line := range strings.Lines(diff) {
		inHunks = inHunks || strings.HasPrefix(line, "@@ ")
		if inHunks && line[0] == '-' {
			hidden++
			continue
		}
		endRun()
		shown.WriteString(line)
	}
	endRun()
	return shown.String()
}
