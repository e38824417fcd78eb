package queries_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// rewritingMachine is this machine, with a sed script over what it lists.
func rewritingMachine(t *testing.T, p *fixture.Project, name, script string) string {
	p.Write(name+".sed", script)
	testbed.Write(t, p.Path(name+".sh"), "#!/bin/sh\n\"$@\" | sed -u -f "+p.Path(name+".sed")+"\n", 0o755)
	return fmt.Sprintf("%s: {exec: [%s], roles: [web]}", name, p.Path(name+".sh"))
}

func TestAMissedColumnIsNoDifference(t *testing.T) {
	const (
		sees    = "/^shadow\t/d\n/^no_shadow/d\n/^user\troot\t/a shadow\\troot\\t1\\t0\n"
		unlocks = "/^shadow\t/d\n/^no_shadow/d\n/^user\troot\t/a shadow\\troot\\t0\\t0\n"
		denied  = "/^shadow\t/d\n/^user\troot\t/a no_shadow\n"
	)
	p := fixture.New(t)
	var machines []string
	for name, script := range map[string]string{
		"a": sees, "b": sees, "c": sees, "d": sees, "open": unlocks, "denied": denied,
		"moved": denied + "s/^\\(user\troot\t0\t0\t\\)[^\t]*/\\1\\/elsewhere/\n",
	} {
		machines = append(machines, rewritingMachine(t, p, name, script))
	}
	p.Load("machines: {" + strings.Join(machines, ", ") + "}\nfacts: {kinds: [users]}")
	p.Gather()

	if got := p.Rows("differences", "a=a", "b=denied"); !strings.HasSuffix(got, "|unseen: expired, locked") {
		t.Errorf("a side that was denied: %s", got)
	}
	for other, want := range map[string]string{"open": "locked 0", "moved": "home /elsewhere"} {
		if got := p.Rows("differences", "a="+other, "b=a"); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %s", other, want, got)
		}
		if got := p.Rows("outliers", "machine="+other); !strings.Contains(got, want) {
			t.Errorf("%s isn't an outlier: %s", other, got)
		}
	}
	p.Want("outliers", "", "machine=denied")
}

func TestAMissedRowIsNoDifference(t *testing.T) {
	p := fixture.New(t)
	p.Load(`
machines:
  a: {exec: [env, RACK=7], roles: [most-see]}
  b: {exec: [env, RACK=7], roles: [most-see, few-see]}
  denied: {transport: local, roles: [most-see, few-see]}
  denied-too: {transport: local, roles: [few-see]}
facts: {kinds: [facts], custom: {rack: printenv RACK}}`)
	p.Gather()
	p.Want("differences", "facts|custom.rack|7|unseen", "a=a", "b=denied")
	p.Want("outliers", "")
}
