package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
)

// A storedSync is one of those that began in the same second as the app's.
type storedSync struct {
	Ordinal         int
	Ended           bool
	Phase, Revision string
	DryRun, Partial bool
	Retries         int
	By              decode.Initiator
	BringsNews      bool
}

// is reports whether an operation is this sync, at the same moment of its life or another.
func (s storedSync) is(op *decode.Operation) bool {
	if s.By != op.By || s.DryRun != op.DryRun || s.Partial != op.Partial {
		return false
	}
	if s.Ended && op.FinishedAt != "" {
		return s.Phase == op.Phase && (s.Revision == op.Revision || op.Revision == "")
	}
	// Until it has begun in earnest it may name a branch, and a retry may move on to another commit.
	bothAreCommits := decode.MayBeCommit(firstOf(s.Revision)) && decode.MayBeCommit(firstOf(op.Revision))
	return s.Revision == op.Revision || !bothAreCommits || s.Retries != op.Retries
}

func firstOf(revisions string) string {
	first, _, _ := strings.Cut(revisions, ",")
	return first
}

// findSync returns the stored sync that the app's operation is, or else the one that it will be.
func (u *update) findSync(op *decode.Operation) (sync storedSync, isStored bool) {
	if !u.before.exists() {
		return storedSync{}, false
	}
	const syncsOfSecondSQL = `
		SELECT ordinal, finished_at IS NOT NULL AS ended, phase, revision, dry_run, partial, retries, brings_news,
		       automated AS "by.automated", initiated_by AS "by.username"
		FROM sync
		WHERE application = ? AND started_at = ?
		ORDER BY ordinal`
	others := db.All[storedSync](u.tx.Query(syncsOfSecondSQL, u.key, op.StartedAt))
	for _, other := range slices.Backward(others) {
		if other.is(op) {
			return other, true
		}
	}
	return storedSync{Ordinal: len(others), BringsNews: !u.isPast && op.Revision != u.before.Live}, false
}

// saveSync updates a sync until it ends, and never after.
func (u *update) saveSync() {
	op := u.app.Operation
	if op == nil || u.wasPruned(op) {
		return
	}
	var wasStored bool
	u.sync, wasStored = u.findSync(op)
	null := db.Null[string]
	written := u.insert(insertSync, upsertSyncSQL,
		u.key, op.StartedAt, u.sync.Ordinal, null(op.FinishedAt),
		null(op.Phase), null(op.Message), null(op.Revision),
		op.DryRun, op.Partial, op.Retries,
		op.By.Automated, null(op.By.Username),
		null(op.Cause), null(op.FailedResource), op.Cancelled, u.sync.BringsNews, u.era,
	)
	u.syncIsNews = !wasStored || written
	justEnded := written && op.FinishedAt != ""
	// A dry run changed nothing, and a deploy is logged as such.
	if !justEnded || op.DryRun || u.syncIsDeploy() {
		return
	}
	u.log(ledger.Change{
		NotBefore: op.StartedAt,
		NotAfter:  op.FinishedAt,
		Kind:      "sync",
		New:       op.Phase,
		Actor:     op.By.Username,
		Detail:    "sync to " + cmp.Or(checkout.Short(op.Revision), "its target") + ": " + outcomeInWords(op),
	})
}

// outcomeInWords adds the cause where CD's message is only that some task failed.
func outcomeInWords(op *decode.Operation) string {
	if op.Phase == decode.Succeeded || strings.Contains(op.Message, op.Cause) {
		return op.Message
	}
	return op.Message + ": " + op.FailedResource + ": " + op.Cause
}

// realSync is the app's operation, unless that is a dry run.
func (u *update) realSync() *decode.Operation {
	if op := u.app.Operation; op != nil && !op.DryRun {
		return op
	}
	return nil
}

// syncIsDeploy reports whether the app's sync was real and has ended well. One of some resources only must also have
// left it in sync at a revision that wasn't live before: otherwise it only undid drift, or is half a change.
func (u *update) syncIsDeploy() bool {
	op := u.realSync()
	if op == nil || op.Phase != decode.Succeeded || op.FinishedAt == "" {
		return false
	}
	return !op.Partial || u.sync.BringsNews && u.app.InSync && op.Revision != "" && u.app.Compared == op.Revision
}

// wasPruned reports whether a sync must not come back. Pruning keeps the last real sync, so a real one that is later
// than all that are stored was never stored.
func (u *update) wasPruned(op *decode.Operation) bool {
	if op.StartedAt >= u.before.PrunedBefore {
		return false
	}
	const laterSyncSQL = `SELECT 1 FROM sync WHERE application = ? AND started_at > ?`
	return op.DryRun || u.tx.Query(laterSyncSQL, u.key, op.StartedAt).Exists()
}
