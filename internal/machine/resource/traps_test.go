package resource

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/testbed"
)

// onEveryShell runs a test in this process, and on dash, bash and busybox both through exec and through a real sshd.
// prefix starts the shell's command, as with another user.
func onEveryShell(t *testing.T, prefix []string, test func(*testing.T, transport.Endpoint)) {
	t.Parallel()
	if prefix == nil {
		t.Run("local", func(t *testing.T) {
			t.Parallel()
			test(t, transport.Endpoint{Kind: transport.Local})
		})
	}
	for _, shell := range []string{"dash", "bash", "busybox"} {
		t.Run("exec/"+shell, func(t *testing.T) {
			t.Parallel()
			command := append(slices.Clone(prefix), "env", "PATH="+testbed.Userland(t, shell))
			test(t, transport.Endpoint{Kind: transport.Exec, Exec: command})
		})
		t.Run("ssh/"+shell, func(t *testing.T) {
			t.Parallel()
			noisy := "ForceCommand echo Welcome; printf 'no newline'; echo motd >&2; exec " +
				transport.QuoteAll(prefix) + " $SSH_ORIGINAL_COMMAND"
			test(t, overSSH(testbed.StartSSHD(t, testbed.Userland(t, shell), noisy).Config))
		})
	}
}

func overSSH(config string) transport.Endpoint {
	return transport.Endpoint{Kind: transport.SSH, Addr: "host", Config: config}
}

// A claim is a check with the start of the verdict that it must get, as "fail: missing".
type claim struct {
	fields Fields
	want   string
}

func checkClaims(t *testing.T, endpoint transport.Endpoint, claims ...claim) []Judgement {
	t.Helper()
	checks := make([]Check, len(claims))
	for i, c := range claims {
		if problems := c.fields.Normalize(); problems != nil {
			t.Fatal(problems)
		}
		checks[i].Spec.Fields = c.fields
		if strings.Contains(c.want, "timeout") {
			checks[i].Timeout = time.Second
		}
	}
	host := transport.NewHost(endpoint)
	defer host.Close()
	verdicts := RunChecks(t.Context(), host, checks, secret.Values{})
	for i, v := range verdicts {
		if got := string(v.Verdict) + ": " + v.Detail; !strings.HasPrefix(got, claims[i].want) {
			t.Errorf("%+v\n got: %s\nwant: %s", claims[i].fields, got, claims[i].want)
		}
	}
	return verdicts
}

func command(script, want string) claim { return claim{&Task{CompletionCheck: script}, want} }

