package planner_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/planner"
)

// A storedCase is one line of testdata/generated.jsonl.
type storedCase struct {
	Name      string
	Instances graph
	Operation string
	Targets   []string
	Options   struct {
		Dependencies, Children, Ghosts string
		Cascade                        *bool // only ever false
	}
	Want json.RawMessage // a list of wantedPhase, or else the plan is refused
}

type wantedPhase struct {
	Phase      string
	Units      map[string]string // the reason, by name
	Composites []string
}

// The cases are random graphs, answered by a separate model of the rules.
func TestAgainstTheModel(t *testing.T) {
	text, err := os.ReadFile("testdata/generated.jsonl")
	testbed.Must(t, err)
	for line := range strings.Lines(string(text)) {
		var c storedCase
		testbed.Must(t, json.Unmarshal([]byte(line), &c))
		t.Run(c.Name, c.check)
	}
}

func (c storedCase) check(t *testing.T) {
	t.Parallel()
	plan, err := c.Instances.store(t).Plan(planner.Options{
		Operation:    c.Operation,
		Targets:      c.Instances.ids(c.Targets...),
		Dependencies: c.Options.Dependencies,
		Children:     c.Options.Children,
		Ghosts:       c.Options.Ghosts,
		NoCascade:    c.Options.Cascade != nil,
	})
	var phases []wantedPhase
	wantRefusal := json.Unmarshal(c.Want, &phases) != nil
	if wantRefusal != (err != nil) {
		t.Fatalf("got %v, want %s", err, c.Want)
	}
	if wantRefusal {
		return
	}
	var got, want []string
	for _, phase := range plan.Phases {
		got = append(got, summary(phase))
	}
	for _, phase := range phases {
		want = append(want, phase.summary(c.Instances))
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got: %v\nwant: %v", got, want)
	}
}

func summary(phase planner.Phase) string {
	reasons := map[string]string{}
	for _, step := range phase.Steps {
		reasons[step.ID.String()] = step.Reason
	}
	return fmt.Sprint(phase.Phase, reasons, phase.Composites)
}

func (phase wantedPhase) summary(g graph) string {
	reasons := map[string]string{}
	for name, reason := range phase.Units {
		reasons[g.id(name)] = reason
	}
	composites := g.ids(phase.Composites...)
	slices.Sort(composites)
	return fmt.Sprint(phase.Phase, reasons, composites)
}
