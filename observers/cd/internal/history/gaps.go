package history

import (
	"cmp"

	"github.com/state/state/observers/cd/internal/decode"
)

// saveGaps stores the ids that were skipped since the app was last observed.
func (u *update) saveGaps() {
	if !u.before.exists() {
		return
	}
	lastID := u.before.LastHistoryID
	lastAt := cmp.Or(u.before.DeployedAt, u.before.Reconciled, u.before.Created)
	for _, entry := range u.app.History {
		if u.isNews(entry) {
			u.saveGapBefore(entry, lastID, lastAt)
		}
		lastID = entry.ID
		lastAt = max(lastAt, entry.DeployedAt)
	}
}

func (u *update) isNews(entry decode.Deploy) bool {
	if u.isAhead(entry.DeployedAt) || u.isAhead(u.before.DeployedAt) {
		return entry.ID > u.before.LastHistoryID
	}
	return entry.DeployedAt > u.before.DeployedAt
}

func (u *update) saveGapBefore(entry decode.Deploy, lastID int64, lastAt string) {
	expectedID := lastID + 1
	if entry.ID <= lastID {
		expectedID = 0 // ids started again
	}
	missed := entry.ID - expectedID
	if missed > 0 {
		notBefore := min(lastAt, entry.DeployedAt)
		const insertGapSQL = `
			INSERT INTO deploy_gap (application, not_before, not_after, first_id, last_id, missed)
			VALUES (?, ?, ?, ?, ?, ?)`
		u.tx.Exec(insertGapSQL, u.key, notBefore, entry.DeployedAt, expectedID, entry.ID-1, missed)
	}
}

func lastHistoryID(app *decode.App) int64 {
	if len(app.History) == 0 {
		return noHistoryID
	}
	return app.History[len(app.History)-1].ID
}
