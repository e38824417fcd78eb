package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/state/state/observers/cd/internal/decode"
)

// repoKey is the same for the usual forms of one repository's URL.
func repoKey(url string) string {
	url = strings.TrimSuffix(url, "/")
	return strings.TrimSuffix(url, ".git")
}

// SameRepo reports whether two URLs probably name one repository, also where one is https and the other ssh.
func SameRepo(a, b string) bool { return hostAndPath(a) == hostAndPath(b) }

func hostAndPath(url string) string {
	if _, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		url = rest
	}
	url = url[strings.IndexByte(url, '@')+1:]
	return strings.ToLower(strings.Replace(repoKey(url), ":", "/", 1))
}

// admit allows https and ssh only: a repoURL is written by whoever may edit an Application.
func admit(url string, allowLocal bool) error {
	switch {
	case looksLikeOption(url):
		return errors.New("it looks like an option")
	case isLocal(url) && !allowLocal:
		return errors.New("it is a local path, which takes --git-local")
	case isLocal(url), strings.HasPrefix(url, "https://"), strings.HasPrefix(url, "ssh://"), isSCPStyle(url):
		return nil
	}
	return errors.New("only https and ssh are allowed")
}

func looksLikeOption(url string) bool {
	return strings.HasPrefix(url, "-") ||
		strings.Contains(url, "://-") ||
		strings.Contains(url, "@-") ||
		strings.ContainsAny(url, "\n\r")
}

func isLocal(url string) bool {
	return strings.HasPrefix(url, "/") || strings.HasPrefix(url, "file:///")
}

// isSCPStyle knows git@host:path.
func isSCPStyle(url string) bool {
	host, _, hasColon := strings.Cut(url, ":")
	hasHost := hasColon && host != "" && !strings.Contains(host, "/")
	namesTransport := strings.Contains(url, "://") || strings.Contains(url, "::")
	return hasHost && !namesTransport
}

// file is for the user's own insteadOf; admit has decided about the URL as it was written.
var allowedProtocols = []string{"GIT_ALLOW_PROTOCOL=https:ssh:file"}

// A refTable has what each of a repository's refs points to, by its full name.
type refTable map[string]target

// A target is a commit, and the hash of the ref that leads to it. The two differ for an annotated tag.
type target struct{ commit, object string }

func listRefs(ctx context.Context, url string, allowLocal bool) (refTable, error) {
	if err := admit(url, allowLocal); err != nil {
		return nil, err
	}
	output, err := run(ctx, "/", allowedProtocols, "ls-remote", "--", url)
	if err != nil {
		return nil, err
	}
	refs := refTable{}
	for line := range strings.Lines(output) {
		hash, listedAs, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// An annotated tag is listed twice, and its second line has the commit.
		ref, _ := strings.CutSuffix(listedAs, "^{}")
		refs[ref] = target{commit: hash, object: cmp.Or(refs[ref].object, hash)}
	}
	return refs, nil
}

// resolve goes in CD's order: a range of versions, then a ref, a branch or a tag, and last the first digits of a
// commit. It returns the zero value for a revision that is none of these.
func (r refTable) resolve(revision, tagPrefix string) target {
	revision = cmp.Or(revision, "HEAD")
	var version target
	if _, err := semver.NewVersion(revision); err == nil {
		if tagPrefix != "" {
			version = r["refs/tags/"+tagPrefix+revision]
		}
	} else if versions, err := semver.NewConstraint(revision); err == nil {
		version = r.highestTag(versions, tagPrefix)
	}
	found := cmp.Or(version, r[revision], r["refs/heads/"+revision], r["refs/tags/"+revision])
	if found.commit == "" && decode.MayBeCommit(revision) {
		return target{revision, revision}
	}
	return found
}

func (r refTable) highestTag(versions *semver.Constraints, prefix string) (found target) {
	var highest *semver.Version
	for _, ref := range slices.Sorted(maps.Keys(r)) {
		tag, isTag := strings.CutPrefix(ref, "refs/tags/"+prefix)
		if !isTag {
			continue
		}
		version, err := semver.NewVersion(tag)
		if err != nil || !versions.Check(version) {
			continue
		}
		if highest == nil || version.GreaterThan(highest) {
			highest = version
			found = r[ref]
		}
	}
	return found
}
