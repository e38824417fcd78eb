package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/state/state/internal/testbed"
)

// The test binary is also `state`, on the PATH of every test.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"state": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("STATE_ACTOR", "tester")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE COMMAND… is exec with an exact exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := exitCodeOf(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit %d, want %s", got, args[0])
				}
			},
		},
	})
}

func exitCodeOf(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -2
}

// A project is a folder in which a test runs whole processes, with none of the user's environment.
type project struct {
	t      *testing.T
	dir    string
	env    []string
	prefix []string // runs state, as under another user
	within []string // runs every command, as in a namespace
}

func newProject(t *testing.T, manifest string) *project {
	p := &project{t: t, dir: testbed.Dir(t)}
	p.env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + p.dir,
		"TMPDIR=" + p.dir,
		"GORACE=atexit_sleep_ms=0",
		"GIT_CONFIG_NOSYSTEM=1",
	}
	if manifest != "" {
		p.manifest(manifest)
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) { testbed.Write(p.t, p.path(name), content, 0o644) }

// manifest writes it, with $DIR for the project's folder.
func (p *project) manifest(text string) {
	p.write("state.yaml", strings.ReplaceAll(text, "$DIR", p.dir))
}

func (p *project) read(name string) string {
	text, err := os.ReadFile(p.path(name))
	if err != nil {
		return "(missing)"
	}
	return string(text)
}

func (p *project) wantFile(name, want string) {
	p.t.Helper()
	if got := p.read(name); got != want {
		p.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

type lockedBuffer struct {
	sync.Mutex
	bytes bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.bytes.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.bytes.String()
}

// A process is one that a test started, with stdout and stderr together.
type process struct {
	*exec.Cmd
	t      *testing.T
	output lockedBuffer
}

func (p *project) command(words ...string) *process {
	p.t.Helper()
	words = slices.Concat(p.within, words)
	running := &process{Cmd: exec.Command(words[0], words[1:]...), t: p.t}
	running.Dir = p.dir
	running.Env = p.env
	running.Stdout = &running.output
	running.Stderr = &running.output
	testbed.Must(p.t, running.Start())
	p.t.Cleanup(func() { _ = running.Process.Kill() })
	return running
}

func (p *project) start(args ...string) *process {
	p.t.Helper()
	if p.prefix != nil {
		return p.command(slices.Concat(p.prefix, args)...)
	}
	return p.command(append([]string{"state"}, args...)...)
}

// ends waits for an exit code, and for output that holds each text.
func (r *process) ends(code int, texts ...string) string {
	r.t.Helper()
	if got := exitCodeOf(r.Wait()); got != code {
		r.t.Fatalf("%q: exit %d, want %d\n%s", r.Args, got, code, &r.output)
	}
	for _, text := range texts {
		if !strings.Contains(r.output.String(), text) {
			r.t.Errorf("%q printed no %q:\n%s", r.Args, text, &r.output)
		}
	}
	return r.output.String()
}

func (r *process) awaitOutput(text string) {
	r.t.Helper()
	isPrinted := false
	defer func() {
		if !isPrinted {
			r.t.Logf("%q printed:\n%s", r.Args, &r.output)
		}
	}()
	testbed.Eventually(r.t, "it prints "+text, func() bool { return strings.Contains(r.output.String(), text) })
	isPrinted = true
}

func (r *process) signal(signal syscall.Signal) *process {
	_ = r.Process.Signal(signal)
	return r
}

// run runs a command line, whose words are split at spaces, to its end.
func (p *project) run(code int, line string, texts ...string) {
	p.t.Helper()
	p.start(strings.Fields(line)...).ends(code, texts...)
}

func (p *project) shell(script string) string {
	p.t.Helper()
	return strings.TrimSpace(p.command("sh", "-ec", script).ends(0))
}

var gapWarning = regexp.MustCompile(`warning: (the answer may lack rows|held until|and \d+ more such gaps).*\n`)

// rows is a result with | between values and ; between rows.
func (p *project) rows(query string) string {
	p.t.Helper()
	output := gapWarning.ReplaceAllString(p.start("query", "-o", "raw", query).ends(0), "")
	return strings.NewReplacer("\t", "|", "\n", "; ").Replace(strings.TrimSuffix(output, "\n"))
}

func (p *project) want(query, want string) {
	p.t.Helper()
	if got := p.rows(query); got != want {
		p.t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
	}
}

func (p *project) await(query, want string) {
	p.t.Helper()
	testbed.Eventually(p.t, query+" gives "+want, func() bool { return p.rows(query) == want })
}

func (p *project) awaitFile(name string) {
	p.t.Helper()
	testbed.Eventually(p.t, name+" exists", func() bool { return p.read(name) != "(missing)" })
}
