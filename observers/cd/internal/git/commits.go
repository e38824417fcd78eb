package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/redact"
)

// The store is the cache of commits. They are fetched without their files' content into a folder that is then
// thrown away.
const (
	shortDepth     = 30 // enough for what is new since the last poll, as a rule
	fullDepth      = 2000
	maxFetchBytes  = 128 << 20 // a server may send the files all the same
	fetchTimeout   = time.Minute
	longestSubject = 200
	maxPaths       = 1000
)

// A Commit is what is kept of one.
type Commit struct {
	RepoURL, Revision       string
	Parents                 []string
	CommittedAt, AuthoredAt string
	Author, Subject         string
	Paths                   []string // that it changes, or for very many their folders; nil if that isn't known
}

// Lacks returns those among some commits that the store doesn't have.
type Lacks func(revisions []string) []string

// A fetch is the commits to ask of one repository. Those that it has no ref for go apart, since it may refuse them.
type fetch struct {
	url    string
	pinned bool

	withoutPaths bool
}

var errTooLarge = errors.New("it sends more than 128 MiB")

// Commits returns the new commits that lead up to the apps' heads, and warnings. Heads must have been resolved.
func (h *Heads) Commits(ctx context.Context, apps []*decode.App, lacks Lacks) (commits []Commit, warnings []string) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var answering sync.Mutex
	var group errgroup.Group
	group.SetLimit(reposAtOnce)
	for f, tips := range h.tipsToFetch(apps, lacks) {
		group.Go(func() error {
			fetched, err := f.run(ctx, tips, lacks)
			if errors.Is(err, errTooLarge) {
				f.withoutPaths = true
				fetched, err = f.run(ctx, tips, lacks)
			}
			answering.Lock()
			defer answering.Unlock()
			commits = append(commits, fetched...)
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("can't fetch the commits of %s: %v", f.url, err))
			}
			return nil
		})
	}
	_ = group.Wait()
	slices.Sort(warnings)
	return commits, slices.Compact(warnings)
}

func (h *Heads) tipsToFetch(apps []*decode.App, lacks Lacks) map[fetch][]string {
	wanted := map[string]fetch{}
	for _, app := range apps {
		h.addTips(wanted, app)
	}
	maps.DeleteFunc(wanted, func(tip string, f fetch) bool {
		refs, wasAsked := h.refs[repoKey(f.url)]
		isSilent := wasAsked && refs == nil
		return h.fetched[tip] || !checkout.IsCommit(tip) || isSilent || admit(f.url, h.allowLocal) != nil
	})
	fetches := map[fetch][]string{}
	if len(wanted) == 0 {
		return fetches
	}
	for _, tip := range lacks(slices.Sorted(maps.Keys(wanted))) {
		fetches[wanted[tip]] = append(fetches[wanted[tip]], tip)
	}
	for tip := range wanted {
		h.fetched[tip] = true
	}
	return fetches
}

func (h *Heads) addTips(wanted map[string]fetch, app *decode.App) {
	heads := strings.Split(app.Head, ",")
	for i, source := range app.Sources {
		if !source.IsGit() || len(heads) != len(app.Sources) {
			continue
		}
		wanted[heads[i]] = fetch{url: source.RepoURL, pinned: decode.MayBeCommit(source.Target)}
		for _, pair := range app.Hydrations {
			wanted[pair.Dry] = fetch{url: source.RepoURL, pinned: true}
		}
	}
}

