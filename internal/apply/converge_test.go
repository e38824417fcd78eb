package apply_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
	"github.com/state/state/planner"
)

// An unrulyUnit is a task whose command also undoes some of those that depend on it.
type unrulyUnit struct {
	machine         string
	version         int
	needs, triggers []string
	undoes          []string
}

func randomUnrulyGraph(random *rand.Rand) []unrulyUnit {
	units := make([]unrulyUnit, 7)
	below := make([]map[int]bool, len(units))
	for i := range units {
		u := &units[i]
		u.machine = []string{"a", "b"}[random.IntN(2)]
		below[i] = map[int]bool{}
		for j := range i {
			switch random.IntN(6) {
			case 0:
				u.needs = append(u.needs, fmt.Sprint("u", j))
			case 1:
				u.triggers = append(u.triggers, fmt.Sprint("u", j))
			default:
				continue
			}
			below[i][j] = true
			for k := range below[j] {
				below[i][k] = true
			}
		}
		for j := range i {
			if below[i][j] && random.IntN(2) == 0 {
				units[j].undoes = append(units[j].undoes, fmt.Sprint("u", i))
			}
		}
	}
	return units
}

// unrulyManifest has each command fail if one of its dependencies is undone as it runs.
func unrulyManifest(units []unrulyUnit) string {
	var text strings.Builder
	text.WriteString("machines: {a: {exec: [env, M=a]}, b: {exec: [env, M=b]}}\nresources:\n")
	for i, u := range units {
		inputs := strings.Join(u.needs, " ") + " " + strings.Join(u.triggers, " ")
		fmt.Fprintf(&text, `  u%d: {type: task, machine: %s, depends_on: [%s], triggers: [%s],
    completion_check: 'test -e u%[1]d && grep -qx %[5]d u%[1]d',
    command: 'cat /dev/null %[6]s && echo %[5]d >u%[1]d && rm -f %[7]s'}
`, i, u.machine, strings.Join(u.needs, ","), strings.Join(u.triggers, ","),
			u.version, inputs, strings.Join(u.undoes, " "))
	}
	return text.String()
}

func TestAfterAGoodApplyASecondHasNothingToDo(t *testing.T) {
	for seed := range fixture.Seeds(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 26))
			p := newProject(t)
			units := randomUnrulyGraph(random)
			for range 4 {
				p.Load(unrulyManifest(units))
				p.Observe()
				options := apply.Options{Serial: []string{"", "2"}[random.IntN(2)]}
				if summary := run(t, p, options); summary.Outcome() != ledger.OutcomeOK {
					t.Fatalf("%s: %+v\n%s", summary.Counts(), summary.Steps, unrulyManifest(units))
				}
				p.Want("select count(*) from problems", "0")
				p.Observe()
				plan, err := p.Plan(planner.Options{})
				testbed.Must(t, err)
				if len(plan.Phases) > 0 {
					t.Fatalf("left to do: %+v\n%s", plan.Phases, unrulyManifest(units))
				}
				units[random.IntN(len(units))].version++
				p.Write(fmt.Sprint("u", random.IntN(len(units))), "drifted")
			}
		})
	}
}

const upgrade = `
machines: {a: {exec: [env, M=a]}, b: {exec: [env, M=b]}}
resources:
  package: {type: task, machine: a, command: 'echo stock VERSION | tee a.conf >b.conf'}
  conf: {type: file, machine: all, path: '{{machine.name}}.conf', content: ours, depends_on: [package]}
  restart: {type: task, machine: a, command: 'cat a.conf >>started', triggers: [conf@a, package]}`

func upgraded(t *testing.T) *fixture.Project {
	p := newProject(t)
	p.Load(upgrade)
	run(t, p, apply.Options{})
	p.Load(strings.Replace(upgrade, "VERSION", "2", 1))
	return p
}

func TestAConfigIsRepairedBeforeTheRestartThatReadsIt(t *testing.T) {
	p := upgraded(t)
	run(t, p, apply.Options{})
	wantFile(t, p, "started", "oursours")
	wantFile(t, p, "b.conf", "ours")
}

func TestAUnitOutsideTheApplyIsCheckedAndNotRepaired(t *testing.T) {
	p := upgraded(t)
	summary := run(t, p, apply.Options{Plan: planner.Options{Machines: []string{"a"}}})
	wantFile(t, p, "a.conf", "ours")
	wantFile(t, p, "b.conf", "stock 2\n")
	p.Want("select kind, subject from problems", "drift|conf@b")
	if warnings := strings.Join(summary.Warnings, "\n"); !strings.Contains(warnings, "conf@b: it fails since") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestTheDigestCoversWhatMayBeRepaired(t *testing.T) {
	p := upgraded(t)
	before := prepare(t, p, apply.Options{}).Plan
	p.Load(strings.NewReplacer("VERSION", "2", "M=b", "M=elsewhere").Replace(upgrade))
	p.Record("deployed", "conf@b")
	if after := prepare(t, p, apply.Options{}).Plan; after.Digest == before.Digest {
		t.Errorf("a dependent has moved to another address, and the digest is the same: %+v", after)
	}
}
