package checkout

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrShallow is the error for a question that only a repository's whole history can answer.
var ErrShallow = errors.New("this clone is shallow")

// Root returns the first commit of the repository that a folder is in. It is empty outside a repository, and before
// its first commit.
func Root(ctx context.Context, dir string) (commit string, err error) {
	c := Checkout{dir: dir}
	shallow, err := c.git(ctx, "rev-parse", "--is-shallow-repository")
	switch {
	case err != nil:
		return "", ctx.Err()
	case strings.TrimSpace(shallow) == "true":
		return "", ErrShallow
	}
	roots, _ := c.git(ctx, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
	if commit = strings.TrimSpace(roots); !IsCommit(commit) {
		return "", ctx.Err()
	}
	return commit, nil
}

// PathOf returns the path in the repository of a file of the folder. It is empty outside a repository.
func (c Checkout) PathOf(ctx context.Context, name string) string {
	if c.Commit == "" {
		return ""
	}
	prefix, _ := c.git(ctx, "rev-parse", "--show-prefix")
	return strings.TrimSuffix(prefix, "\n") + name
}

// Since returns the commits that have changed a trail's folders after one that the checkout contains, newest first,
// and then that one. Of too many it keeps the newest and the oldest.
func (t Trail) Since(ctx context.Context, commit string, limit int) []string {
	commits := append(t.log(ctx, commit+"..HEAD"), commit)
	if len(commits) > limit {
		commits = slices.Delete(commits, limit/2, len(commits)-limit/2)
	}
	return commits
}

// Having returns commits that may have a word in a trail's folders: the newest, and then the parents of those that
// last added or removed it. Each kind gets half of the limit.
func (t Trail) Having(ctx context.Context, word string, limit int) []string {
	half := "--max-count=" + strconv.Itoa(limit/2)
	commits := t.log(ctx, half)
	return append(commits, t.log(ctx, half, "--format=%P", "-S"+word)...)
}

// log lists commits that have changed the folders that the file has been in.
func (t Trail) log(ctx context.Context, options ...string) []string {
	if len(t.Paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"log", "--no-follow", "--no-show-signature", "--format=%H"}, options, []string{"--"})
	for _, path := range t.Paths {
		args = append(args, ":(literal)"+filepath.Dir(path))
	}
	listed, _ := Checkout{dir: t.Top}.git(ctx, args...)
	return strings.Fields(listed)
}

// Extract writes a commit's files to the folder tree in an empty folder, and returns that.
func (c Checkout) Extract(ctx context.Context, commit, into string) (tree string, err error) {
	top, err := c.git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	tree = filepath.Join(into, "tree")
	whole := Checkout{dir: strings.TrimSuffix(top, "\n"), index: filepath.Join(into, "index")}
	if _, err := whole.git(ctx, "read-tree", commit); err != nil {
		return "", err
	}
	_, err = whole.git(ctx, "checkout-index", "--all", "--prefix="+tree+"/")
	return tree, err
}
