package cd

import (
	"context"
	"slices"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/git"
	"github.com/state/state/observers/cd/internal/history"
)

// An ancestrySearch looks for a commit among the ancestors of others.
type ancestrySearch struct {
	checkout git.Checkout
	shallow  bool
	commit   string
}

func (s *ancestrySearch) isWithin(ctx context.Context, commits []string) bool {
	return slices.ContainsFunc(commits, func(other string) bool {
		contains, _ := s.checkout.IsAncestor(ctx, s.commit, other)
		return contains
	})
}

// A sourceFinding is what the checkout says of one source.
type sourceFinding struct {
	history.LiveSource
	within       string        // its commit that contains the one we look for
	isCheckout   bool          // the checkout has one of its commits, so it is of this repository
	inconclusive *landedAnswer // why not finding the commit there proves nothing
}

func (s *ancestrySearch) isLive(ctx context.Context, live history.Live) landedAnswer {
	var findings []sourceFinding
	for _, source := range live.Sources {
		findings = append(findings, s.findIn(ctx, source))
	}
	// Once one source is known to be this repository, another's commits are not expected here.
	known := findings[max(0, slices.IndexFunc(findings, func(f sourceFinding) bool { return f.isCheckout }))]
	findings = slices.DeleteFunc(findings, func(f sourceFinding) bool {
		return !f.isCheckout && !git.SameRepo(f.RepoURL, known.RepoURL)
	})
	holder := slices.IndexFunc(findings, func(f sourceFinding) bool { return f.within != "" })
	for _, f := range findings {
		switch {
		case f.within != "":
		case holder >= 0:
			if answer, matters := s.mattersTo(ctx, f); matters {
				return answer
			}
		case f.inconclusive != nil:
			return *f.inconclusive
		}
	}
	switch {
	case holder < 0:
		return notLanded("%s is live, which doesn't contain it", checkout.Short(*live.Revision))
	case findings[holder].within == s.commit:
		return yes("live")
	}
	return yes("live within " + checkout.Short(findings[holder].within))
}

// mattersTo is for a source that lacks the commit, where another of the same repository has it.
func (s *ancestrySearch) mattersTo(ctx context.Context, source sourceFinding) (answer landedAnswer, matters bool) {
	file, err := s.checkout.Changed(ctx, s.commit, source.Reads)
	switch {
	case err != nil:
		return unsure("its sources disagree, and the checkout can't say what the commit changes: %v", err), true
	case file == "":
		return landedAnswer{}, false
	case source.inconclusive != nil:
		return *source.inconclusive, true
	}
	lagging := checkout.Short(source.Commits[len(source.Commits)-1])
	return notLanded("it changes %s, whose source runs %s, which doesn't contain it", file, lagging), true
}

func (s *ancestrySearch) findIn(ctx context.Context, source history.LiveSource) sourceFinding {
	found := sourceFinding{LiveSource: source}
	for i, live := range source.Commits {
		contains, present := s.checkout.IsAncestor(ctx, s.commit, live)
		found.isCheckout = found.isCheckout || present
		short := checkout.Short(live)
		isHydrated := i > 0 && i == len(source.Commits)-1
		switch {
		case contains:
			found.within = live
			return found
		case isHydrated:
			// Its branch needn't be in the checkout, since we know its dry commit.
		case !present && s.shallow:
			const hint = "run git fetch --unshallow"
			found.inconclusive = new(unsure("the checkout is shallow, and lacks the live %s; %s", short, hint))
			found.inconclusive.lacks = live
		case !present:
			found.inconclusive = new(unsure("the checkout lacks the live commit %s; run git fetch", short))
			found.inconclusive.lacks = live
		case s.shallow && !s.isLaterThan(ctx, live):
			found.inconclusive = new(unsure("the checkout is shallow; run git fetch --unshallow"))
		}
	}
	return found
}

func (s *ancestrySearch) isLaterThan(ctx context.Context, live string) bool {
	isLater, _ := s.checkout.IsAncestor(ctx, live, s.commit)
	return isLater
}
