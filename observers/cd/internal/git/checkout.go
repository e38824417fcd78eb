package git

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"github.com/state/state/observers/cd/internal/decode"
)

// A Checkout is the folder of a local clone.
type Checkout string

func (c Checkout) run(ctx context.Context, args ...string) (string, error) {
	return run(ctx, string(c), nil, args...)
}

// Commit returns the commit that a revision names.
func (c Checkout) Commit(ctx context.Context, revision string) (string, error) {
	return c.run(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
}

// IsShallow reports whether the clone lacks older history.
func (c Checkout) IsShallow(ctx context.Context) (bool, error) {
	answer, err := c.run(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true", err
}

// IsAncestor reports whether descendant contains ancestor, and whether the checkout has both commits.
func (c Checkout) IsAncestor(ctx context.Context, ancestor, descendant string) (is, bothPresent bool) {
	if !decode.MayBeCommit(ancestor) || !decode.MayBeCommit(descendant) {
		return false, false
	}
	_, err := c.run(ctx, "merge-base", "--is-ancestor", ancestor, descendant)
	if err == nil {
		return true, true
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	saidNo := exited && exit.ExitCode() == 1
	return false, saidNo
}

// Changed returns a file beneath the paths that a commit changes, or "". Without paths it looks at all.
func (c Checkout) Changed(ctx context.Context, commit string, paths []string) (string, error) {
	args := []string{"--literal-pathspecs", "diff-tree", "-r", "--name-only", commit + "^", commit, "--"}
	files, err := c.run(ctx, append(args, paths...)...)
	first, _, _ := strings.Cut(files, "\n")
	return first, err
}

// Fetch asks the checkout's origin for a commit. It moves no branch, unless the server gives commits only by those.
func (c Checkout) Fetch(ctx context.Context, commit string) error {
	if !decode.MayBeCommit(commit) {
		return nil
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"}
	if _, err := c.run(ctx, append(fetch, "origin", commit)...); err == nil {
		return nil
	}
	_, err := c.run(ctx, fetch...)
	return err
}
