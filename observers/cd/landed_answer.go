package cd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/git"
	"github.com/state/state/observers/cd/internal/history"
)

// A landedAnswer says whether a commit has landed in one app, and why.
type landedAnswer struct {
	landed  *bool // nil if unknown
	detail  string
	isFinal bool   // waiting won't help
	lacks   string // the live commit, if the answer is unknown since the checkout lacks that
}

func yes(how string) landedAnswer { return landedAnswer{landed: new(true), detail: how} }

func notLanded(format string, args ...any) landedAnswer {
	return landedAnswer{landed: new(false), detail: fmt.Sprintf(format, args...)}
}

func unsure(format string, args ...any) landedAnswer {
	return landedAnswer{detail: "can't tell: " + fmt.Sprintf(format, args...)}
}

func (a landedAnswer) isYes() bool { return a.landed != nil && *a.landed }

// A commitSearch looks for one commit, by its digits alone or with a checkout.
type commitSearch interface {
	// isLive answers yes, with how it is, whatever the app's syncs and health.
	isLive(context.Context, history.Live) landedAnswer

	// isWithin reports whether one of the commits is known to be it, or to contain it.
	isWithin(ctx context.Context, commits []string) bool
}

// hasLanded holds only where the commit is live, its sync has ended well, and the app is Healthy.
func (app Running) hasLanded(ctx context.Context, commit, repo string) (landedAnswer, error) {
	live := app.Live
	switch {
	case app.Unseen != "":
		return unsure("%s", app.Unseen), nil
	case live.StatusObstacle == ledger.Deleting:
		return notLanded("the app is being deleted"), nil
	}
	search, err := newCommitSearch(ctx, commit, repo)
	if err != nil {
		return landedAnswer{}, err
	}
	syncHasIt := live.LastSync.Phase != "" && search.isWithin(ctx, live.LastSync.Commits)
	answer := answerWithoutCommits(live)
	if len(live.Sources) > 0 {
		answer = search.isLive(ctx, live)
	}
	if answer.landed == nil && strings.HasPrefix(live.Error, decode.HydrationError+": "+commit) {
		answer = notLanded("it couldn't be hydrated")
	}
	if !answer.isYes() {
		return withObstacle(answer, live, syncHasIt), nil
	}

	how := answer.detail
	// A pinned source's commit comes again with each sync of the others.
	isCarried := digitSearch(commit).isWithin(ctx, live.Settled) && !slices.Equal(live.Settled, live.LastSync.Commits)
	isEarlier := !digitSearch(commit).isWithin(ctx, live.LastSync.Commits) && search.isWithin(ctx, live.Settled)
	obstacle := live.SyncObstacle
	if isCarried || isEarlier {
		obstacle = ""
	}
	switch {
	case obstacle == ledger.Unfinished:
		answer = notLanded("%s, but %s", how, syncInWords(live.LastSync))
		answer.isFinal = syncHasIt && hasFailedForGood(live)
		return answer, nil
	case obstacle == ledger.Unproven:
		return unsure("%s, but no full sync of it has been seen to end well", how), nil
	case live.Mixed && !syncHasIt:
		other := checkout.Short(live.LastSync.Revision)
		return notLanded("%s, but a sync to %s has replaced a part of it", how, other), nil
	}
	return answerByHealth(live, how), nil
}

func newCommitSearch(ctx context.Context, commit, repo string) (commitSearch, error) {
	if repo == "" {
		return digitSearch(commit), nil
	}
	checkout := git.Checkout(repo)
	shallow, err := checkout.IsShallow(ctx)
	return &ancestrySearch{checkout: checkout, shallow: shallow, commit: commit}, err
}

// answerByHealth is for a commit that is live, in the way that how says.
func answerByHealth(live history.Live, how string) landedAnswer {
	switch {
	case live.Health == nil:
		return notLanded("%s, but the app is of unknown health", how)
	case live.StatusObstacle == ledger.Unhealthy:
		return notLanded("%s, but the app is %s", how, strings.TrimSuffix(*live.Health+": "+live.HealthMessage, ": "))
	case live.StatusObstacle == ledger.Unassessed:
		return notLanded("%s, but CD has yet to assess its health", how)
	case live.StatusObstacle == ledger.OutOfSync:
		return notLanded("%s, but some of the app's resources are out of sync with it", how)
	}
	return yes(how + " and Healthy")
}