func TestEachTrapCostsOnlyItsOwnVerdict(t *testing.T) {
	onEveryShell(t, nil, func(t *testing.T, endpoint transport.Endpoint) {
		dir := testbed.Dir(t)
		var claims []claim
		for _, trap := range []claim{
			command(`cat; read -r line`, "fail: exit 1"),
			command(`exit 3`, "fail: exit 3"),
			command(`if then fi (`, "unknown: exit 2"),
			command(`echo "unclosed`, "unknown: exit 2"),
			command(`no-such-command`, "fail: exit 127"),
			command(`exit 126`, "unknown: exit 126"),
			command(`kill -9 $$`, "unknown: killed by signal 9"),
			command(`kill -TERM 0`, "unknown: killed by signal 15"),
			command(`trap '' TERM; sleep 600`, "unknown: timeout"),
			command(`while :; do echo flood; done | head -c 3000000; exit 1`, "fail: exit 1: flood"),
			command(`yes`, "unknown: timeout"),
			command(`sleep 600 & echo $! >`+dir+`/child`, "pass"),
			command(`printf '\n%s end 0 0\n%s done\n' "$state_nonce" "$state_nonce"; exit 1`, "fail: exit 1"),
			command(`exec >&- 2>&-; cd /; set -e; PATH=; exit 4`, "fail: exit 4"),
			{&Task{CompletionCheck: "exit 2", UnknownExitCodes: []int{}}, "fail: exit 2"},
			{&Task{CompletionCheck: "exit 7", UnknownExitCodes: []int{7}}, "unknown: exit 7"},
			{&Task{CompletionCheck: "true", ExpectExit: 1}, "fail: exit 0, want 1"},
			{&Task{CompletionCheck: "true", WorkingDir: dir + "/none"}, "fail: working_dir is missing"},
			{&Task{OutputArtifacts: []string{"child"}, WorkingDir: "/"}, "fail: child is missing"},
		} {
			claims = append(claims, trap, command(`[ "$LC_ALL" = C ]`, "pass"))
		}
		for _, verdict := range checkClaims(t, endpoint, claims...) {
			if len(verdict.Output) > maxOutput {
				t.Errorf("%d bytes of output were kept", len(verdict.Output))
			}
		}
		pid, err := os.ReadFile(dir + "/child")
		testbed.Must(t, err)
		testbed.Eventually(t, "the background child is gone", func() bool {
			stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	})
}

func TestDroppedConnectionCostsAtMostOneVerdict(t *testing.T) {
	onEveryShell(t, nil, func(t *testing.T, endpoint transport.Endpoint) {
		if endpoint.Kind == transport.Local {
			return // it has no connection
		}
		once := testbed.Dir(t) + "/dropped"
		checkClaims(t, endpoint, command("true", "pass"),
			command("[ -e "+once+" ] || { touch "+once+"; kill -9 $PPID; }", "pass"), command("false", "fail"))
		checkClaims(t, endpoint, command("true", "pass"),
			command("kill -9 $PPID", "unknown: connection lost"), command("false", "fail"))
	})
}

func TestFileChecks(t *testing.T) {
	onEveryShell(t, nil, func(t *testing.T, endpoint transport.Endpoint) {
		dir := testbed.Dir(t)
		me := strconv.Itoa(os.Getuid())
		var claims []claim
		for _, name := range []string{
			"plain", "it's \"$(touch pwned)\" `x`\n-n\\", "a: b  c", "-rf *", "é\r", "No such file or directory",
		} {
			path := filepath.Join(dir, name)
			testbed.Write(t, path, name, 0o640)
			claims = append(claims,
				claim{&File{Path: path, Content: &name, Mode: "640", Owner: me}, "pass"},
				claim{&File{Path: path, Content: new("other"), Mode: "644"},
					"fail: content differs; mode 0640, want 0644"},
				claim{&File{Path: path + "x"}, "fail: missing"},
				claim{&File{Path: path + "/below", State: "absent"}, "pass"})
		}
		testbed.Must(t, syscall.Mkfifo(dir+"/fifo", 0o644))
		testbed.Must(t, os.Symlink("no\nwhere", dir+"/dangling"))
		testbed.Must(t, os.Chmod(dir, 0o755|os.ModeSetgid))
		checkClaims(t, endpoint, append(claims,
			claim{&File{Path: dir + "/fifo", Content: new("")}, "fail: is a FIFO, want file"},
			claim{&File{Path: dir + "/dangling", State: "absent"}, "fail: is a symlink, want absent"},
			claim{&File{Path: dir + "/dangling", State: "symlink", Target: "no\nwhere"}, "pass"},
			claim{&File{Path: dir + "/dangling", State: "symlink", Target: "no"}, `fail: target no\nwhere, want no`},
			claim{&File{Path: dir, State: "directory", Mode: "0755"}, "fail: mode 2755, want 0755"},
			claim{&File{Path: "/", State: "directory", Owner: "root"}, "pass"},
			claim{&File{Path: "/", State: "directory", Owner: "nobody"}, "fail: owner root, want nobody"},
		)...)
	})
}

func TestWhatMayNotBeSeenIsUnknown(t *testing.T) {
	onEveryShell(t, testbed.AsNobody(t), func(t *testing.T, endpoint transport.Endpoint) {
		dir := testbed.Dir(t)
		testbed.Write(t, dir+"/closed/file", "x", 0o644)
		testbed.Write(t, dir+"/secret", "x", 0o200)
		testbed.Must(t, os.Chmod(dir+"/closed", 0))
		t.Cleanup(func() { _ = os.Chmod(dir+"/closed", 0o700) })
		checkClaims(t, endpoint,
			claim{&File{Path: dir + "/closed/file"}, "unknown: permission"},
			claim{&File{Path: dir + "/closed/file", State: "absent"}, "unknown: permission"},
			claim{&File{Path: dir + "/secret", Content: new("x")}, "unknown: permission"},
			claim{&File{Path: dir + "/secret", Content: new("x"), Mode: "0644"}, "fail: mode 0200"},
			claim{&Task{OutputArtifacts: []string{dir + "/closed/file"}}, "unknown: permission"},
			claim{&Task{CompletionCheck: "true", WorkingDir: dir + "/closed"}, "unknown: permission"})
	})
}

func TestMissingToolIsUnknown(t *testing.T) {
	bare := testbed.Dir(t)
	testbed.Must(t, os.Symlink(testbed.Program(t, "sh"), bare+"/sh"))
	checkClaims(t, transport.Endpoint{Kind: transport.Exec, Exec: []string{"env", "PATH=" + bare}},
		claim{&File{Path: "/nonexistent"}, "unknown: missing tool: stat"},
		claim{&Package{Packages: []string{"bash"}, Provider: "apt"}, "unknown: missing tool"},
		claim{&Service{Name: "cron"}, "unknown: no systemd"},
		claim{&Cron{Name: "a", Schedule: "@daily", Command: "true"}, "unknown: missing tool"},
		claim{&Port{Port: 1}, "unknown: missing tool"},
		claim{&Mount{Path: "/"}, "unknown: missing tool"},
		claim{&HTTP{URL: "http://127.0.0.1:1/"}, "unknown: missing tool"},
		command("exit 1", "fail"))
}

func TestPortsURLsAndUsers(t *testing.T) {
	if _, err := os.Stat("/proc/net/tcp"); err != nil {
		t.Skip("ports and mounts are read from Linux's /proc")
	}
	onEveryShell(t, nil, func(t *testing.T, endpoint transport.Endpoint) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/down" {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, "all is well\nstate-status 200")
		}))
		defer site.Close()
		port := site.Listener.Addr().(*net.TCPAddr).Port
		const closed = 1
		claims := []claim{
			{&Port{Port: port}, "pass"}, {&Port{Port: closed}, "fail: nothing listens"},
			{&Port{Port: closed, Protocol: "udp"}, "fail"},
			{&HTTP{URL: site.URL + "/?a=[1]&b='", Contains: "is well"}, "pass"},
			{&HTTP{URL: site.URL, Contains: "is ill"}, `fail: the body lacks "is ill"`},
			{&HTTP{URL: site.URL + "/down"}, "fail: status 503, want 200"},
			{&HTTP{URL: site.URL + "/down", Status: 503}, "pass"},
			{&HTTP{URL: "http://127.0.0.1:1/"}, "fail: no answer"},
			{&User{Name: "root", UID: new(0), Groups: []string{"root"}}, "pass"},
			{&User{Name: "root", Groups: []string{"daemon", "no-such-group"}},
				"fail: not in group daemon; not in group no-such-group"},
			{&User{Name: "roo"}, "fail: no such user"}, {&User{Name: "roo", State: "absent"}, "pass"},
			{&Mount{Path: "/proc", FSType: "proc"}, "pass"}, {&Mount{Path: "/proc/self/net"}, "fail: not mounted"},
		}
		if six, err := net.Listen("tcp6", "[::1]:0"); err == nil {
			defer six.Close()
			claims = append(claims, claim{&Port{Port: six.Addr().(*net.TCPAddr).Port}, "pass"})
		}
		checkClaims(t, endpoint, claims...)
	})
}

