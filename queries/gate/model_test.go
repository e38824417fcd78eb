package gate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// A trial has two stores of one world. The model's never misses a look and is never pruned.
type trial struct {
	*rand.Rand
	real, model *fleet
}

func (tr trial) both(do func(*fleet)) {
	do(tr.real)
	do(tr.model)
}

// disturb changes a subject, mostly back to how it should be.
func (tr trial) disturb(subject string) {
	isWrong := tr.IntN(4) == 0
	if subject != "prod" {
		version := []string{"2.0", "2.0", "1.0"}[tr.IntN(3)]
		tr.both(func(f *fleet) {
			f.mark("broken-"+subject, isWrong)
			f.Install(subject, map[string]string{"ssl": version})
		})
		return
	}
	web := tr.real.apps[0]
	web.Now = tr.real.Now.Add(-10 * time.Minute)
	web.History = web.History[len(web.History)-1:] // CD keeps only the last few
	switch revision := fmt.Sprint(tr.IntN(9)); tr.IntN(4) {
	case 0:
		web.Attempt(revision, "Failed", "hook failed", "")
	case 1:
		web.DeployBy(revision, "on-call")
	default:
		web.Deploy(revision)
	}
	web.Health = map[bool]string{false: "Healthy", true: "Degraded"}[isWrong]
}

func (tr trial) step(isAfterSilence bool) {
	looked := slices.DeleteFunc(slices.Clone(subjects), func(string) bool { return tr.IntN(5) == 0 })
	if isAfterSilence {
		tr.both(func(f *fleet) { f.Later(20 * time.Hour) })
		for _, subject := range subjects {
			tr.disturb(subject)
		}
		tr.model.look(subjects...)
		tr.both(func(f *fleet) { f.Later(20 * time.Hour) })
	}
	tr.both(func(f *fleet) { f.Later(time.Hour) })
	for _, subject := range looked {
		tr.disturb(subject)
		tr.real.mark("down-"+subject, tr.IntN(4) == 0)
	}
	tr.real.look(looked...)
	tr.model.look(subjects...)
	if tr.IntN(5) == 0 {
		tr.real.prune(90*time.Minute, tr.IntN(2) == 0)
	}
}

var alerts = []string{
	"drift", "drift machine=a", "problems", "problems kind=drift", "package below=2", "package below=2 machine=b",
	"unhealthy-apps", "failed-syncs", "failed-syncs since=150m", "failed-syncs since=30h",
	"manual-deploys", "manual-deploys since=150m", "flapping since=270m", "flapping since=30h",
	"changes since=150m kind=fact", "changes since=150m kind=health", "changes since=150m machine=a",
}

type emptyAnswers struct{ clean, saved int }

func (tr trial) judge(t *testing.T, when, alert string, answers *emptyAnswers) {
	rows, found, err := tr.real.ask(alert)
	testbed.Must(t, err)
	if len(rows) > 0 {
		return
	}
	truth, _, err := tr.model.ask(alert)
	testbed.Must(t, err)
	switch {
	case len(found.Gaps) == 0 && len(truth) > 0:
		t.Errorf("%s: %s has no rows and no gaps, but there is %v", when, alert, truth)
	case len(found.Gaps) == 0:
		answers.clean++
	case len(truth) > 0:
		answers.saved++
	}
}

func TestAnAnswerWithoutRowsOrGapsHasNoRowsInAStoreThatSawEverything(t *testing.T) {
	var answers emptyAnswers
	for seed := range fixture.Seeds(3) {
		tr := trial{Rand: rand.New(rand.NewPCG(seed, 27)), real: newFleet(t, withFacts), model: newFleet(t, withFacts)}
		tr.model.apps = tr.real.apps
		tr.both(func(f *fleet) { f.look(subjects...) })
		for step := range 12 {
			tr.step(step == 7)
			for _, query := range disagreementsSQL {
				tr.real.Want(query, "")
			}
			for _, alert := range alerts {
				tr.judge(t, fmt.Sprint("seed ", seed, ", step ", step), alert, &answers)
			}
		}
	}
	if answers.clean < 10 || answers.saved < 3 {
		t.Errorf("too few answers were clean, or saved by a gap from being wrong: %+v", answers)
	}
}

// disagreementsSQL has each root problem that can't be seen and is no open gap, and each open gap that is no problem.
var disagreementsSQL = []string{`
	select subject from problems
	where unseen and caused_by is null
	  and subject not in (select subject from coverage where until is null and not seen)`, `
	select subject from coverage
	where until is null and not seen and subject not in (select subject from problems where unseen)`,
}
