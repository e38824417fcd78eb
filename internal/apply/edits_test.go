package apply_test

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

func applyResources(t *testing.T, p *fixture.Project, resources string) *apply.Summary {
	t.Helper()
	p.Load("resources: {" + resources + "}")
	return run(t, p, apply.Options{})
}

func details(summary *apply.Summary) (all string) {
	for _, step := range summary.Steps {
		if step.Detail != nil {
			all += *step.Detail + "\n"
		}
	}
	return all
}

func wantDetail(t *testing.T, summary *apply.Summary, want string) {
	t.Helper()
	if got := details(summary); !strings.Contains(got, want) {
		t.Errorf("the steps say %q, want %q", got, want)
	}
}

func TestLinesThatMayBeAListAreNeverDeleted(t *testing.T) {
	for _, c := range [][3]string{
		{"^Defaults", "Defaults env_reset", "Defaults mail_badpass"},
		{"^Defaults", "Defaults env_keep+=A", "Defaults env_keep+=B"},
		{"^blacklist", "blacklist foo", "blacklist bar"},
		{"^deb", "deb [arch=amd64] u main", "deb [arch=amd64] u contrib"},
		{"^10", "10.0.0.1 a", "10.0.0.1 b"},
		{"^root", "root ALL=/bin/a", "root ALL=/bin/b"},
		{"^ALL", "ALL: a", "ALL: b"},
		{"^X", "X+=a", "X+=b"},
	} {
		for _, keys := range []string{"line: new", "state: absent"} {
			p := newProject(t)
			text := c[1] + "\n" + c[2] + "\n"
			p.Write("f", text)
			summary := applyResources(t, p, "l: {type: line, path: f, match: "+c[0]+", "+keys+"}")
			wantSteps(t, summary, "l create failed")
			wantDetail(t, summary, "1 ("+c[1]+"), 2 ("+c[2]+")")
			wantFile(t, p, "f", text)
		}
	}
}

func TestDuplicatesOfOneSettingAreReplaced(t *testing.T) {
	for _, text := range []string{"k a\nk  a\n", "k=1\nk = 2\n", "export k=1\nexport k=2\n", "k ey = 1\nk ey = 2\n"} {
		p := newProject(t)
		p.Write("f", text)
		wantSteps(t, applyResources(t, p, "l: {type: line, path: f, match: k, line: new}"), "l create done")
		wantFile(t, p, "f", "new\n")
	}
}

func TestALineStaysOursUnderAnotherPattern(t *testing.T) {
	for _, edited := range []string{
		`l: {type: line, path: f, match: "^v ?=", line: v=1}`,
		`l: {type: line, path: f, match: "^v ?=", line: v=2}`,
		`l: {type: line, path: f, line: v=1}`,
		`l: {type: line, path: f, match: ^w=, line: w=1}`,
		`renamed: {type: line, path: f, match: "^v ?=", line: v=1}`,
	} {
		for before, after := range map[string]bool{"x\n": true, "x\nv=0\n": false} {
			p := newProject(t)
			p.Write("f", before)
			applyResources(t, p, "l: {type: line, path: f, match: ^v=, line: v=1}")
			applyResources(t, p, edited)
			cleanUp(t, p)
			if got := p.Read("f"); (got == "x\n") != after {
				t.Errorf("%q is %q after %s", before, got, edited)
			}
		}
	}
}

func TestADroppedLineIsNamedAndReportedOnlyIfItWent(t *testing.T) {
	for text, isRemoved := range map[string]bool{"v=1\n": true, "v=5\n": false, "": false} {
		p := newProject(t)
		p.Write("f", "")
		applyResources(t, p, "l: {type: line, path: f, match: ^v=, line: v=1}")
		p.Write("f", text)
		p.Load("resources: {l: {type: line, path: f, line: w=1}}")
		work := prepare(t, p, apply.Options{})
		if removes := work.Plan.Phases[0].Steps[0].Removes; !slices.Equal(removes, []string{"line v=1 in f"}) {
			t.Errorf("the plan removes %q", removes)
		}
		if said := details(carryOut(t, work)); strings.Contains(said, "removed the line v=1 in f") != isRemoved {
			t.Errorf("with %q the step says %q", text, said)
		}
	}
}

