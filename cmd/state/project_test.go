package main

// internal/examples has a link to this file, so it uses nothing else of this package.

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/state/state/internal/testbed"
)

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

// serve starts the service, and returns a function that gets a path with its token.
func (p *project) serve(flags ...string) (*process, func(path string) string) {
	serving := p.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	serving.awaitOutput("token_file=")
	match := regexp.MustCompile(`url=(\S+) token_file=(\S+)`).FindStringSubmatch(serving.output.String())
	token := p.shell("cat " + match[2])
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	return serving, func(path string) string {
		request, _ := http.NewRequest(http.MethodGet, match[1]+path, nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		testbed.Must(p.t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
}

// copyOfState puts the binary where any user may run it, as bin/state.
func (p *project) copyOfState() {
	p.shell(`mkdir -p bin; cp "$(command -v state)" bin/state; chmod 755 bin bin/state`)
}

const rootExists = "resources: {root: {type: file, path: /, state: directory}}\n"

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../../examples/" + name)
	testbed.Must(t, err)
	return string(text)
}

func needMountNamespace(t *testing.T) {
	if exec.Command(testbed.Program(t, "unshare"), "--mount", "true").Run() != nil {
		testbed.Missing(t, "a mount namespace", "run the tests as root")
	}
}
