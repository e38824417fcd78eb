package main

import (
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// A terminal is a shell in a tmux of its own.
type terminal struct{ *project }

func newTerminal(t *testing.T, shell string) terminal {
	t.Parallel()
	testbed.Program(t, "tmux")
	testbed.Program(t, strings.Fields(shell)[0])
	const manifest = "resources: {edge: {type: composite, resources: {site: {type: file, path: site, content: a}}}}"
	term := terminal{newProject(t, manifest)}
	term.env = append(term.env, "LANG=C.UTF-8", "SHELL=/bin/sh")
	term.run(0, "load")
	term.tmux("new-session", "-d", "-x", "100", "-y", "50", shell)
	t.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (term terminal) tmux(args ...string) string {
	return term.command(append([]string{"tmux", "-S", term.path("tmux"), "-f", "/dev/null"}, args...)...).ends(0)
}

// types sends keys, and waits until the screen shows a text once more than it did.
func (term terminal) types(shows string, keys ...string) {
	term.t.Helper()
	screen := func() string { return term.tmux("capture-pane", "-p", "-J", "-S", "-") }
	before := strings.Count(screen(), shows)
	term.tmux(append([]string{"send-keys"}, keys...)...)
	defer func() {
		if term.t.Failed() {
			term.t.Log(screen())
		}
	}()
	testbed.Eventually(term.t, "the screen shows "+shows, func() bool {
		return strings.Count(screen(), shows) > before
	})
}

func TestPrompt(t *testing.T) {
	term := newTerminal(t, "sh")
	term.types("state>", "state query && state query", "Enter")
	term.types("...>", "select condi", "Tab", " from uni", "Tab", "Enter")
	term.types("never checked\n(1 row)\nstate>", "where 1; ", "Enter")
	term.types("...>", "select 'abandoned'", "Enter")
	term.types("state>", "C-c")
	term.types("(0 rows)\nstate>", "flapp", "Tab", " since=2026-01-01 10:00", "Enter")
	term.types("state>", ".format csv", "Enter")
	const endless = "with recursive n(i) as (values (1) union all select i + 1 from n) " +
		"select i, zeroblob(40000) from n where i = 1000; "
	term.types("\n1000,", endless, "Enter")
	term.types("interrupted", "C-c")
	term.types("End SQL with a semicolon. .help has more.\nstate>", "C-d")
	term.types("select condition from units where 1;", "Up", "Up", "Up", "Up")
}

func TestApplyAsks(t *testing.T) {
	term := newTerminal(t, "sh")
	term.types("[y/N]", "state apply", "Enter")
	term.types("nothing was applied", "Enter")
	term.wantFile("site", "(missing)")
	term.types("[y/N]", "state apply", "Enter")
	term.types("1 done", "y", "Enter")
	term.wantFile("site", "a")
}

func TestCompletion(t *testing.T) {
	for shell, setup := range map[string]string{
		"bash --norc --noprofile": "source <(state completion bash)",
		"zsh -f":                  "autoload compinit; compinit -u; source <(state completion zsh)",
		"fish --no-config":        "state completion fish | source",
	} {
		t.Run(shell, func(t *testing.T) {
			term := newTerminal(t, shell)
			term.types("ready\n", setup+"; echo rea'dy'", "Enter")
			term.types("state query flapping -p since=", "state que", "Tab", "flap", "Tab", "-p s", "Tab")
			term.types("state plan edge/site@localhost --ghosts first",
				"C-u", "state pl", "Tab", "edge/site@l", "Tab", "--gho", "Tab", "f", "Tab")
		})
	}
}