func TestAFileMakesWayForAFolder(t *testing.T) {
	p := newProject(t)
	applyResources(t, p, "f: {type: file, path: dd, content: a}")
	wantSteps(t, applyResources(t, p, "f: {type: file, path: dd/sub/conf, content: a}"), "f update done")
	wantFile(t, p, "dd/sub/conf", "a")
	cleanUp(t, p)
	wantFile(t, p, "dd/sub/conf", "(missing)")
}

func TestThePlanSaysThatAStepWasCutOff(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {a: {type: task, completion_check: exit 1, command: 'true'}}`)
	p.Observe()
	testbed.Must(t, ledger.WithRun(t.Context(), p.Store, ledger.RunOptions{Kind: "apply"}, func(run *ledger.Run) error {
		run.Outcome = ledger.OutcomeFailed
		return p.Store.Write(t.Context(), func(tx *db.Tx) error {
			ledger.BeginStep(tx, run.ID, ledger.UnitsByID(tx, []ledger.UnitID{"a@localhost"})[0], ledger.Create)
			return nil
		})
	}))
	if detail := prepare(t, p, apply.Options{}).Plan.Phases[0].Steps[0].Detail; *detail != ledger.CutOff {
		t.Errorf("the plan says %q", *detail)
	}
}

func TestAnApplyFailsIfADropInOverridesALine(t *testing.T) {
	testbed.Program(t, "sshd")
	p := newProject(t)
	p.Write("sshd_config", "Include "+p.Path("sshd_config.d")+"/*.conf\n")
	const keys = "l: {type: line, path: %s, line: ClientAliveInterval 30}"
	line := fmt.Sprintf(keys, p.Path("sshd_config"))
	wantSteps(t, applyResources(t, p, line), "l create done")
	dropIn := ", d: {type: file, path: " + p.Path("sshd_config.d/a.conf") + ", content: ClientAliveInterval 5}"
	summary := applyResources(t, p, line+dropIn)
	wantSteps(t, summary, "d create done", "l check failed")
	wantDetail(t, summary, "a.conf line 1")
	p.Want("select verdict from units where id = 'l@localhost'", "fail")
}

func TestALineThatSSHDOverridesIsTakenBack(t *testing.T) {
	testbed.Program(t, "sshd")
	p := newProject(t)
	const config = "Port 22\nMatch all\nClientAliveInterval 5\n"
	p.Write("sshd_config", config)
	summary := applyResources(t, p, "l: {type: line, path: "+p.Path("sshd_config")+", line: ClientAliveInterval 30}")
	wantSteps(t, summary, "l create failed")
	wantDetail(t, summary, "sshd takes clientaliveinterval 5")
	wantFile(t, p, "sshd_config", config)
}

func TestAnApplyFailsIfSSHDNoLongerReadsTheKeys(t *testing.T) {
	me, err := user.Current()
	testbed.Must(t, err)
	sshd := testbed.StartSSHD(t, "")
	key, err := os.ReadFile(filepath.Join(sshd.Dir, "id.pub"))
	testbed.Must(t, err)
	p := newProject(t)
	p.Write("no_keys", "")
	keys := fmt.Sprintf("machines: {box: {addr: box, ssh_config: %s}}\nresources:\n"+
		"  k: {type: authorized_keys, machine: box, user: %s, keys: [%q]}\n", sshd.Config, me.Username, key)
	p.Load(keys)
	wantSteps(t, run(t, p, apply.Options{}), "k@box create skipped")
	p.Load(keys + fmt.Sprintf("  l: {type: line, machine: box, path: %s/sshd_config, match: ^AuthorizedKeysFile, "+
		"line: AuthorizedKeysFile %s}", sshd.Dir, p.Path("no_keys")))
	wantSteps(t, run(t, p, apply.Options{}), "l@box create done", "k@box check failed")
}