// answerWithoutCommits is for an app that runs no commit at all.
func answerWithoutCommits(live history.Live) landedAnswer {
	switch {
	case live.Revision != nil:
		return unsure("%s is live, which is no commit of a git source", checkout.Short(*live.Revision))
	case live.LastSync.Phase == decode.Succeeded && live.LastSync.Revision == "":
		return notLanded("no commit is live, since its last sync was of local manifests")
	}
	return notLanded("nothing is live")
}

// withObstacle adds, in CD's own words, what keeps a commit from going live.
func withObstacle(answer landedAnswer, live history.Live, syncHasIt bool) landedAnswer {
	sync := live.LastSync
	isUnderWay := sync.Phase == decode.Running || sync.Phase == decode.Terminating
	awaitsSync := live.Sync == decode.OutOfSync && !live.Requested
	isStuck := awaitsSync && live.Revision != nil && live.Compared != *live.Revision
	var obstacle string
	switch {
	case isUnderWay, syncHasIt && sync.Phase != decode.Succeeded:
		obstacle = syncInWords(sync)
		answer.isFinal = syncHasIt && hasFailedForGood(live)
	case live.Error != "":
		obstacle = live.Error
	case !live.Automated && awaitsSync && live.Owner != "": // a RollingSync takes auto-sync from its apps
		obstacle = "no sync has begun, so it may await its turn in the ApplicationSet " + live.Owner
	case !live.Automated && awaitsSync:
		obstacle = "auto-sync is off"
	case isStuck && sync.Revision != live.Compared:
		obstacle = "CD has yet to begin a sync, which a sync window may be holding back"
	default:
		return answer
	}
	answer.detail += "; " + obstacle
	return answer
}

// hasFailedForGood is false where someone has asked for another sync, or CD has a later commit to try by itself.
func hasFailedForGood(live history.Live) bool {
	sync := live.LastSync
	hasFailed := sync.Phase == decode.Failed || sync.Phase == decode.Error
	triesAnother := live.Automated && live.Sync == decode.OutOfSync && live.Compared != sync.Revision
	return hasFailed && !live.Requested && !triesAnother
}

func syncInWords(sync history.LastSync) string {
	subject := "the sync to " + cmp.Or(checkout.Short(sync.Revision), "its target")
	switch {
	case sync.Cancelled:
		return subject + " was cancelled"
	case sync.Phase == decode.Running && sync.Cause != "":
		return subject + " is being tried again after: " + sync.Cause
	case sync.Phase == decode.Running, sync.Phase == decode.Terminating:
		return strings.TrimSuffix(subject+" is "+sync.Phase+": "+sync.Message, ": ")
	}
	return subject + " ended " + sync.Phase + ": " + cmp.Or(sync.Cause, sync.Message)
}

// A digitSearch has no checkout, so it knows only the commits that the store has for the app.
type digitSearch string

func (digits digitSearch) isWithin(_ context.Context, commits []string) bool {
	return slices.ContainsFunc(commits, func(commit string) bool { return strings.HasPrefix(commit, string(digits)) })
}

func (digits digitSearch) isLive(ctx context.Context, live history.Live) landedAnswer {
	runsIt := func(source history.LiveSource) bool { return digits.isWithin(ctx, source.Commits) }
	holder := slices.IndexFunc(live.Sources, runsIt)
	switch {
	case holder < 0 && digits.isWithin(ctx, live.Pending):
		return notLanded("%s is live instead", checkout.Short(*live.Revision))
	case holder < 0:
		return unsure("%s is live; give --repo DIR to learn whether that contains it", checkout.Short(*live.Revision))
	}
	for _, other := range live.Sources {
		if git.SameRepo(other.RepoURL, live.Sources[holder].RepoURL) && !runsIt(other) {
			return unsure("its sources run different commits of that repository; give --repo DIR")
		}
	}
	return yes("live")
}