// run goes deep only if what is near the tips doesn't join what the store has.
func (f fetch) run(ctx context.Context, tips []string, lacks Lacks) ([]Commit, error) {
	dir, err := os.MkdirTemp("", "state-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := withinSize(ctx, dir)
	defer stop()
	if _, err := run(ctx, dir, nil, "init", "--quiet", "--bare", "--template=", objectFormat(tips[0])); err != nil {
		return nil, err
	}
	cut, err := f.deepen(ctx, dir, tips, shortDepth)
	if err == nil && len(lacks(cut)) > 0 {
		cut, err = f.deepen(ctx, dir, tips, fullDepth)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	const format = "--format=%H%x00%P%x00%ct%x00%at%x00%an%x00%s"
	args := append([]string{"log", "--no-show-signature", "--no-mailmap", format}, tips...)
	log, err := run(ctx, dir, nil, args...)
	commits := f.readLog(log, cut)
	if err == nil && !f.withoutPaths {
		addPaths(ctx, dir, tips, commits)
	}
	return commits, err
}

// addPaths leaves them unknown if git can't tell. A merge has all that it brought to its branch.
func addPaths(ctx context.Context, dir string, tips []string, commits []Commit) {
	args := []string{
		"log", "--no-show-signature", "--format=%x01%H", "-z", "--name-only", "--no-renames", "--root",
		"--diff-merges=first-parent",
	}
	log, _ := run(ctx, dir, nil, append(args, tips...)...)
	changed := map[string][]string{}
	for entry := range strings.SplitSeq(log, "\x01") {
		revision, files, _ := strings.Cut(entry, "\x00")
		paths := strings.FieldsFunc(strings.TrimPrefix(files, "\n"), func(r rune) bool { return r == 0 })
		changed[revision] = fewPaths(append([]string{}, paths...))
	}
	for i := range commits {
		commits[i].Paths = changed[commits[i].Revision]
	}
}

func fewPaths(files []string) []string {
	if len(files) <= maxPaths {
		return files
	}
	for i, file := range files {
		files[i] = path.Dir(file)
	}
	slices.Sort(files)
	if folders := slices.Compact(files); len(folders) <= maxPaths {
		return folders
	}
	return nil
}

func objectFormat(commit string) string {
	if len(commit) == 64 {
		return "--object-format=sha256"
	}
	return "--object-format=sha1"
}

// deepen returns the commits at which the history is now cut off.
func (f fetch) deepen(ctx context.Context, dir string, tips []string, depth int) (cut []string, err error) {
	filter := "--filter=blob:none"
	if f.withoutPaths {
		filter = "--filter=tree:0"
	}
	args := []string{
		"-c", "remote.origin.url=" + f.url, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", filter, fmt.Sprint("--depth=", depth),
		"origin",
	}
	if _, err := run(ctx, dir, allowedProtocols, append(args, tips...)...); err != nil {
		return nil, err
	}
	shallow, _ := os.ReadFile(filepath.Join(dir, "shallow")) // it is missing where the history is whole
	return strings.Fields(string(shallow)), nil
}

// readLog leaves out the commits at the cut, which seem to have no parents.
func (f fetch) readLog(log string, cut []string) []Commit {
	var commits []Commit
	for line := range strings.Lines(log) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		if len(fields) != 6 || !checkout.IsCommit(fields[0]) || slices.Contains(cut, fields[0]) {
			continue
		}
		commits = append(commits, Commit{
			RepoURL:     f.url,
			Revision:    fields[0],
			Parents:     strings.Fields(fields[1]),
			CommittedAt: timeOf(fields[2]),
			AuthoredAt:  timeOf(fields[3]),
			Author:      bounded(fields[4]),
			Subject:     bounded(redact.Text(fields[5])),
		})
	}
	return commits
}

func timeOf(seconds string) string {
	unix, _ := strconv.ParseInt(seconds, 10, 64)
	return time.Unix(unix, 0).UTC().Format(time.RFC3339)
}

func bounded(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), longestSubject)], "")
}

// withinSize returns a context that ends when the folder has grown too large.
func withinSize(ctx context.Context, dir string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ctx.Err() == nil {
			if sizeOf(dir) > maxFetchBytes {
				cancel(errTooLarge)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return ctx, func() { cancel(nil) }
}

func sizeOf(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil { // git may have just removed it
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
