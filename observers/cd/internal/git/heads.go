package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
)

const reposAtOnce = 8

// Heads finds what the targets of apps point to. It asks each repository once, however many apps share it.
type Heads struct {
	allowLocal bool
	fetched    map[string]bool     // the commits that were tried, with success or not
	refs       map[string]refTable // by repoKey; nil for a repository that didn't answer
}

// NewHeads returns Heads that have asked nothing yet. Only with allowLocal do they ask a local path.
func NewHeads(allowLocal bool) *Heads {
	return &Heads{allowLocal: allowLocal, refs: map[string]refTable{}, fetched: map[string]bool{}}
}

// Refresh asks all the apps' repositories, sets each app's Head, and returns warnings.
func (h *Heads) Refresh(ctx context.Context, apps []*decode.App) []string {
	for key := range reposOf(apps) {
		delete(h.refs, key)
	}
	return h.Resolve(ctx, apps)
}

// Resolve is Refresh, but asks only the repositories that were never asked.
func (h *Heads) Resolve(ctx context.Context, apps []*decode.App) []string {
	urls := reposOf(apps)
	for key := range urls {
		if _, asked := h.refs[key]; asked {
			delete(urls, key)
		}
	}
	warnings := h.ask(ctx, urls)
	for _, app := range apps {
		head, err := h.headOf(app)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		app.Head = head.commit
		app.HeadTags = head.object
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// DifferFrom reports whether CD has compared an app with something else than the heads that we hold.
func (h *Heads) DifferFrom(app *decode.App) bool {
	head, _ := h.headOf(app)
	return head.commit != "" && !Same(app.Compared, head.commit, head.object)
}

// Same reports whether each source's revision is the wanted one, or else its part of alias. A commit may be cut short.
func Same(revisions, wanted, alias string) bool {
	have, want, other := strings.Split(revisions, ","), strings.Split(wanted, ","), strings.Split(alias, ",")
	if len(have) != len(want) {
		return false
	}
	for i, revision := range have {
		isAlias := alias != "" && len(other) == len(want) && revision == other[i]
		if revision != want[i] && !isAlias && !begins(revision, want[i]) && !begins(want[i], revision) {
			return false
		}
	}
	return true
}

func begins(digits, commit string) bool {
	return decode.MayBeCommit(digits) && checkout.IsCommit(commit) && strings.HasPrefix(commit, digits)
}

// reposOf returns the URL, by repoKey, of each repository in which an app follows a branch or a tag.
func reposOf(apps []*decode.App) map[string]string {
	urls := map[string]string{}
	for _, app := range apps {
		for _, source := range app.Sources {
			if source.IsGit() && !checkout.IsCommit(source.Target) {
				urls[repoKey(source.RepoURL)] = source.RepoURL
			}
		}
	}
	return urls
}

func (h *Heads) ask(ctx context.Context, urls map[string]string) (warnings []string) {
	var answering sync.Mutex
	var group errgroup.Group
	group.SetLimit(reposAtOnce)
	for key, url := range urls {
		group.Go(func() error {
			refs, err := listRefs(ctx, url, h.allowLocal)
			answering.Lock()
			defer answering.Unlock()
			h.refs[key] = refs
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("can't ask %s for its head: %v", url, err))
			}
			return nil
		})
	}
	_ = group.Wait()
	return warnings
}

// headOf joins the heads of an app's sources, and is empty unless all are known. A chart has none, so its place holds
// the version that CD compared with.
func (h *Heads) headOf(app *decode.App) (target, error) {
	if !slices.ContainsFunc(app.Sources, decode.Source.IsGit) {
		return target{}, nil
	}
	commits := make([]string, len(app.Sources))
	if compared := strings.Split(app.Compared, ","); len(compared) == len(commits) {
		commits = compared
	}
	objects := slices.Clone(commits)
	for i, source := range app.Sources {
		if !source.IsGit() {
			continue
		}
		head, err := h.headOfSource(source)
		if err != nil {
			return target{}, err
		}
		if !begins(head.commit, commits[i]) { // CD may know the rest of its digits
			commits[i] = head.commit
		}
		objects[i] = head.object
	}
	if slices.Contains(commits, "") {
		return target{}, nil
	}
	return target{strings.Join(commits, ","), strings.Join(objects, ",")}, nil
}

// headOfSource is empty if the repository didn't answer.
func (h *Heads) headOfSource(source decode.Source) (target, error) {
	if checkout.IsCommit(source.Target) {
		return target{source.Target, source.Target}, nil
	}
	refs := h.refs[repoKey(source.RepoURL)]
	if refs == nil {
		return target{}, nil
	}
	head := refs.resolve(source.Target, source.TagPrefix)
	if head.commit == "" {
		return head, fmt.Errorf("%s has no branch or tag %s", source.RepoURL, source.Target)
	}
	return head, nil
}
