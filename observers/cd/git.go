package cd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"github.com/state/state/internal/ledger"
)

const gitTimeout = 30 * time.Second

// A headResolver asks each repository once for its refs, however many apps share it.
type headResolver struct {
	allowLocal bool
	refs       map[string]map[string]string // by repository; nil for one that didn't answer
}

func repoKey(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git") }

// resolve sets each app's head, and returns warnings. Unless again is set, it asks only new repositories.
func (h *headResolver) resolve(ctx context.Context, apps []*app, again bool) (warnings []string) {
	if h.refs == nil {
		h.refs = map[string]map[string]string{}
	}
	urls := map[string]string{}
	for _, a := range apps {
		for _, s := range a.Sources {
			if _, asked := h.refs[repoKey(s.RepoURL)]; s.isGit() && !ledger.IsCommit(s.Target) && (again || !asked) {
				urls[repoKey(s.RepoURL)] = s.RepoURL
			}
		}
	}
	var answering sync.Mutex
	var group errgroup.Group
	group.SetLimit(8)
	for key, url := range urls {
		group.Go(func() error {
			refs, err := h.lsRemote(ctx, url)
			answering.Lock()
			defer answering.Unlock()
			if h.refs[key] = refs; err != nil {
				warnings = append(warnings, fmt.Sprintf("can't ask %s for its head: %v", url, err))
			}
			return nil
		})
	}
	_ = group.Wait()
	for _, a := range apps {
		var warning string
		if a.head, warning = h.headOf(a); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// lacks reports whether CD has compared an app with something else than the heads that we hold.
func (h *headResolver) lacks(a *app) bool {
	head, _ := h.headOf(a)
	return head != "" && head != a.Compared
}

// headOf joins the sources' heads. A chart has none, so its place holds the version that CD compared with.
func (h *headResolver) headOf(a *app) (head, warning string) {
	heads, compared := make([]string, len(a.Sources)), strings.Split(a.Compared, ",")
	for i, s := range a.Sources {
		refs := h.refs[repoKey(s.RepoURL)]
		switch {
		case !s.isGit() && len(compared) == len(heads):
			heads[i] = compared[i]
		case !s.isGit():
		case ledger.IsCommit(s.Target):
			heads[i] = s.Target
		case refs != nil:
			if heads[i] = resolveTarget(refs, s.Target); heads[i] == "" {
				return "", fmt.Sprintf("%s has no branch or tag %s", s.RepoURL, s.Target)
			}
		}
	}
	if slices.Contains(heads, "") || !slices.ContainsFunc(a.Sources, source.isGit) {
		return "", ""
	}
	return strings.Join(heads, ","), ""
}

func resolveTarget(refs map[string]string, target string) string {
	target = cmp.Or(target, "HEAD")
	if commit := cmp.Or(refs[target], refs["refs/heads/"+target], refs["refs/tags/"+target]); commit != "" {
		return commit
	}
	constraint, err := semver.NewConstraint(target)
	if err != nil {
		return ""
	}
	var best *semver.Version
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
			if version, err := semver.NewVersion(tag); err == nil && constraint.Check(version) && (best == nil || version.GreaterThan(best)) {
				best = version
			}
		}
	}
	if best == nil {
		return ""
	}
	return refs["refs/tags/"+best.Original()]
}

// admit allows https and ssh only: a repoURL is written by whoever may edit an Application.
func (h *headResolver) admit(url string) error {
	host, _, hasColon := strings.Cut(url, ":")
	switch {
	case strings.HasPrefix(url, "-"), strings.Contains(url, "://-"), strings.Contains(url, "@-"), strings.ContainsAny(url, "\n\r"):
		return errors.New("it looks like an option")
	case strings.HasPrefix(url, "https://"), strings.HasPrefix(url, "ssh://"):
		return nil
	case strings.HasPrefix(url, "/"), strings.HasPrefix(url, "file:///"):
		if h.allowLocal {
			return nil
		}
		return errors.New("it is a local path, which takes --git-local")
	case hasColon && host != "" && !strings.Contains(host, "/") && !strings.Contains(url, "://") && !strings.Contains(url, "::"):
		return nil // git@host:path
	}
	return errors.New("only https and ssh are allowed")
}

func (h *headResolver) lsRemote(ctx context.Context, url string) (map[string]string, error) {
	if err := h.admit(url); err != nil {
		return nil, err
	}
	// file is for the user's own insteadOf; admit has decided about the URL as it was written.
	output, err := git(ctx, "/", []string{"GIT_ALLOW_PROTOCOL=https:ssh:file"}, "ls-remote", "--", url)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(output) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if tag, peeled := strings.CutSuffix(ref, "^{}"); peeled || refs[ref] == "" {
			refs[tag] = commit
		}
	}
	return refs, nil
}

// git runs without a terminal, so that nothing it starts can prompt.
func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.WaitDelay, cmd.SysProcAttr = time.Second, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = slices.Concat(os.Environ(), env, []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"})
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if line, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); err != nil && line != "" {
		err = fmt.Errorf("%s (%w)", redactText(line), err)
	}
	return strings.TrimSpace(string(output)), err
}
