// Package checkout asks git about the folder that a manifest is in.
package checkout

import (
	"context"
	"os"
	"os/exec"
	"strings"
)

// A Checkout is a folder as git saw it.
type Checkout struct {
	Commit string // empty where git knows of none
	Dirty  bool   // the folder has changes that aren't committed

	dir   string
	index string // in place of the repository's own
}

// Of looks at a folder. Without git, or outside a repository, its checkout has no commit.
func Of(ctx context.Context, dir string) Checkout {
	c := Checkout{dir: dir}
	status, _ := c.git(ctx, "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--", ".")
	for line := range strings.Lines(status) {
		commit, isHead := strings.CutPrefix(strings.TrimSpace(line), "# branch.oid ")
		if isHead && IsCommit(commit) {
			c.Commit = commit
		}
		c.Dirty = c.Dirty || !strings.HasPrefix(line, "#")
	}
	return c
}

// Contains reports whether a commit is the checkout's, or in its history.
func (c Checkout) Contains(ctx context.Context, commit string) bool {
	if commit == c.Commit {
		return true
	}
	if c.Commit == "" || !IsCommit(commit) {
		return false
	}
	_, err := c.git(ctx, "merge-base", "--is-ancestor", commit, c.Commit)
	return err == nil
}

// HowToGet says what to do about a commit that it doesn't contain.
func (c Checkout) HowToGet(ctx context.Context, commit string) string {
	if c.Commit == "" {
		return "git finds no commit here, so apply from a clone that has it"
	}
	if shallow, _ := c.git(ctx, "rev-parse", "--is-shallow-repository"); strings.TrimSpace(shallow) == "true" {
		return "this clone is shallow, so run `git pull --unshallow`"
	}
	return "run `git pull`, or merge " + Short(commit)
}

func (c Checkout) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir = c.dir
	if c.index != "" {
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+c.index)
	}
	output, err := cmd.Output()
	return string(output), err
}
