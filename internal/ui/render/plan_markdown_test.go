package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/planner"
)

// outsideCode is the lines that Markdown wouldn't show as a block of code, and ends with "open" if a block is.
func outsideCode(markdown string) (outside string) {
	var fence string
	for line := range strings.Lines(markdown) {
		bare := strings.TrimSpace(line)
		ticks := bare[:len(bare)-len(strings.TrimLeft(bare, "`"))]
		switch {
		case fence == "" && len(ticks) >= 3:
			fence = ticks
		case fence == "":
			outside += line
		case bare == ticks && len(ticks) >= len(fence):
			fence = ""
		}
	}
	if fence != "" {
		outside += "open"
	}
	return outside
}

func TestAnyPlanFitsInACommentAsText(t *testing.T) {
	pieces := []string{"\n", "```", "`", "<img>", "é", "\x1b", "</details>", " "}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := func(limit int) *string {
			var all strings.Builder
			for range random.IntN(limit) {
				all.WriteString(pieces[random.IntN(len(pieces))])
			}
			return new(all.String())
		}
		plan := apply.PlanWithPreview{Plan: &planner.Plan{Phases: []planner.Phase{{}}, Warnings: []string{*text(5000)}}}
		for i := range random.IntN(200) {
			id := fmt.Sprint("<img>", i, "@web")
			step := planner.Step{ID: ledger.UnitID(id), Action: "update", Verdict: new("fail"), Detail: text(100)}
			plan.Phases[0].Steps = append(plan.Phases[0].Steps, step)
			diff := apply.Diff{Steps: []ledger.UnitID{step.ID}, Action: "update", Diff: text(1 << (seed % 15))}
			plan.Diffs = append(plan.Diffs, diff)
		}
		comment := plainText(func(s Screen) { s.PlanMarkdown(plan, false) })
		outside := outsideCode(comment)
		if len(comment) >= 60_000 || strings.Contains(outside, "<img>") || strings.HasSuffix(outside, "open") {
			t.Errorf("seed %d: %d bytes, and outside code:\n%s", seed, len(comment), outside)
		}
	}
}
