package cd

import (
	"cmp"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

// saveHistory adds the deploys, the sync and the hydrations that the store lacks. It moves old's
// applied revision on, and reports whether one of them is the newest deploy.
func (s *saver) saveHistory(old *storedApp, a *app) (deployed bool) {
	for _, pair := range a.Hydrations {
		s.tx.Exec(`INSERT OR IGNORE INTO hydration (application, hydrated, dry) VALUES (?, ?, ?)`, old.key, pair.Hydrated, pair.Dry)
	}
	s.saveSync(old, a)
	deploys := a.deploys()
	if len(deploys) == 0 {
		return false
	}
	var known []deploy
	if old.deployedAt != "" {
		known = s.deploysSince(old.key, cmp.Or(deploys[0].StartedAt, deploys[0].DeployedAt))
	}
	var previous string
	for _, d := range deploys {
		if d.DeployedAt > old.deployedAt && old.applied != "" {
			previous = old.applied
		}
		if (d.DeployedAt >= old.prunedBefore || d.DeployedAt > old.deployedAt) && s.saveDeploy(old, d, known) {
			s.report.NewDeploys++
			s.log(a.appName, ledger.Change{
				NotBefore: cmp.Or(d.StartedAt, d.DeployedAt), NotAfter: d.DeployedAt,
				Kind: "deploy", Old: previous, New: d.Revision, Actor: d.By.Username,
			})
			if d.DeployedAt >= old.deployedAt {
				old.deployedAt, old.applied, deployed = d.DeployedAt, d.Revision, true
			}
		}
		previous = d.Revision
	}
	return deployed
}

// deploys are the history's entries, and a successful, full, real sync that has none.
func (a *app) deploys() []deploy {
	op := a.Operation
	if op == nil || op.Phase != "Succeeded" || op.DryRun || op.Partial || op.FinishedAt == "" {
		return a.History
	}
	own := deploy{ID: noHistoryID, Revision: op.Revision, StartedAt: op.StartedAt, DeployedAt: op.FinishedAt, By: op.By}
	if slices.ContainsFunc(a.History, own.isSyncOf) {
		return a.History
	}
	return append(slices.Clip(a.History), own)
}

// isSyncOf reports whether a deploy that is known from its sync is that history entry. Early CD wrote no deployStartedAt.
func (d deploy) isSyncOf(entry deploy) bool {
	if entry.StartedAt == "" {
		return entry.Revision == d.Revision && d.StartedAt <= entry.DeployedAt && entry.DeployedAt <= d.DeployedAt
	}
	return entry.StartedAt == d.StartedAt
}

func (s *saver) deploysSince(key int64, since string) (deploys []deploy) {
	var d deploy
	for range s.tx.Query(`SELECT history_id, revision, started_at, deployed_at FROM deploy WHERE application = ? AND deployed_at >= ?`, key, since).
		Each(&d.ID, &d.Revision, &d.StartedAt, &d.DeployedAt) {
		deploys = append(deploys, d)
	}
	return deploys
}

func (s *saver) saveDeploy(old *storedApp, d deploy, known []deploy) (isNew bool) {
	for _, other := range known {
		switch {
		case other.ID == d.ID && other.DeployedAt == d.DeployedAt, d.ID == noHistoryID && d.isSyncOf(other):
			return false
		case other.ID == noHistoryID && other.isSyncOf(d):
			s.tx.Exec(`UPDATE OR IGNORE deploy SET history_id = ?, deployed_at = ? WHERE application = ? AND deployed_at = ? AND history_id = -1`,
				d.ID, d.DeployedAt, old.key, other.DeployedAt)
			return false
		}
	}
	isNew = s.tx.Exec(`
		INSERT OR IGNORE INTO deploy (application, deployed_at, history_id, revision, started_at, automated, initiated_by)
		VALUES (?, ?, ?, ?, ?, ?, ?)`,
		old.key, d.DeployedAt, d.ID, txn.Null(d.Revision), txn.Null(d.StartedAt), d.By.Automated, txn.Null(d.By.Username)) > 0
	if isNew && d.DeployedAt < old.deployedAt { // an old dump may hold one that we had missed
		s.tx.Exec(`
			UPDATE deploy_gap SET missed = missed - 1
			WHERE application = ? AND ? BETWEEN not_before AND not_after AND ? BETWEEN first_id AND last_id AND missed > 0`,
			old.key, d.DeployedAt, d.ID)
	}
	return isNew
}

// countMissed stores the ids that were skipped since the last observation.
func (s *saver) countMissed(old *storedApp, a *app) {
	lastID, lastAt := old.lastID, cmp.Or(old.deployedAt, old.reconciled, old.created)
	for _, entry := range a.History {
		if entry.DeployedAt > old.deployedAt {
			if entry.ID <= lastID {
				lastID = noHistoryID // ids started again at 0
			}
			if missed := entry.ID - lastID - 1; missed > 0 {
				s.tx.Exec(`INSERT INTO deploy_gap (application, not_before, not_after, first_id, last_id, missed) VALUES (?, ?, ?, ?, ?, ?)`,
					old.key, min(lastAt, entry.DeployedAt), entry.DeployedAt, lastID+1, entry.ID-1, missed)
			}
		}
		lastID, lastAt = entry.ID, max(lastAt, entry.DeployedAt)
	}
}

// saveSync updates a sync until it ends, and never after.
func (s *saver) saveSync(old *storedApp, a *app) {
	op := a.Operation
	if op == nil {
		return
	}
	// Pruning keeps the last real sync, so one that is later than that was never stored.
	var later int
	if op.StartedAt < old.prunedBefore &&
		(op.DryRun || s.tx.Query(`SELECT 1 FROM sync WHERE application = ? AND started_at > ?`, old.key, op.StartedAt).First(&later)) {
		return
	}
	written := s.tx.Exec(`
		INSERT INTO sync (application, started_at, finished_at, phase, message, revision, dry_run, partial, retries, automated, initiated_by)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET finished_at = excluded.finished_at, phase = excluded.phase, message = excluded.message,
		  revision = coalesce(excluded.revision, revision), retries = excluded.retries
		WHERE finished_at IS NULL AND excluded.retries >= retries`,
		old.key, op.StartedAt, txn.Null(op.FinishedAt), txn.Null(op.Phase), txn.Null(op.Message), txn.Null(op.Revision),
		op.DryRun, op.Partial, op.Retries, op.By.Automated, txn.Null(op.By.Username))
	// A full one that succeeded is logged as its deploy, and a dry run changed nothing.
	if written > 0 && op.FinishedAt != "" && !op.DryRun && (op.Phase != "Succeeded" || op.Partial) {
		s.log(a.appName, ledger.Change{
			NotBefore: op.StartedAt, NotAfter: op.FinishedAt, Kind: "sync", New: op.Phase, Actor: op.By.Username,
			Detail: "sync to " + cmp.Or(ledger.Short(op.Revision), "its target") + ": " + op.Message,
		})
	}
}
