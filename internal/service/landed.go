package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/state/state/db"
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

// A Look finds what the apps of the options run now, and what else was seen. The apps are nil if a cluster wasn't.
type Look func(context.Context) ([]cd.Running, *poll.Observation, error)

// Landed observes the clusters until the commit has landed, its sync has failed for good, or the wait is over.
func (s *Service) Landed(ctx context.Context, options LandedOptions) (*LandedResult, error) {
	clusters := sync.OnceValues(func() ([]cd.Cluster, error) {
		if err := s.open(ctx, openOptions{manifestOptional: true, observes: true}); err != nil {
			return nil, err
		}
		return s.clusters(ctx, options.Clusters)
	})
	return AwaitLanding(ctx, options, func(ctx context.Context) ([]cd.Running, *poll.Observation, error) {
		chosen, err := clusters()
		if err != nil {
			return nil, nil, err
		}
		return s.lookAtClusters(ctx, chosen, options.apps())
	})
}

func (o LandedOptions) apps() cd.AppChoice { return cd.AppChoice{Names: o.Apps, Selector: o.Selector} }

// Running reads what some apps run from the store, for a server that keeps that fresh.
func (s *Service) Running(ctx context.Context, options LandedOptions) ([]cd.Running, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	seen, err := readStored(ctx, s, func(tx *db.Tx) []*cd.Report { return cd.StoredReports(tx, options.Clusters.Name) })
	if err != nil {
		return nil, err
	}
	if len(seen) == 0 {
		return nil, refusal.NotFound.Errorf("the server watches no application in %s",
			cmp.Or(options.Clusters.Name, "any cluster"))
	}
	return cd.ReadRunning(ctx, s.store, seen, options.apps())
}

// AwaitLanding is Landed, with any way to look.
func AwaitLanding(ctx context.Context, options LandedOptions, look Look) (*LandedResult, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	commit, err := cd.ResolveRevision(ctx, options.Revision, options.Repo)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(options.Wait)
	for pause := firstLandedPause; ; pause = min(pause*3/2, maxLandedPause) {
		result, err := lookForCommit(ctx, commit, options, look)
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

// lookForCommit fetches for one who waits, since a later commit may well go live meanwhile.
func lookForCommit(ctx context.Context, commit string, options LandedOptions, look Look) (*LandedResult, error) {
	apps, seen, err := look(ctx)
	result := &LandedResult{Revision: commit, Applications: []cd.Landing{}, Warnings: []string{}, Seen: seen}
	if err != nil || apps == nil {
		return result, err
	}
	result.Applications, err = cd.Landed(ctx, apps, commit, options.Repo)
	if err == nil && options.Wait > 0 && result.fetchLacking(ctx, options.Repo) {
		result.Applications, err = cd.Landed(ctx, apps, commit, options.Repo)
	}
	result.Landed = landedInAll(result.Applications)
	return result, err
}

func (r *LandedResult) fetchLacking(ctx context.Context, repo string) (hasFetched bool) {
	tried := map[string]bool{"": true}
	for _, landing := range r.Applications {
		if tried[landing.Lacks] {
			continue
		}
		tried[landing.Lacks] = true
		if err := cd.Fetch(ctx, repo, landing.Lacks); err != nil {
			r.Warnings = append(r.Warnings, "can't fetch the live commit: "+err.Error())
		}
	}
	return len(tried) > 1
}

// lookAtClusters answers only from those that it has just seen.
func (s *Service) lookAtClusters(
	ctx context.Context, clusters []cd.Cluster, apps cd.AppChoice,
) ([]cd.Running, *poll.Observation, error) {
	seen, err := poll.Now(ctx, s.store, observers.Request{}, poll.Clusters(clusters))
	if err != nil {
		return nil, nil, err
	}
	s.notify(ctx, notify.InPassing)
	if slices.ContainsFunc(seen.Clusters, func(c *cd.Report) bool { return c.Outcome == ledger.OutcomeUnknown }) {
		return nil, seen, nil
	}
	for _, cluster := range seen.Clusters {
		if cluster.Outcome == ledger.OutcomeAbsent {
			s.warn("cluster " + cluster.Cluster + ": " + *cluster.Detail)
		}
	}
	running, err := cd.ReadRunning(ctx, s.store, seen.Clusters, apps)
	return running, seen, err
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
