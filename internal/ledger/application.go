package ledger

import (
	"cmp"
	"database/sql"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/resource"
)

var (
	//go:embed sql/was_healthy.sql
	wasHealthySQL string
)

// Application returns the keys of an application unit, and nil for any other.
func (u *Unit) Application() *resource.Application {
	app, _ := u.Spec.Fields.(*resource.Application)
	return app
}

// JudgeApplications gives each application unit the condition and verdict of what was last
// observed. observed names the cluster that was just looked at, and is empty at a load. With
// namespaces, that poll says nothing of the apps in others.
func JudgeApplications(tx *db.Tx, run int64, observed string, namespaces []string) {
	judgeApplications(tx, run, observed, namespaces, Applications(tx))
}

// JudgeApplicationsNamed does that only for the units that stand for apps with those names.
func JudgeApplicationsNamed(tx *db.Tx, run int64, observed string, namespaces, names []string) {
	keys := db.All[int64](tx.Query(`
		SELECT s.instance
		FROM (SELECT DISTINCT value FROM json_each(?)) named
		CROSS JOIN spec p INDEXED BY spec_by_application
		  ON p.type = 'application' AND p.body ->> '$.fields.name' = +named.value
		CROSS JOIN state s INDEXED BY rollouts ON s.wanted_spec = p.hash AND s.rollout IS NOT NULL
		WHERE NOT s.ghost`, db.JSON(names)))
	if len(keys) > 0 {
		judgeApplications(tx, run, observed, namespaces, UnitsByKey(tx, keys))
	}
}

func judgeApplications(tx *db.Tx, run int64, observed string, namespaces []string, units []*Unit) {
	var repeated []int64
	for _, u := range units {
		if u.Spec.Unsupported != "" || !mayBeIn(u.Application(), observed) {
			continue
		}
		status := judgeApplication(tx, u.Application())
		if excludes(namespaces, status.namespace) && status.Verdict != resource.Unknown {
			continue
		}
		status.storeRecord(tx, u)
		switch {
		case status.Verdict == "":
		case !u.repeats(status.Judgement):
			writeVerdict(tx, run, u, status.Judgement, 1)
		case observed != "":
			repeated = append(repeated, u.Key)
		}
	}
	extendSpans(tx, repeated)
}

// ApplicationVerdict judges an application's spec by what was last observed. It has no verdict if that is nothing.
func ApplicationVerdict(tx *db.Tx, u *Unit) resource.Judgement {
	return judgeApplication(tx, u.Application()).Judgement
}

func mayBeIn(app *resource.Application, cluster string) bool {
	return cluster == "" || app.Cluster == "" || app.Cluster == cluster
}

// excludes reports whether a list of namespaces leaves one out. An empty list is all of them.
func excludes(namespaces []string, namespace string) bool {
	return len(namespaces) > 0 && namespace != "" && !slices.Contains(namespaces, namespace)
}

// A rolloutStatus is how an application unit stands by what was last observed.
type rolloutStatus struct {
	resource.Judgement
	condition Condition
	namespace string
	seen      bool
}

func (s rolloutStatus) storeRecord(tx *db.Tx, u *Unit) {
	if s.condition != u.Condition {
		tx.Exec(`UPDATE state SET rollout = ? WHERE instance = ?`, s.condition, u.Key)
	}
	record := Record{Hashes: u.Wanted, Origin: Observed}
	if s.seen && u.Record != record {
		writeRecord(tx, u.Key, record)
	}
}

// A rollout is a stored application.
type rollout struct {
	Key                int64
	Cluster, Namespace string
	Gone, Behind       bool
	Live, Wanted       string
	Sync, Health       string
	Phase, Message     string // of its last real sync
	InSync             bool

	SyncObstacle, StatusObstacle Obstacle
}

