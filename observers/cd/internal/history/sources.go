package history

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/observers/cd/internal/decode"
)

type storedSource struct {
	decode.Source
	LiveRevision string
}

func (s storedSource) is(source decode.Source) bool {
	return s.RepoURL == source.RepoURL && s.Path == source.Path && s.Chart == source.Chart && s.Target == source.Target
}

func (u *update) saveSources(live string) {
	revisions := u.revisionsBySource(live)
	if u.before.exists() {
		u.tx.Exec(`DELETE FROM application_source WHERE application = ?`, u.key)
	}
	null := db.Null[string]
	for i, source := range u.app.Sources {
		u.insert(insertSource, "",
			u.key, i, null(source.RepoURL), null(source.Path), null(source.Chart), null(source.Target),
			null(revisions[i]), null(source.Reads))
	}
}

// revisionsBySource pairs sources with revisions by position, unless their number has changed since those went live.
func (u *update) revisionsBySource(live string) []string {
	revisions := strings.Split(live, ",")
	if len(revisions) != len(u.app.Sources) {
		revisions = make([]string, len(u.app.Sources))
	}
	mayHaveUndeployedEdit := u.before.exists() && live == u.before.Live && !u.app.InSync
	if !mayHaveUndeployedEdit {
		return revisions
	}
	const storedSourcesSQL = `
		SELECT repo_url, path, chart, target_revision AS target, live_revision
		FROM application_source
		WHERE application = ?`
	// Until an edit of the list is deployed, a source that was there keeps its own revision wherever it stands now.
	for stored := range db.Rows[storedSource](u.tx.Query(storedSourcesSQL, u.key)) {
		if i := slices.IndexFunc(u.app.Sources, stored.is); i >= 0 {
			revisions[i] = stored.LiveRevision
		}
	}
	return revisions
}

// joinSources joins one field of all an app's sources by commas. It is empty if none of them has that field.
func joinSources(app *decode.App, field func(decode.Source) string) string {
	values := make([]string, len(app.Sources))
	for i, source := range app.Sources {
		values[i] = field(source)
	}
	joined := strings.Join(values, ",")
	if strings.Trim(joined, ",") == "" {
		return ""
	}
	return joined
}
