package checkout

import (
	"context"
	"path/filepath"
	"strings"
)

// A Trail is the paths that one file has had in its repository. It is zero outside one, and before its first commit.
type Trail struct {
	Top   string   // the repository's folder
	Paths []string // from there, newest first

	added []string // the commit that brought each path; empty for one that isn't committed
}

// TrailOf follows a file back through its renames. A copy has a trail of its own, which it doesn't have in
// `git log --follow`.
func TrailOf(ctx context.Context, file string) Trail {
	answer, err := Checkout{dir: filepath.Dir(file)}.git(ctx, "rev-parse", "--show-toplevel", "--show-prefix", "HEAD")
	lines := strings.Split(answer, "\n")
	if err != nil || len(lines) < 3 {
		return Trail{}
	}
	t := Trail{Top: lines[0]}
	top := Checkout{dir: t.Top}
	path := lines[1] + filepath.Base(file)
	if _, err := top.git(ctx, "cat-file", "-e", "HEAD:"+path); err != nil {
		t.add(path, "")
		path = top.renames(ctx, "diff-index", "HEAD")[path]
	}
	for revision := "HEAD"; path != ""; {
		additions := top.commitsThat(ctx, "A", revision, path)
		if len(additions) == 0 {
			t.add(path, "")
			break
		}
		t.add(path, additions[0])
		revision = additions[0] + "^"
		path = top.renames(ctx, "diff-tree", "-r", revision, additions[0])[path]
	}
	return t
}

func (t *Trail) add(path, commit string) {
	t.Paths = append(t.Paths, path)
	t.added = append(t.added, commit)
}

// Origin is the same wherever the file goes, and is no other file's. It is its first path, and the commit that moved
// an earlier file away from there, if any did.
func (t Trail) Origin(ctx context.Context) string {
	top := Checkout{dir: t.Top}
	first := len(t.Paths) - 1
	path, revision := t.Paths[first], t.added[first]
	if revision == "" {
		revision = "HEAD"
	}
	for _, commit := range top.commitsThat(ctx, "D", revision, path) {
		for _, from := range top.renames(ctx, "diff-tree", "-r", commit+"^", commit) {
			if from == path {
				return path + "\x00" + commit
			}
		}
	}
	return path
}

// PathAt returns the file's path in a commit of its history.
func (t Trail) PathAt(ctx context.Context, commit string) string {
	then := Checkout{dir: t.Top, Commit: commit}
	first := len(t.Paths) - 1
	for i, added := range t.added[:first] {
		if then.Contains(ctx, added) {
			return t.Paths[i]
		}
	}
	return t.Paths[first]
}

// commitsThat lists those that added (A) or deleted (D) a path, newest first.
func (c Checkout) commitsThat(ctx context.Context, status, revision, path string) []string {
	listed, _ := c.git(ctx, "log", "--no-follow", "--no-renames", "--no-show-signature", "--root", "--format=%H",
		"--diff-filter="+status, revision, "--", ":(literal)"+path)
	return strings.Fields(listed)
}

// renames runs one of git's diffs, and returns each old path by its new one.
func (c Checkout) renames(ctx context.Context, diff string, args ...string) map[string]string {
	listed, _ := c.git(ctx, append([]string{diff, "-z", "-M", "--name-status", "--diff-filter=R"}, args...)...)
	renames := map[string]string{}
	for fields := strings.Split(listed, "\x00"); len(fields) >= 3; fields = fields[3:] { // status, old, new
		renames[fields[2]] = fields[1]
	}
	return renames
}
