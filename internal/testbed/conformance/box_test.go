package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// A Host is one of those that .ci/hosts builds.
type Host string

const (
	GNU     Host = "gnu"
	Rust    Host = "rust"
	Busybox Host = "busybox"
	DNF     Host = "dnf"
	Cronie  Host = "cronie"
	Systemd Host = "systemd"
)

// A Login is how state reaches a host.
type Login int

const (
	Usual    Login = iota // Sudo on Rust, and Root on the others
	Root                  // root itself
	Sudo                  // the user deploy, with sudo: true
	Ordinary              // the user deploy, without
)

// A Box is a fresh host, and a project in which it is the machine localhost.
type Box struct {
	T     *testing.T
	Host  Host
	Dir   string   // the project's folder
	Env   []string // added to state's environment
	Login Login    // for the next Manifest

	host testbed.Host
}

// On runs a test on each host, side by side, as a subtest of the host's name.
func On(t *testing.T, hosts []Host, test func(b *Box)) {
	t.Helper()
	if testing.Short() {
		t.Skip("`task conformance` runs this")
	}
	if len(hosts) == 0 {
		t.Fatal("this test names no host to run on")
	}
	for _, host := range hosts {
		t.Run(string(host), func(t *testing.T) {
			skipUnlessInShare(t)
			testbed.HostFolder(t, string(host))
			t.Parallel()
			test(&Box{T: t, Host: host, Dir: testbed.Dir(t), host: startHost(t, host)})
		})
	}
}

// chroots has a place for each that may run at once. That lets -parallel be so high that the tests which wait for the
// virtual machine hold up no others.
var chroots = make(chan struct{}, runtime.NumCPU())

func startHost(t *testing.T, host Host) testbed.Host {
	if host == Systemd {
		program(t, "survey")
		vm.Borrow(t)
		return vm
	}
	chroots <- struct{}{}
	t.Cleanup(func() { <-chroots })
	return testbed.StartChroot(t, string(host), program(t, "survey"))
}

// Sh runs a script as root on the host, and returns its output without the last newline. The first command that fails
// ends the test. Beside the host's tools it has those of assert.sh.
func (b *Box) Sh(script string) string {
	b.T.Helper()
	output, err := b.Try(script)
	if err != nil {
		b.T.Fatalf("on the host: %v\n%s\n--- it printed:\n%s", err, strings.TrimSpace(script), output)
	}
	return output
}

// Try is Sh for a script that may fail.
func (b *Box) Try(script string) (string, error) {
	output, err := b.host.Command(assertions + script).CombinedOutput()
	return strings.TrimSuffix(string(output), "\n"), err
}

// Reboot restarts Systemd, and waits until it is up. The other hosts have nothing to boot, and stay as they are.
func (b *Box) Reboot() {
	if b.Host == Systemd {
		vm.Reboot(b.T)
	}
}

// Write writes a file in the project's folder, such as a file's source.
func (b *Box) Write(name, content string) {
	testbed.Write(b.T, filepath.Join(b.Dir, name), content, 0o644)
}

// Manifest writes one with these resources: the lines of a YAML mapping, which may be indented with tabs.
func (b *Box) Manifest(resources string) {
	if strings.TrimSpace(resources) == "" {
		resources = NoResources
	}
	manifest := "machines:\n  localhost: {" + b.machine() + "}\nresources:\n"
	for line := range strings.Lines(resources) {
		text := strings.TrimLeft(line, "\t")
		manifest += strings.Repeat("  ", 1+len(line)-len(text)) + text
	}
	b.Write("state.yaml", manifest+"\n")
}

// NoResources are those of an empty manifest.
const NoResources = "{}"

func (b *Box) machine() string {
	usesSudo := b.Login == Sudo || b.Login == Usual && b.Host == Rust
	switch {
	case usesSudo:
		return b.host.Machine(b.T, testbed.Deploy) + ", sudo: true"
	case b.Login == Ordinary:
		return b.host.Machine(b.T, testbed.Deploy)
	}
	return b.host.Machine(b.T, "root")
}

// Command is state in the project's folder, not yet started.
func (b *Box) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(program(b.T, "state"), args...)
	cmd.Dir = b.Dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.Dir, "TMPDIR=" + b.Dir}, b.Env...)
	return cmd
}

// A Result is how a run of state ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string { return fmt.Sprintf("exit %d\n%s%s", r.Code, r.Stderr, r.Stdout) }

// State runs it to its end, whatever its exit code.
func (b *Box) State(args ...string) Result {
	b.T.Helper()
	var stdout, stderr strings.Builder
	cmd := b.Command(args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		testbed.Must(b.T, err)
	}
	return Result{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Must runs state, and ends the test unless it exits 0. It returns stdout.
func (b *Box) Must(args ...string) string {
	b.T.Helper()
	result := b.State(args...)
	if result.Code != 0 {
		b.T.Fatalf("state %s: %s", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// Query returns the rows as `state query --format raw` prints them, without the last newline.
func (b *Box) Query(sql string) string {
	b.T.Helper()
	return strings.TrimSuffix(b.Must("query", "--format", "raw", sql), "\n")
}

// A Verdict is a check's.
type Verdict string

const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
)

// Check observes the host. It returns the worst verdict, Unknown before Fail, and a line for each unit with its detail.
func (b *Box) Check() (worst Verdict, details string) {
	b.T.Helper()
	const couldNotObserve = 3
	if result := b.State("observe", "hosts"); result.Code != 0 && result.Code != couldNotObserve {
		b.T.Fatalf("state observe hosts: %s", result)
	}
	var units []struct {
		ID, Detail string
		Verdict    Verdict
	}
	const sql = "select id, verdict, detail from units where verdict is not null and condition <> 'ghost'"
	testbed.Must(b.T, json.Unmarshal([]byte(b.Must("query", "--format", "json", sql)), &units))
	worst = Pass
	for _, unit := range units {
		details += fmt.Sprintf("%s %s %s\n", unit.Verdict, unit.ID, unit.Detail)
		if unit.Verdict != Pass && worst != Unknown {
			worst = unit.Verdict
		}
	}
	return worst, details
}

// Applied is how an apply ended.
type Applied struct {
	Code int
	Ran  int    // how many steps ran, well or not
	Said string // a line for each step with its outcome, action, id and detail, then its output; and all warnings
}

// Apply runs `state apply --yes` with more arguments, whatever its exit code.
func (b *Box) Apply(args ...string) Applied {
	b.T.Helper()
	result := b.State(append([]string{"apply", "--yes", "--format", "json"}, args...)...)
	var summary struct {
		Done, Failed int
		Steps        []struct{ ID, Action, Outcome, Detail, Output string }
		Warnings     json.RawMessage
	}
	if err := json.Unmarshal([]byte(result.Stdout), &summary); err != nil {
		return Applied{Code: result.Code, Said: result.String()}
	}
	var said strings.Builder
	for _, step := range summary.Steps {
		fmt.Fprintf(&said, "%s %s %s: %s\n%s\n", step.Outcome, step.Action, step.ID, step.Detail, step.Output)
	}
	fmt.Fprintf(&said, "warnings: %s", summary.Warnings)
	return Applied{Code: result.Code, Ran: summary.Done + summary.Failed, Said: said.String()}
}
