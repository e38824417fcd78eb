package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/testbed"
)

func TestAMachineThatHangsIsGivenUpOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
machines: {hung: {exec: [env]}}
resources:
  share:
    type: task
    machine: hung
    timeout: 1
    for_each: [1, 2, 3, 4, 5, 6, 7, 8]
    completion_check: echo {{item}} >>began; sleep 60`)
	p.run(3, "observe", "5 units on hung  timeout: not run, since 3 checks in a row timed out", "8 unknown")
	p.run(3, "status --exit-code", "hung (+5)")
}

func TestServeGoesOnCheckingBesideAMachineThatHangs(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
machines: {hung: {exec: [env]}}
resources:
  share: {type: task, machine: hung, timeout: 1h, completion_check: "echo >>began; until [ -e go ]; do sleep 0.1; done"}
  up: {type: task, completion_check: "test ! -e broken"}`)
	p.serve("--interval", "200ms")
	p.await("select verdict from units where id = 'up@localhost'", "pass")
	p.write("broken", "")
	p.await("select verdict from units where id = 'up@localhost'", "fail")
	p.wantFile("began", "\n")
	p.write("go", "")
	p.await("select verdict from units where id = 'share@hung'", "pass")
}

// The dead ones take a connection and say nothing, until the live one has been seen.
func TestDeadHostsDoNotHoldTheLoginSlots(t *testing.T) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, "")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer silent.Close()
	_, port, _ := net.SplitHostPort(silent.Addr().String())
	manifest := "resources: {root: {type: file, machine: all, path: /, state: directory}}\nmachines:\n"
	for i := range 12 {
		manifest += fmt.Sprintf("  dead%d: {ssh_config: %s, port: %s}\n", i, sshd.Config, port)
	}
	p := newProject(t, manifest+"  live: {ssh_config: "+sshd.Config+"}")
	p.run(0, "load")
	observe := p.start("observe")
	p.await("select verdict from units where machine = 'live'", "pass")
	p.want("select count(*) from machines where not reachable", "0")
	observe.signal(syscall.SIGTERM).ends(1)
}

func TestAnAccountWithoutAShellIsAMatterOfAuthentication(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{testbed.Program(t, "nologin"), "false"} {
		sshd := testbed.StartSSHD(t, "", "ForceCommand "+shell)
		p := newProject(t, "resources: {}\nmachines: {idle: {ssh_config: "+sshd.Config+"}}")
		p.run(1, "doctor", "machine idle: authentication: ", "must have a shell")
	}
}

func TestACredentialPluginThatWaitsIsEndedWithUs(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	p := newProject(t, "")
	testbed.Write(t, p.path("plugin"), "#!/bin/sh\nsleep 600 &\necho $! >child.new\nmv child.new child\nwait\n", 0o755)
	const plugin = "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: %s}"
	user := fmt.Sprintf(plugin, p.path("plugin"))
	observe := p.start("observe", "cd", "--kubeconfig", testbed.Kubeconfig(t, server.URL, user))
	p.awaitFile("child")
	observe.signal(syscall.SIGTERM).ends(1, "interrupted")
	child, err := strconv.Atoi(strings.TrimSpace(p.read("child")))
	testbed.Must(t, err)
	testbed.Eventually(t, "what the plugin started has ended", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
		return err != nil || strings.Contains(string(status), ") Z")
	})
}

func TestABrokenManifestShowsWhereNothingIsObserved(t *testing.T) {
	t.Parallel()
	p := newProject(t, "resources: {}")
	_, get := p.serve("--no-observe")
	for _, c := range []struct{ manifest, sample string }{{"resources: [", "1"}, {"resources: {}", "0"}} {
		p.manifest(c.manifest)
		testbed.Eventually(t, "the metric is "+c.sample, func() bool {
			return strings.Contains(get("/metrics"), `state_problems{kind="manifest"} `+c.sample)
		})
		p.want("select count(*) from problems", c.sample)
	}
}

func TestTheKindsOfProblemAreThoseOfTheViewAndEachHasOneAlert(t *testing.T) {
	t.Parallel()
	view, err := os.ReadFile("../../migrations/schema.sql")
	testbed.Must(t, err)
	rules, err := os.ReadFile("../../examples/prometheus/alerts.yaml")
	testbed.Must(t, err)
	matchers := regexp.MustCompile(`state_problem\{kind([=!])~"(.*)"\}`).FindAllStringSubmatch(string(rules), -1)
	for _, kind := range problemkind.All {
		alerts := 0
		for _, matcher := range matchers {
			if regexp.MustCompile("^("+matcher[2]+")$").MatchString(string(kind)) == (matcher[1] == "=") {
				alerts++
			}
		}
		inView := strings.Contains(string(view), "'"+string(kind)+"'")
		if alerts != 1 || inView == (kind == problemkind.Store) {
			t.Errorf("%s has %d alerts, and its being in the view is %t", kind, alerts, inView)
		}
	}
}

func TestAClosedStdoutChangesNoExitCode(t *testing.T) {
	t.Parallel()
	// Enough steps to overflow any buffer, so that the write fails before the command ends.
	items := make([]string, 1500)
	for i := range items {
		items[i] = fmt.Sprint(i)
	}
	p := newProject(t, `
resources:
  bad: {type: task, command: 'false'}
  late: {type: task, command: 'true', depends_on: [bad], for_each: [`+strings.Join(items, ", ")+`]}`)
	for _, c := range []struct {
		line string
		code int
	}{
		{"plan", 0}, {"plan --exit-code", 2}, {"apply --yes", 1}, {"status --exit-code", 2},
		{"query blast-radius -p id=bad", 0}, {"query blast-radius -p id=bad --exit-code", 2},
	} {
		for _, format := range []string{"text", "json"} {
			reader, writer, err := os.Pipe()
			testbed.Must(t, errors.Join(err, reader.Close()))
			cmd := exec.Command("state", append(strings.Fields(c.line), "-o", format)...)
			cmd.Dir = p.dir
			cmd.Env = p.env
			cmd.Stdout = writer
			if got := exitCodeOf(cmd.Run()); got != c.code {
				t.Errorf("%s as %s: exit %d, want %d", c.line, format, got, c.code)
			}
			_ = writer.Close()
		}
	}
}

func TestAnInterruptedBackupLeavesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "resources: {image: {type: file, path: copy, source: image}}")
	p.shell("head -c 60000000 /dev/zero >image; mkdir backups")
	p.run(0, "load")
	interrupt := func(signal syscall.Signal) {
		backup := p.start("backup", "backups/cut.db", "--force")
		for p.read("backups/cut.db") == "(missing)" {
			if staged, _ := filepath.Glob(p.path("backups/.state-backup-*/*")); staged != nil {
				break
			}
		}
		_ = backup.signal(signal).Wait()
		_ = os.Remove(p.path("backups/cut.db")) // it may have been quick enough
	}
	interrupt(syscall.SIGTERM)
	if left := p.shell("ls -A backups"); left != "" {
		t.Errorf("SIGTERM left %s", left)
	}
	interrupt(syscall.SIGKILL)
	p.write("backups/.state-backup-notes", "someone else's")
	p.run(0, "backup backups/whole.db")
	if left := p.shell("LC_ALL=C ls -A backups"); left != ".state-backup-notes\nwhole.db" {
		t.Errorf("after SIGKILL and another backup, there is %s", left)
	}
}
