package apply_test

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/testbed"
)

func TestWhatWouldLockUsOutIsUndone(t *testing.T) {
	const (
		otherKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
		reload   = "\n  b: {type: task, machine: box, command: 'kill -HUP $(cat DIR/pid)', triggers: [a]}"
		inConfig = "type: line, path: DIR/sshd_config, line: "
	)
	me, err := user.Current()
	testbed.Must(t, err)
	for _, c := range []struct{ name, resource, more, wantDetail string }{
		{"keys", "type: authorized_keys, user: " + me.Username + ", exclusive: true, keys: [" + otherKey + "]", "",
			"a fresh login failed, so the old file was put back: authentication"},
		{"a reload", inConfig + "DenyUsers " + me.Username, reload,
			"a fresh login failed, so sshd's old config was put back and this step run again: authentication"},
		{"a line that sshd refuses", inConfig + "NoSuchKeyword yes", "", "Bad configuration option: NoSuchKeyword"},
		{"a file that sshd refuses", "type: file, path: DIR/sshd_config, content: Port x", "", "sshd refuses the new"},
		{"nothing", inConfig + "LoginGraceTime 1m", reload, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			sshd := testbed.StartSSHD(t, "")
			before := loginFiles(t, sshd)
			p := newProject(t)
			p.Load(fmt.Sprintf("machines: {box: {addr: box, ssh_config: %s}}\nresources:\n  a: {machine: box, %s\n",
				sshd.Config, strings.ReplaceAll(c.resource+"}"+c.more, "DIR", sshd.Dir)))

			failures := failuresOf(run(t, p, apply.Options{}))
			wantUndone := c.wantDetail != ""
			if !strings.Contains(failures, c.wantDetail) || wantUndone != (failures != "") {
				t.Errorf("got failures %q, want %q", failures, c.wantDetail)
			}
			if after := loginFiles(t, sshd); wantUndone != (after == before) {
				t.Errorf("the files were:\n%s\nand are:\n%s", before, after)
			}
			if verdict := p.Rows("select verdict from units where id = 'a@box'"); wantUndone == (verdict == "pass") {
				t.Errorf("the verdict is %s", verdict)
			}
			testbed.Run(t, "ssh", "-F", sshd.Config, "-o", "BatchMode=yes", "box", "true")
		})
	}
}

func loginFiles(t *testing.T, sshd *testbed.SSHD) (all string) {
	for _, name := range []string{"sshd_config", "id.pub"} {
		text, err := os.ReadFile(filepath.Join(sshd.Dir, name))
		testbed.Must(t, err)
		all += string(text)
	}
	return all
}

func failuresOf(summary *apply.Summary) (failures string) {
	for _, step := range summary.Steps {
		if step.Outcome != apply.Done {
			failures += *step.Detail
		}
	}
	return failures
}
