package history

import (
	"cmp"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/decode"
)

// settled is the last revision that was live while no sync of it was under way or had failed. An app can be Synced
// and Healthy before that: its PostSync hooks come later.
func (u *update) settled(live string) string {
	op := u.realSync()
	hasMoved := !u.before.exists() || live != u.before.Live
	switch {
	case live == "":
		return ""
	case op == nil:
		return u.settledWithoutSync(live, hasMoved)
	case op.Partial && live != u.before.Settled && u.hasFailedInFull(live): // a partial sync runs no hooks
		return u.before.Settled
	case op.Partial && live != u.before.Settled && u.mayHideFailure(op, live):
		return cmp.Or(u.before.Settled, u.applied)
	case op.Phase == decode.Succeeded:
		return live
	case hasMoved && op.FinishedAt != "" && live != op.Revision && !op.ChangedSome: // it came some other way
		return live
	case u.deployed != nil || !u.before.exists():
		return u.deployedBefore(op)
	}
	return u.before.Settled
}

// mayHideFailure reports whether a partial sync may have wiped a failed one of the live revision before we looked.
// CD never self-heals straight after a failed sync.
func (u *update) mayHideFailure(op *decode.Operation, live string) bool {
	return !op.By.Automated && live != u.applied && op.Revision == live && !u.sync.BringsNews
}

// hasFailedInFull reports whether the last full sync of a revision failed.
func (u *update) hasFailedInFull(revision string) bool {
	const query = `
		SELECT phase IN ('Failed', 'Error') FROM sync
		WHERE application = ? AND revision = ? AND NOT partial AND NOT dry_run
		ORDER BY started_at DESC, ordinal DESC LIMIT 1`
	return db.One[bool](u.tx.Query(query, u.key, revision))
}

// settledWithoutSync is for an app that doesn't show its last real sync: a dry run or a request has wiped that.
func (u *update) settledWithoutSync(live string, hasMoved bool) string {
	mayHideOne := u.app.Operation != nil || u.app.Requested
	switch {
	case live == u.applied && hasMoved:
		return live
	case !u.before.exists() && mayHideOne:
		return u.applied
	case u.before.exists() && u.before.Settled != u.before.Live:
		return u.before.Settled
	}
	return live
}

// deployedBefore leaves out the sync's own entry, which CD writes just before it ends.
func (u *update) deployedBefore(op *decode.Operation) string {
	for _, entry := range slices.Backward(u.app.History) {
		if entry.StartedAt != op.StartedAt || entry.Revision != op.Revision {
			return entry.Revision
		}
	}
	return u.before.Settled
}

// isMixed holds while a failed or partial sync has left resources of two revisions. It is nil where we haven't seen
// the sync that would show it.
func (u *update) isMixed(live string) *bool {
	op := u.realSync()
	isWhole := op != nil && !op.Partial && (op.Phase == decode.Succeeded || op.AppliedAll)
	switch {
	case u.app.InSync, live == "", isWhole:
		return new(false)
	case op != nil && u.leavesTwoRevisions(op, live):
		return new(true)
	case u.deployed != nil && u.before.exists():
		return new(false)
	case u.before.Mixed != nil:
		return u.before.Mixed
	case op == nil, op.AppliedSome && op.LeftSome && op.Revision != live: // an earlier try may have changed those
		return nil
	}
	return new(false)
}

func (u *update) leavesTwoRevisions(op *decode.Operation, live string) bool {
	// What it took back differs from the compared revision in any case, so what it left is unknown.
	goesBack := op.Revision != live && op.Revision != u.app.Compared && hasDeployed(u.app, op.Revision)
	if goesBack && op.ChangedSome && u.syncIsNews {
		return true
	}
	hasStopped := op.FinishedAt != "" || op.Retries > 0
	hasOtherSettings := op.Settings != "" && u.liveSettings() != "" && u.digest(op.Settings) != u.liveSettings()
	isOfAnother := op.Revision != live || hasOtherSettings
	// What differs from a later commit says nothing of an old sync.
	statusSpeaksOfIt := u.syncIsNews || u.app.Compared == op.Revision
	return hasStopped && isOfAnother && statusSpeaksOfIt && op.ChangedSome && op.LeftSome
}
