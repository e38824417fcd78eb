package cd

import (
	"context"
	"fmt"
	"strings"

	"github.com/state/state/observers/cd/internal/git"
)

// A Landing says whether a commit is live and Healthy in one app.
type Landing struct {
	Cluster      string  `json:"cluster"`
	Namespace    string  `json:"namespace"`
	Name         string  `json:"name"`
	Landed       *bool   `json:"landed"` // nil if unknown
	LiveRevision *string `json:"live_revision"`
	Health       *string `json:"health"`
	Detail       string  `json:"detail"`

	// FailedForGood says that the commit's sync has failed, and CD won't try again by itself.
	FailedForGood bool `json:"failed_for_good"`

	Lacks string `json:"-"` // the live commit, if only the checkout's lack of that keeps the answer unknown
}

// ResolveRevision returns the commit that a revision names in a checkout. Without one it must be a commit's digits
// already.
func ResolveRevision(ctx context.Context, revision, repo string) (string, error) {
	if repo == "" {
		return commitDigits(revision)
	}
	commit, err := git.Checkout(repo).Commit(ctx, revision)
	if err != nil {
		return "", fmt.Errorf("%s is not a commit of the checkout %s: %w", revision, repo, err)
	}
	return commit, nil
}

func commitDigits(revision string) (string, error) {
	digits := strings.ToLower(revision)
	isHex := strings.Trim(digits, "0123456789abcdef") == ""
	if len(digits) < 4 || !isHex {
		const hint = "give at least its first four digits, or --repo DIR to resolve a name"
		return "", fmt.Errorf("%q is not a commit: %s", revision, hint)
	}
	return digits, nil
}

// An AppChoice selects the apps that have one of the names, and whose labels meet the selector. Either may be empty.
type AppChoice struct {
	Names    []string // each a name or namespace/name, or a glob of one
	Selector string
}

// Fetch brings a commit into a checkout.
func Fetch(ctx context.Context, repo, commit string) error {
	return git.Checkout(repo).Fetch(ctx, commit)
}

// Landed says whether a commit has landed in each app. With a checkout in repo, an ancestor of the live commit has
// landed too.
func Landed(ctx context.Context, apps []Running, commit, repo string) ([]Landing, error) {
	landings := make([]Landing, len(apps))
	for i, app := range apps {
		answer, err := app.hasLanded(ctx, commit, repo)
		if err != nil {
			return nil, err
		}
		landings[i] = Landing{
			Cluster:      app.Cluster,
			Namespace:    app.Namespace,
			Name:         app.Name,
			Landed:       answer.landed,
			LiveRevision: app.Live.Revision,
			Health:       app.Live.Health,
			Detail:       answer.detail,

			FailedForGood: answer.isFinal,
			Lacks:         answer.lacks,
		}
	}
	return landings, nil
}
