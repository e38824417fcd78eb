package history

import (
	"cmp"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// noHistoryID marks a deploy that is known only from its sync, and an app without history. CD's ids start after it.
const noHistoryID = -1

// A deploy is one as it is stored, or is about to be.
type deploy struct {
	decode.Deploy
	Digest  string // of its settings
	Images  string
	Partial bool
	classification
}

// saveDeploys adds the deploys that the store lacks, and moves the app's newest deploy on.
func (u *update) saveDeploys() {
	shown := u.shownDeploys()
	if len(shown) == 0 {
		return
	}
	earliest := slices.MinFunc(shown, func(a, b *deploy) int { return cmp.Compare(a.beganAt(), b.beganAt()) })
	stored := u.deploysSince(earliest.beganAt())
	var added []*deploy
	var hasLearnt bool
	for _, d := range shown {
		// One that is later than all we have was never stored, however much was pruned.
		if d.DeployedAt < u.before.PrunedBefore && d.DeployedAt <= u.deployedAt {
			continue
		}
		known := u.recognize(d, stored)
		if known == nil && !slices.ContainsFunc(added, d.isListedAs) {
			added = append(added, d)
		} else if known != nil && u.complete(known, d) {
			hasLearnt = true
		}
	}
	if len(added) > 0 || hasLearnt {
		u.classifyDeploys(added)
	}
	u.addDeploys(shown, added)
}

// shownDeploys returns the entries of the app's history, and its sync if that is a deploy and has none.
func (u *update) shownDeploys() []*deploy {
	var shown []*deploy
	for _, entry := range u.app.History {
		shown = append(shown, &deploy{Deploy: entry, Digest: u.digest(entry.Settings)})
	}
	if !u.syncIsDeploy() {
		return shown
	}
	op := u.app.Operation
	fromSync := &deploy{Digest: u.digest(op.Settings), Images: op.Images, Partial: op.Partial}
	fromSync.Deploy = decode.Deploy{
		ID:         noHistoryID,
		Revision:   op.Revision,
		StartedAt:  op.StartedAt,
		DeployedAt: op.FinishedAt,
		By:         op.By,
	}
	for _, entry := range slices.Backward(shown) {
		if fromSync.isSyncOf(entry) {
			entry.Images = op.Images
			return shown
		}
	}
	return append(shown, fromSync)
}

// isSyncOf reports whether a deploy that is known from its sync is that other one.
func (d *deploy) isSyncOf(entry *deploy) bool {
	if entry.StartedAt == "" { // early CD wrote no deployStartedAt
		duringSync := d.StartedAt <= entry.DeployedAt && entry.DeployedAt <= d.DeployedAt
		return entry.Revision == d.Revision && duringSync
	}
	// Two syncs can begin in one second. A branch's name in place of a commit proves nothing.
	differ := entry.Revision != d.Revision && (d.Partial || decode.MayBeCommit(firstOf(d.Revision)))
	return entry.StartedAt == d.StartedAt && !differ
}

func (d *deploy) isListedAs(other *deploy) bool {
	return other.ID == d.ID && other.DeployedAt == d.DeployedAt
}

func (d *deploy) beganAt() string { return cmp.Or(d.StartedAt, d.DeployedAt) }

func (u *update) deploysSince(since string) []*deploy {
	if u.before.DeployedAt == "" {
		return nil
	}
	var deploys []*deploy
	const deploysSinceSQL = `
		SELECT history_id AS id, revision, started_at, deployed_at, settings AS digest,
		       images, rollback, settings_changed
		FROM deploy
		WHERE application = ? AND deployed_at >= ?`
	for d := range db.Rows[deploy](u.tx.Query(deploysSinceSQL, u.key, since)) {
		deploys = append(deploys, &d)
	}
	return deploys
}

// recognize finds a deploy among the stored ones. One that was stored from its sync alone gets the id and the time of
// its history entry.
func (u *update) recognize(d *deploy, stored []*deploy) *deploy {
	for _, other := range stored {
		switch {
		case d.isListedAs(other):
			return other
		case d.ID == noHistoryID && d.isSyncOf(other):
			return other
		case other.ID == noHistoryID && other.isSyncOf(d):
			const identifyDeploySQL = `
				UPDATE OR IGNORE deploy
				SET history_id = ?, deployed_at = ?
				WHERE application = ? AND deployed_at = ? AND history_id = -1`
			u.tx.Exec(identifyDeploySQL, d.ID, d.DeployedAt, u.key, other.DeployedAt)
			other.ID = d.ID
			other.DeployedAt = d.DeployedAt
			return other
		}
	}
	return nil
}

// complete gives a stored deploy what wasn't known of it, since CD writes an entry before its sync's result. It
// reports whether that includes its settings.
func (u *update) complete(known, shown *deploy) (learntSettings bool) {
	learntSettings = known.Digest == "" && shown.Digest != ""
	if learntSettings || known.Images == "" && shown.Images != "" {
		u.tx.Exec(`
			UPDATE deploy SET settings = coalesce(settings, ?), images = coalesce(images, ?)
			WHERE application = ? AND deployed_at = ? AND history_id = ?`,
			db.Null(shown.Digest), db.Null(shown.Images), u.key, known.DeployedAt, known.ID)
	}
	return learntSettings
}

func (u *update) addDeploys(shown, added []*deploy) {
	// Of an app that is new to us, we know what came only of a first deploy that is still its last.
	witnessed := !u.isPast && (u.before.exists() || len(shown) == 1 && shown[0].ID == 0)
	var previous string // the revision that a deploy replaced
	for _, d := range shown {
		if (d.DeployedAt > u.deployedAt || u.followsWrongTime()) && u.applied != "" {
			previous = u.applied
		}
		if slices.Contains(added, d) {
			u.addDeploy(d, previous, witnessed)
		}
		previous = d.Revision
	}
}

// followsWrongTime reports whether the newest deploy has a time ahead. Any that we don't know yet then comes after it.
func (u *update) followsWrongTime() bool { return !u.isPast && u.isAhead(u.deployedAt) }

func (u *update) addDeploy(d *deploy, previous string, witnessed bool) {
	null := db.Null[string]
	added := u.insert(insertDeploy, "",
		u.key, d.DeployedAt, d.ID, null(d.Revision), null(d.StartedAt), d.By.Automated, null(d.By.Username),
		d.Partial, null(d.Digest), null(d.Images), nullable(d.Rollback), nullable(d.SettingsChanged), witnessed,
		u.era)
	if !added {
		return
	}
	u.result.NewDeploys++
	u.log(ledger.Change{
		NotBefore: d.beganAt(),
		NotAfter:  d.DeployedAt,
		Kind:      "deploy",
		Old:       previous,
		New:       d.Revision,
		Actor:     d.By.Username,
	})
	if d.DeployedAt < u.deployedAt && !u.followsWrongTime() { // an old dump may hold one that we had missed
		// The gap that it falls in now misses one deploy fewer.
		const narrowGapSQL = `
			UPDATE deploy_gap
			SET missed = missed - 1
			WHERE application = ?
			  AND ? BETWEEN not_before AND not_after
			  AND ? BETWEEN first_id AND last_id
			  AND missed > 0`
		u.tx.Exec(narrowGapSQL, u.key, d.DeployedAt, d.ID)
		return
	}
	u.applied = d.Revision
	u.deployedAt = d.DeployedAt
	u.deployed = d
}
