package history

import (
	"encoding/json"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
)

// Live is what an app runs, in commits.
type Live struct {
	Revision   *string // of all its sources
	Health     *string
	Unassessed bool         // its health is still that of the revision before
	Sources    []LiveSource // those that are git
	Pending    []string     // the commits that CD or git knows of, with their dry commits

	// Settled has the commits that were last live with no sync of them going wrong, with their dry commits.
	Settled   []string
	IsSettled bool // that is what is live

	Compared, Sync       string
	Automated, Requested bool
	Deleting, Mixed      bool
	HealthMessage, Error string
	Labels               string // JSON
	LastSync             LastSync
}

// LabelMap is nil for an app without labels.
func (l Live) LabelMap() (labels map[string]string) {
	_ = json.Unmarshal([]byte(l.Labels), &labels)
	return labels
}

// LastSync is an app's newest real sync. It has no phase if there is none.
type LastSync struct {
	Phase, Message, Cause string
	Revision              string
	Commits               []string // with their dry commits
	Partial, Cancelled    bool
}

// A LiveSource is what one git source runs.
type LiveSource struct {
	RepoURL string   // empty where it isn't known
	Commits []string // its dry commits if it is hydrated, then its live one
	Reads   []string // the paths that count for it; without any, all do
}

type liveAppRow struct {
	Live
	Key             int64
	Head            string
	SettledRevision string
}

type liveSourceRow struct {
	RepoURL      string
	LiveRevision string
	Reads        string
	Assessed     bool
}

// ReadLive returns what an app runs, and whether the store has it and it isn't gone.
func ReadLive(tx *db.Tx, cluster string, name decode.AppName) (Live, bool) {
	// What an app that isn't gone runs, what CD and git would have it run, and what stands in the way.
	const liveAppSQL = `
		SELECT a.key, a.live_revision AS revision, a.health, a.compared_revision AS compared, a.head_revision AS head,
		       a.settled_revision, a.sync, a.automated, a.deleting, a.mixed, a.sync_requested AS requested,
		       a.status_lags AS unassessed, a.labels, a.health_message,
		       a.condition_type || coalesce(': ' || a.condition_message, '') AS error,
		       s.phase AS "lastsync.phase", s.message AS "lastsync.message", s.revision AS "lastsync.revision",
		       s.partial AS "lastsync.partial", s.cancelled AS "lastsync.cancelled",
		       coalesce(s.failed_resource || ': ', '') || s.cause AS "lastsync.cause"
		FROM application a
		LEFT JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
		WHERE a.name = ? AND a.namespace = ? AND a.cluster = ? AND a.api_group = ? AND a.gone_at IS NULL`
	app, found := db.First[liveAppRow](tx.Query(liveAppSQL, name.Name, name.Namespace, cluster, name.Group))
	if !found {
		return Live{}, false
	}
	withDry := func(commits ...string) (all []string) {
		const drySQL = `SELECT dry FROM hydration WHERE application = ? AND hydrated = ?`
		for _, commit := range commits {
			all = append(all, db.All[string](tx.Query(drySQL, app.Key, commit))...)
			all = append(all, commit)
		}
		return all
	}

	live := app.Live
	live.IsSettled = live.Revision != nil && *live.Revision == app.SettledRevision
	for _, source := range db.All[liveSourceRow](tx.Query(liveSourcesSQL, app.Key)) {
		reads := strings.FieldsFunc(source.Reads, func(r rune) bool { return r == '\n' })
		live.Sources = append(live.Sources, LiveSource{source.RepoURL, withDry(source.LiveRevision), reads})
		if !source.Assessed && live.IsSettled {
			live.Unassessed = true
		}
	}
	if len(live.Sources) == 0 && live.Revision != nil {
		// Its sources were edited since, so which has which isn't known.
		for _, commit := range commitsIn(*live.Revision) {
			live.Sources = append(live.Sources, LiveSource{Commits: withDry(commit)})
		}
	}
	live.Pending = withDry(commitsIn(live.Compared, app.Head, live.LastSync.Revision)...)
	live.Settled = withDry(commitsIn(app.SettledRevision)...)
	live.LastSync.Commits = withDry(commitsIn(live.LastSync.Revision)...)
	return live, true
}

// commitsIn splits joined revisions, and leaves out those of charts and images.
func commitsIn(revisions ...string) []string {
	var commits []string
	for _, joined := range revisions {
		for revision := range strings.SplitSeq(joined, ",") {
			if checkout.IsCommit(revision) {
				commits = append(commits, revision)
			}
		}
	}
	return commits
}
