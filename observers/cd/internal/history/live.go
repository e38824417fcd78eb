package history

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers/cd/internal/decode"
)

// Live is what an app runs, in commits.
type Live struct {
	Revision *string      `json:"revision"` // of all its sources
	Health   *string      `json:"health"`
	Sources  []LiveSource `json:"sources"` // those that are git
	Pending  []string     `json:"pending"` // the commits that CD or git knows of, with their dry commits

	// Settled has the commits that were last live with no sync of them going wrong, with their dry commits.
	Settled []string `json:"settled"`

	Compared      string   `json:"compared"`
	Sync          string   `json:"sync"`
	Automated     bool     `json:"automated"`
	Requested     bool     `json:"requested"`
	Mixed         bool     `json:"mixed"`
	Owner         string   `json:"owner"`
	HealthMessage string   `json:"health_message"`
	Error         string   `json:"error"`
	Labels        string   `json:"labels"` // JSON
	LastSync      LastSync `json:"last_sync"`

	SyncObstacle   ledger.Obstacle `json:"sync_obstacle"`
	StatusObstacle ledger.Obstacle `json:"status_obstacle"`
}

// LabelMap is nil for an app without labels.
func (l Live) LabelMap() (labels map[string]string) {
	_ = json.Unmarshal([]byte(l.Labels), &labels)
	return labels
}

// LastSync is an app's newest real sync. It has no phase if there is none.
type LastSync struct {
	Phase     string   `json:"phase"`
	Message   string   `json:"message"`
	Cause     string   `json:"cause"`
	Revision  string   `json:"revision"`
	Commits   []string `json:"commits"` // with their dry commits
	Partial   bool     `json:"partial"`
	Cancelled bool     `json:"cancelled"`
}

// A LiveSource is what one git source runs.
type LiveSource struct {
	RepoURL string   `json:"repo_url"` // empty where it isn't known
	Commits []string `json:"commits"`  // its dry commits if it is hydrated, then its live one
	Reads   []string `json:"reads"`    // the paths that count for it; without any, all do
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
		       a.settled_revision, a.sync, a.automated, a.owner, a.mixed, a.sync_requested AS requested,
		       r.sync_obstacle, r.status_obstacle, a.labels, a.health_message,
		       a.condition_type || coalesce(': ' || a.condition_message, '') AS error,
		       s.phase AS "lastsync.phase", s.message AS "lastsync.message", s.revision AS "lastsync.revision",
		       s.partial AS "lastsync.partial", s.cancelled AS "lastsync.cancelled",
		       coalesce(s.failed_resource || ': ', '') || s.cause AS "lastsync.cause"
		FROM application a
		CROSS JOIN internal_rollouts r ON r.key = a.key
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
	for _, source := range db.All[liveSourceRow](tx.Query(liveSourcesSQL, app.Key)) {
		reads := strings.FieldsFunc(source.Reads, func(r rune) bool { return r == '\n' })
		live.Sources = append(live.Sources, LiveSource{source.RepoURL, withDry(source.LiveRevision), reads})
		if !source.Assessed && live.SyncObstacle == "" {
			live.StatusObstacle = cmp.Or(live.StatusObstacle, ledger.Unassessed)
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
