package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/selector"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd"
	"github.com/state/state/observers/poll"
)

// The pause between two polls grows from the first of these to the second.
const (
	firstLandedPause = 250 * time.Millisecond
	maxLandedPause   = 10 * time.Second
)

// LandedOptions say which commit to look for, and where.
type LandedOptions struct {
	Revision string
	Apps     []string // as name or namespace/name, or globs of those
	Selector string   // of their labels
	Repo     string   // a checkout, in which an ancestor of the live commit has landed too
	Clusters ClusterChoice

	Wait   time.Duration                                 // keep looking for this long
	OnWait func(sofar *LandedResult, left time.Duration) // if set, is called before each pause
}

// A LandedResult says whether a commit is live and Healthy in every app.
type LandedResult struct {
	Revision     string       `json:"revision"`
	Landed       *bool        `json:"landed"` // nil if that can't be told
	Applications []cd.Landing `json:"applications"`
	Warnings     []string     `json:"warnings"`

	Seen *poll.Observation `json:"-"` // the last poll
}

// ExitStatus has a commit that hasn't landed as found.
func (r *LandedResult) ExitStatus() ExitStatus {
	return ExitStatus{Unseen: r.Landed == nil, Found: !r.hasLanded()}
}

func (r *LandedResult) hasLanded() bool { return r.Landed != nil && *r.Landed }

func (r *LandedResult) hasFailedForGood() bool {
	return slices.ContainsFunc(r.Applications, func(l cd.Landing) bool { return l.FailedForGood })
}

func (o LandedOptions) check() error {
	if o.Wait > 0 && o.Clusters.From == "-" {
		return refusal.Invalid.Errorf("stdin can be read only once, so --from - doesn't go with --wait")
	}
	if len(o.Apps) == 0 && strings.TrimSpace(o.Selector) == "" {
		return refusal.Invalid.Errorf("name the applications, or select them with -l")
	}
	if _, err := selector.Parse(o.Selector); err != nil {
		return refusal.Invalid.Wrap(err)
	}
	return nil
}

// Landed looks until the commit has landed, its sync has failed for good, or the wait is over.
func (s *Service) Landed(ctx context.Context, options LandedOptions) (*LandedResult, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	commit, err := cd.ResolveRevision(ctx, options.Revision, options.Repo)
	if err != nil {
		return nil, err
	}
	if err := s.open(ctx, openOptions{manifestOptional: true}); err != nil {
		return nil, err
	}
	clusters, err := s.clusters(ctx, options.Clusters)
	if err != nil {
		return nil, err
	}

	return s.waitForCommit(ctx, commit, clusters, options)
}

func (s *Service) waitForCommit(
	ctx context.Context, commit string, clusters []cd.Cluster, options LandedOptions,
) (*LandedResult, error) {
	deadline := time.Now().Add(options.Wait)
	for pause := firstLandedPause; ; pause = min(pause*3/2, maxLandedPause) {
		result, err := s.lookForCommit(ctx, commit, clusters, options)
		if err != nil {
			return nil, err
		}
		left := time.Until(deadline)
		if result.hasLanded() || result.hasFailedForGood() || options.Wait <= 0 {
			return result, nil
		}
		if left <= 0 {
			result.Warnings = append(result.Warnings, "gave up after waiting for "+options.Wait.String())
			return result, nil
		}
		if options.OnWait != nil {
			options.OnWait(result, left)
		}
		select {
		case <-ctx.Done():
			return nil, errInterrupted
		case <-time.After(min(pause, left)):
		}
	}
}

// lookForCommit answers only from clusters that it has just seen.
func (s *Service) lookForCommit(
	ctx context.Context, commit string, clusters []cd.Cluster, options LandedOptions,
) (*LandedResult, error) {
	seen, err := poll.Now(ctx, s.store, observers.Request{}, poll.Clusters(clusters))
	if err != nil {
		return nil, err
	}
	s.notify(ctx, notify.InPassing)
	result := &LandedResult{Revision: commit, Applications: []cd.Landing{}, Warnings: []string{}, Seen: seen}
	if slices.ContainsFunc(seen.Clusters, func(c *cd.Report) bool { return c.Outcome == ledger.OutcomeUnknown }) {
		return result, nil
	}
	for _, cluster := range seen.Clusters {
		if cluster.Outcome == ledger.OutcomeAbsent {
			s.warn("cluster " + cluster.Cluster + ": " + *cluster.Detail)
		}
	}
	apps := cd.AppChoice{Names: options.Apps, Selector: options.Selector}
	result.Applications, err = cd.Landed(ctx, s.store, commit, options.Repo, seen.Clusters, apps)
	result.distrustStale()
	result.Landed = landedInAll(result.Applications)
	return result, err
}

// distrustStale takes back each answer that rests on a stopped controller.
func (r *LandedResult) distrustStale() {
	for _, cluster := range r.Seen.Clusters {
		for i, landing := range r.Applications {
			if cluster.StaleSince != nil && landing.Cluster == cluster.Cluster {
				r.Applications[i].Landed = nil
				r.Applications[i].Detail = "can't tell: no app has been reconciled since " + *cluster.StaleSince +
					", so the cluster is stale"
			}
		}
	}
}

// landedInAll is nil if it can't be told of any one.
func landedInAll(landings []cd.Landing) *bool {
	inAll := true
	for _, landing := range landings {
		if landing.Landed == nil {
			return nil
		}
		inAll = inAll && *landing.Landed
	}
	return &inAll
}
