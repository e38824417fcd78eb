package conformance

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

//go:embed assert.sh
var assertions string

// A Scenario is the life of some resources on a host: they are checked, applied, edited and cleaned up, and then the
// whole host must be as it was. Its scripts are run by Box.Sh.
type Scenario struct {
	Name    string
	On      []Host
	Login   Login
	Env     []string // added to state's environment
	Prepare string   // a script that makes the host as state finds it

	// The first manifest and what is expected of it, as in an Edit.
	Resources string
	Verdict   Verdict
	Detail    string
	Refused   string
	Agrees    string
	Applied   string
	Force     bool
	Reboot    bool

	Edits []Edit

	CleanUpRefused string   // as Refused, for the clean-up
	CleanUpSays    string   // as Agrees
	Cleaned        string   // a script of assertions, run after the clean-up
	Differs        []string // patterns of all that isn't as it was after Prepare; each must fit a difference
	Ignore         []string // patterns of what is never compared
}

// An Edit is one round of checking and applying.
type Edit struct {
	Shell     string  // a script that changes the host first
	Login     Login   // from here on; by default it stays
	Resources string  // for Box.Manifest; by default they stay
	Verdict   Verdict // the worst of the check before the apply
	Detail    string  // text that is in that check's details
	Refused   string  // the apply fails, with this cause in a step's detail or output
	Agrees    string  // text that is in what the apply said
	Applied   string  // a script of assertions, run after the apply, and again after a reboot
	Force     bool    // also apply with --force, which must leave the host as it is
	Reboot    bool    // on Systemd, the check must also pass after a reboot
}

// Run runs each scenario on each of its hosts, as the subtest NAME/HOST.
func Run(t *testing.T, scenarios []Scenario) {
	t.Parallel()
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Parallel()
			On(t, scenario.On, func(b *Box) { b.Play(scenario) })
		})
	}
}

// Play takes one scenario from its Prepare to its end. Its Name and On are not used.
func (b *Box) Play(s Scenario) {
	b.T.Helper()
	b.Login = s.Login
	b.Env = append(b.Env, s.Env...)
	p := &play{Box: b, ignore: s.Ignore}
	p.shell(s.Prepare)
	found := p.snapshot()
	p.round(s.firstRound())
	for i, edit := range s.Edits {
		b.T.Logf("edit %d", i+1)
		p.round(edit)
	}

	b.T.Log("clean-up")
	b.Manifest(NoResources)
	p.apply(s.CleanUpRefused, s.CleanUpSays)
	left := p.snapshot()
	p.shell(s.Cleaned)
	b.WantOnly(found.Differences(left), s.Differs...)
}

func (s Scenario) firstRound() Edit {
	return Edit{
		Resources: s.Resources,
		Verdict:   s.Verdict,
		Detail:    s.Detail,
		Refused:   s.Refused,
		Agrees:    s.Agrees,
		Applied:   s.Applied,
		Force:     s.Force,
		Reboot:    s.Reboot,
	}
}

// A play is a scenario under way.
type play struct {
	*Box
	ignore    []string
	resources string
	latest    testbed.Snapshot // nil once the host may have changed
}

func (p *play) round(e Edit) {
	p.T.Helper()
	p.shell(e.Shell)
	if e.Login != Usual {
		p.Login = e.Login
	}
	if e.Resources != "" {
		p.resources = e.Resources
	}
	p.Manifest(p.resources)

	before := p.snapshot()
	p.check("before the apply", e.Verdict, e.Detail)
	p.WantNone("the check changed the host", before.Touches(p.newSnapshot()))
	// A pass says nothing of ghosts, nor of a run that is owed to a trigger or an edit.
	const owed = "select count(*) from units where owes_run or condition in ('ghost', 'changed')"
	nothingToDo := e.Verdict == Pass && p.Query(owed) == "0"
	p.apply(e.Refused, e.Agrees)
	if nothingToDo {
		p.WantNone("the check passed, and yet the apply changed the host", before.Touches(p.snapshot()))
	}
	p.shell(e.Applied)
	if e.Refused == "" {
		p.staysSettled(e)
	}
}

// staysSettled shows that one apply was enough.
func (p *play) staysSettled(e Edit) {
	p.T.Helper()
	if e.Reboot && p.Host == Systemd {
		p.check("after the apply", Pass, "")
		p.Reboot()
		p.latest = nil
		p.check("after a reboot", Pass, "")
		p.shell(e.Applied)
	}
	settled := p.snapshot()
	p.check("after the apply", Pass, "")
	if again := p.apply("", ""); again.Ran > 0 {
		p.T.Errorf("a second apply ran steps:\n%s", again.Said)
	}
	p.WantNone("a second check and apply changed the host", settled.Touches(p.snapshot()))
	if e.Force {
		p.apply("", "", "--force", "--children=all", "*")
		p.WantNone("a forced apply changed the host", settled.Differences(p.snapshot()))
	}
}

func (p *play) check(when string, want Verdict, detail string) {
	p.T.Helper()
	got, details := p.Check()
	if got != want || !strings.Contains(details, detail) {
		p.T.Fatalf("the check %s: want %q with %q, got:\n%s", when, want, detail, details)
	}
}

func (p *play) apply(refused, says string, args ...string) Applied {
	p.T.Helper()
	p.latest = nil
	applied := p.Apply(args...)
	switch {
	case refused == "" && applied.Code != 0:
		p.T.Fatalf("the apply exited %d:\n%s", applied.Code, applied.Said)
	case refused != "" && (applied.Code == 0 || !strings.Contains(applied.Said, refused)):
		p.T.Fatalf("the apply should fail with %q, and exited %d:\n%s", refused, applied.Code, applied.Said)
	case !strings.Contains(applied.Said, says):
		p.T.Errorf("the apply should say %q:\n%s", says, applied.Said)
	}
	return applied
}

func (p *play) shell(script string) {
	p.T.Helper()
	if script != "" {
		p.Sh(script)
		p.latest = nil
	}
}

// snapshot takes a new one only if a script or an apply has run since the last.
func (p *play) snapshot() testbed.Snapshot {
	if p.latest == nil {
		return p.newSnapshot()
	}
	return p.latest
}

func (p *play) newSnapshot() testbed.Snapshot {
	p.latest = p.Snapshot(p.ignore...)
	return p.latest
}