func judgeApplication(tx *db.Tx, app *resource.Application) rolloutStatus {
	// The applications that a unit may mean, each with its last real sync. Those that are gone come last.
	const rolloutsSQL = `
		SELECT a.key, a.cluster, a.namespace, a.gone_at IS NOT NULL AS gone, a.behind, a.live_revision AS live,
		       coalesce(a.head_revision, a.compared_revision) AS wanted, a.sync, a.health, r.phase, r.message,
		       coalesce(a.in_sync, a.sync = 'Synced') AS in_sync, r.sync_obstacle, r.status_obstacle
		FROM application a
		CROSS JOIN internal_rollouts r ON r.key = a.key
		WHERE a.name = :name AND :namespace IN ('', a.namespace) AND :cluster IN ('', a.cluster)
		ORDER BY a.gone_at IS NOT NULL`
	matches := db.All[rollout](tx.Query(rolloutsSQL,
		sql.Named("name", app.Name), sql.Named("namespace", app.Namespace), sql.Named("cluster", app.Cluster)))
	s := rolloutStatus{condition: Undeployed, namespace: app.Namespace}
	if len(matches) > 1 && !matches[1].Gone {
		s.Judgement = cannotTell("ambiguous: it is in %s/%s and %s/%s; give its cluster and namespace",
			matches[0].Cluster, matches[0].Namespace, matches[1].Cluster, matches[1].Namespace)
		return s
	}
	s.Judgement = resource.Judgement{Verdict: resource.Fail, Detail: "never seen"}
	cluster := app.Cluster
	if len(matches) > 0 {
		match := matches[0]
		cluster = match.Cluster
		s.seen = true
		s.namespace = match.Namespace
		s.condition, s.Detail = match.condition(tx, app.Revision)
		s.Detail = resource.OneLine(s.Detail)
		if s.Detail == unproven {
			s.Verdict = resource.Unknown
		}
	}
	if s.condition == Current {
		s.Verdict = resource.Pass
	}
	if unknown, isUnseen := whyUnseen(tx, cluster, s.namespace); isUnseen {
		s.Judgement = unknown
	}
	return s
}

// whyUnseen says why what is stored of a cluster's namespace can't be trusted, if it can't.
func whyUnseen(tx *db.Tx, cluster, namespace string) (resource.Judgement, bool) {
	type lastPoll struct {
		Tried, Failed bool
		Detail        string
		Namespaces    []string
	}
	last := db.One[lastPoll](tx.Query(`
		SELECT outcome IS NOT NULL AS tried, outcome = 'unknown' AS failed, detail,
		       config ->> 'namespaces' AS namespaces
		FROM cluster WHERE ? IN ('', name) ORDER BY last_attempt DESC`, cluster))
	switch {
	case !last.Tried:
		return resource.Judgement{}, true
	case last.Failed:
		return cannotTell("%s", last.Detail), true
	case excludes(last.Namespaces, namespace):
		return cannotTell("not listed: its cluster's namespaces lack %s", namespace), true
	}
	return resource.Judgement{}, false
}

func cannotTell(format string, args ...any) resource.Judgement {
	return resource.Judgement{Verdict: resource.Unknown, Detail: resource.OneLine(fmt.Sprintf(format, args...))}
}

const unproven = "no full sync of what is live has been seen to end well"

// syncObstacleTo is none for an earlier revision, which had to be live and well in its own time.
func (r rollout) syncObstacleTo(revision string) Obstacle {
	if strings.HasPrefix(r.Live, strings.ToLower(revision)) {
		return r.SyncObstacle
	}
	return ""
}

func (r rollout) condition(tx *db.Tx, revision string) (condition Condition, detail string) {
	status := fmt.Sprintf("%s, %s", cmp.Or(r.Sync, "no sync status"), cmp.Or(r.Health, "no health"))
	obstacle := r.syncObstacleTo(revision)
	switch {
	case r.Gone:
		return Undeployed, "gone from its cluster"
	case r.Live == "":
		return Undeployed, "nothing is live: " + status
	case r.Health == "Degraded":
		return Failed, fmt.Sprintf("%s at %s", status, checkout.Short(r.Live))
	case (!r.InSync || obstacle == Unfinished) && (r.Phase == "Failed" || r.Phase == "Error"):
		return Failed, fmt.Sprintf("%s; last sync %s: %s", status, r.Phase, r.Message)
	case obstacle == Unfinished && r.InSync:
		return Changed, fmt.Sprintf("%s at %s, whose sync is still %s", status, checkout.Short(r.Live), r.Phase)
	case obstacle == Unproven && r.InSync && r.StatusObstacle == "":
		return Changed, unproven
	case revision != "" && !r.wasHealthyAt(tx, revision):
		return Changed, fmt.Sprintf("%s at %s, want %s live and Healthy", status,
			checkout.Short(r.Live), checkout.Short(revision))
	case revision == "" && r.Behind:
		return Changed, fmt.Sprintf("%s at %s, behind %s", status, checkout.Short(r.Live), checkout.Short(r.Wanted))
	case r.StatusObstacle == Deleting, r.StatusObstacle == Unassessed:
		return Drifted, fmt.Sprintf("%s at %s, and %s", status, checkout.Short(r.Live), r.StatusObstacle)
	case !r.InSync || r.StatusObstacle != "":
		return Drifted, fmt.Sprintf("%s at %s", status, checkout.Short(r.Live))
	}
	return Current, ""
}

func (r rollout) wasHealthyAt(tx *db.Tx, revision string) bool {
	return tx.Query(wasHealthySQL, sql.Named("application", r.Key), sql.Named("revision", revision)).Exists()
}