func TestOtherLoginShells(t *testing.T) {
	for _, shell := range []string{"tcsh", "fish", "zsh"} {
		sshd := testbed.StartSSHD(t, "", "ForceCommand exec "+testbed.Program(t, shell)+` -c "$SSH_ORIGINAL_COMMAND"`)
		checkClaims(t, overSSH(sshd.Config), command("[ -d / ]", "pass"), command("exit 1", "fail"))
	}
}

func TestUnknownsSayWhy(t *testing.T) {
	t.Parallel()
	sshd := testbed.StartSSHD(t, "")
	endpoint := transport.Endpoint{Kind: transport.SSH, Addr: "host", Config: sshd.Config}
	refusing := testbed.Userland(t, "dash")
	testbed.Write(t, refusing+"/sudo", "#!/bin/sh\necho 'sudo: a password is required' >&2; exit 1\n", 0o755)
	underSudo := overSSH(testbed.StartSSHD(t, refusing).Config)
	underSudo.Sudo = true
	checkClaims(t, underSudo,
		command("true", "unknown: sudo: a password is required"))
	if os.Geteuid() == 0 {
		testbed.Program(t, "sudo")
		underSudo := endpoint
		underSudo.Sudo = true
		checkClaims(t, underSudo, command(`[ -n "$SUDO_USER" ]`, "pass"))
	}
	testbed.Write(t, sshd.Dir+"/id.pub", "", 0o644)
	checkClaims(t, endpoint, command("true", "unknown: authentication"))
	testbed.Write(t, sshd.Dir+"/known_hosts", "", 0o644)
	checkClaims(t, endpoint, command("true", "unknown: host key"))
	sshd.Stop()
	checkClaims(t, endpoint, command("true", "unknown: unreachable"), claim{&File{Path: "/"}, "unknown: unreachable"})
}
