package history

import (
	"slices"

	"github.com/state/state/db"
)

// Each line of columns has the values of one line of its call.
const (
	appColumns = `
		observed_at, written, digest,
		uid, created_at, arrived_at, project,
		repo_url, path, target_revision,
		head_revision, compared_revision, applied_revision, live_revision,
		behind, behind_since,
		sync, health, message,
		automated, self_heal,
		resources, labels, images,
		reconciled_at, deployed_at, last_history_id,
		worked_at, last_sync, last_sync_ordinal,
		live_settings, settled_revision, mixed, status_lags,
		condition_type, condition_message, health_message,
		deleting, sync_requested, destination_server, destination_namespace,
		prune, owner, own_paths, unwell_resources, hides_health,
		in_sync, era, spec_since`

	insertApp = `INSERT INTO application (key, cluster, api_group, namespace, name,` + appColumns + `)`

	insertDeploy = `
		INSERT OR IGNORE INTO deploy (
		  application, deployed_at, history_id, revision, started_at, automated, initiated_by,
		  partial, settings, images, rollback, settings_changed, witnessed, era)`

	insertSync = `
		INSERT INTO sync (
		  application, started_at, ordinal, finished_at,
		  phase, message, revision,
		  dry_run, partial, retries,
		  automated, initiated_by,
		  cause, failed_resource, cancelled, brings_news, era)`

	insertSource = `
		INSERT INTO application_source (
		  application, position, repo_url, path, chart, target_revision,
		  live_revision, reads)`
)

// A heldRow belongs to a new app, and waits for that app's own row.
type heldRow struct {
	head   string
	values []any
}

// insert adds a row that refers to the app, and reports whether that wrote anything. All rows of new apps go in
// together with those of others, which is what makes a first observation cheap.
func (u *update) insert(head, onConflict string, values ...any) bool {
	if !u.before.exists() {
		u.held = append(u.held, heldRow{head, values})
		return true
	}
	return u.tx.Exec(head+" VALUES "+db.Places(len(values))+"\n"+onConflict, values...) > 0
}

func (s *saver) newAppKey() int64 {
	if s.lastKey == 0 {
		s.lastKey = db.One[int64](s.tx.Query(`SELECT max(key) FROM application`))
	}
	s.lastKey++
	return s.lastKey
}

// writeApp takes the values of appColumns.
func (u *update) writeApp(values ...any) {
	if u.before.exists() {
		const update = `UPDATE application SET gone_at = NULL, unseen = 0, (` + appColumns + `) = `
		u.tx.Exec(update+db.Places(len(values))+" WHERE key = ?", append(values, u.key)...)
		return
	}
	name := []any{u.key, u.cluster, u.app.Group, u.app.Namespace, u.app.Name}
	u.tx.Insert(insertApp, slices.Concat(name, values)...)
}

func (u *update) releaseRows() {
	for _, row := range u.held {
		u.tx.Insert(row.head, row.values...)
	}
}

// nullable is a value that can be compared with another.
func nullable[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}
