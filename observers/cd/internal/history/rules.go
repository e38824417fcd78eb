package history

import (
	"cmp"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/git"
)

// liveRevision works out what runs, once the deploys are saved. It also says whether the app's sync and health still
// speak of what ran before.
func (u *update) liveRevision() (live string, statusLags bool) {
	switch {
	case u.awaitsOnlyHooks():
		live = u.app.Operation.Revision
	case u.deployed != nil:
		live = u.applied
	case u.isMadeAnew():
		live = "" // what ran went with the old one
	default:
		live = u.before.Live
	}
	statusLags = u.statusPredatesDeploy(live)

	// What CD finds in sync is live, whether or not it had to deploy anything.
	if u.app.InSync && u.app.Compared != "" && !statusLags {
		live = u.app.Compared
	}
	return live, statusLags
}

// awaitsOnlyHooks reports whether a sync has just been seen to have applied everything. It is live then, whatever its
// PostSync hooks come to.
func (u *update) awaitsOnlyHooks() bool {
	op := u.realSync()
	return op != nil && u.syncIsNews && op.AppliedAll && !op.Partial && op.Phase != decode.Succeeded
}

// isMadeAnew reports whether the app is another object than the stored one, and has yet to run anything.
func (u *update) isMadeAnew() bool {
	hadNoStatus := u.before.Health == "" && u.before.Compared == "" // as when a watch sees it being made
	return (u.app.UID != u.before.UID || hadNoStatus) && len(u.app.History) == 0 && u.app.Health == decode.Missing
}

// statusPredatesDeploy reports whether sync and health still speak of what ran before the newest deploy, which CD
// writes before it compares again.
func (u *update) statusPredatesDeploy(live string) bool {
	app := u.app
	if app.Reconciled == "" || app.Reconciled > u.deployedAt {
		return false
	}
	if u.isAhead(u.deployedAt) && !u.isAhead(app.Reconciled) { // the cluster's clock has been put right since
		return false
	}
	comparedEarlier := app.Reconciled < u.deployedAt // and not within the same second
	if app.Compared == live {
		// This is the difference that the deploy was to mend.
		wasApplied := app.Operation != nil && app.Operation.AppliedSome && !app.Operation.LeftSome
		return app.Sync == decode.OutOfSync && !app.InSync && (comparedEarlier || wasApplied)
	}
	rolledBack := app.InSync && hasDeployed(app, app.Compared)
	sameComparison := app.Compared == u.before.Compared
	return rolledBack || comparedEarlier && (sameComparison || !app.InSync)
}

func hasDeployed(app *decode.App, revision string) bool {
	return slices.ContainsFunc(app.History, func(d decode.Deploy) bool { return d.Revision == revision })
}

// isBehind is nil where neither git nor CD says what the app should run.
func (u *update) isBehind(live, liveSettings string) *bool {
	app := u.app
	wanted := cmp.Or(app.Head, app.Compared)
	if wanted == "" {
		return nil
	}
	// The compared commit may have been live without a deploy before this drift, which a new store can't know.
	if !u.before.exists() && app.IsMending && live != app.Compared && wanted == app.Compared {
		return nil
	}
	isEdited := app.Settings != "" && liveSettings != "" && u.digest(app.Settings) != liveSettings
	hasUnsyncedEdit := isEdited && app.Sync == decode.OutOfSync && !app.InSync
	return new(hasUnsyncedEdit || !git.Same(live, wanted, app.HeadTags))
}

// liveSettings are those of the newest deploy, or any that CD has found in sync since.
func (u *update) liveSettings() string {
	history := u.app.History
	switch {
	case u.deployed != nil && !u.app.InSync:
		return u.deployed.Digest
	case u.app.InSync:
		return u.digest(u.app.Settings)
	case u.before.LiveSettings == "" && len(history) > 0:
		return u.digest(history[len(history)-1].Settings)
	}
	return u.before.LiveSettings
}

// behindSince is the time from which the app has been stuck behind, or "".
func (u *update) behindSince(behind *bool, live string) string {
	knownBehind := behind != nil && *behind
	mayBeBehind := knownBehind || behind == nil || u.awaitsGit()
	wasBehind := u.before.BehindSince != "" && !u.before.isGone()
	moved := live != u.before.Live // an app that moves isn't stuck

	switch {
	case wasBehind && mayBeBehind && !moved:
		return u.before.BehindSince
	case knownBehind:
		return u.tx.Now
	}
	return ""
}

// awaitsGit reports whether only git could say that the app has caught up, and wasn't heard from. An app that git
// showed to be behind keeps its time meanwhile.
func (u *update) awaitsGit() bool {
	before := u.before
	behindByCD := before.Compared != "" && before.Compared != before.Live
	behindByGit := before.Head != "" || !behindByCD
	return behindByGit && u.app.Head == ""
}

func (u *update) arrivedAt() string {
	if !u.before.exists() || u.before.isGone() || u.app.UID != u.before.UID {
		return u.tx.Now
	}
	return u.before.ArrivedAt
}

// isAhead reports whether a time of the cluster's can't be right, and so orders nothing.
func (u *update) isAhead(at string) bool { return ledger.IsAhead(at, u.tx.Now) }

// workedAt is when the controller was last at work on the app. A time ahead must not vouch for it until then.
func (u *update) workedAt() string {
	if u.app.Reconciled == u.before.Reconciled {
		return u.before.WorkedAt
	}
	return min(u.app.Reconciled, u.tx.Now)
}

// lastSync goes by what the app shows now, and not by the times of its syncs, of which one may be wrong.
func (u *update) lastSync() (startedAt string, ordinal int) {
	if op := u.realSync(); op != nil {
		return op.StartedAt, u.sync.Ordinal
	}
	if u.isMadeAnew() {
		return "", 0
	}
	return u.before.LastSync, u.before.LastSyncOrdinal
}
