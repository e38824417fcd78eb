package server

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

type application struct {
	Key                                           int64
	Cluster, Namespace, Name, Project, Repo, Path string
	Sync, Health, Message, BehindSince            string
	Target, Head, Compared, Applied, Live         string
	ObservedAt, GoneAt                            string
}

func readApplications(tx *txn.Tx, where string, args ...any) (apps []application) {
	var a application
	for range tx.Query(`
		SELECT key, cluster, namespace, name, project, repo_url, path, sync, health, message, iif(behind, behind_since, NULL),
		       target_revision, head_revision, compared_revision, applied_revision, live_revision, observed_at, gone_at
		FROM application WHERE `+where, args...).Each(
		&a.Key, &a.Cluster, &a.Namespace, &a.Name, &a.Project, &a.Repo, &a.Path, &a.Sync, &a.Health, &a.Message, &a.BehindSince,
		&a.Target, &a.Head, &a.Compared, &a.Applied, &a.Live, &a.ObservedAt, &a.GoneAt,
	) {
		apps = append(apps, a)
	}
	return apps
}

func (s *server) applicationsPage(r *http.Request) (*page, error) {
	p := &page{Title: "Applications", Template: "applications", Section: "/applications", Pager: newPager(r, "from", 100)}
	return p, txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		p.Body = trim(p.Pager, readApplications(tx, `
			instr(cluster || '/' || namespace || '/' || name, ?1) AND (gone_at IS NOT NULL) = (?2 = 'gone')
			AND CASE ?2 WHEN 'behind' THEN behind WHEN 'unhealthy' THEN health IS NOT 'Healthy' ELSE 1 END
			ORDER BY health IS 'Healthy', behind IS NOT 1, name, namespace, cluster`+p.Pager.limit(), r.URL.Query().Get("q"), r.URL.Query().Get("show")))
		return nil
	})
}

type applicationDetails struct {
	application
	Timeline *timeline
	Events   []event
}

// An event is a deploy, a failed sync, or a gap in CD's history.
type event struct{ Word, From, At, Revision, Who, Detail string }

func (s *server) applicationPage(r *http.Request) (*page, error) {
	var d applicationDetails
	err := txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		apps := readApplications(tx, `key = ?`, r.URL.Query().Get("key"))
		if len(apps) == 0 {
			return refusal{http.StatusNotFound, errors.New("there is no such application")}
		}
		d.application = apps[0]
		return d.readHistory(tx, r)
	})
	return &page{Title: d.Name, Template: "application", Section: "/applications", Body: d}, err
}

func (d *applicationDetails) readHistory(tx *txn.Tx, r *http.Request) (err error) {
	var e event
	for range tx.Query(`
		SELECT 'deployed', deployed_at, deployed_at AS at, revision, coalesce(initiated_by, iif(automated, 'automated', '')), ''
		FROM deploy WHERE application = ?1
		UNION ALL
		SELECT 'sync ' || phase, started_at, started_at, revision, coalesce(initiated_by, iif(automated, 'automated', '')), message
		FROM sync WHERE application = ?1 AND phase IN ('Failed', 'Error') AND NOT dry_run
		UNION ALL
		SELECT 'missed', not_before, not_after, '', '', missed || ' had left CD''s history before we looked, since ' || not_before
		FROM deploy_gap WHERE application = ?1 AND missed > 0
		ORDER BY at DESC, 1 LIMIT 500`, d.Key).Each(&e.Word, &e.From, &e.At, &e.Revision, &e.Who, &e.Detail) {
		d.Events = append(d.Events, e)
	}
	var firstSeen string
	tx.Query(`SELECT min(first_seen) FROM application_span WHERE application = ?`, d.Key).First(&firstSeen)
	if d.Timeline, err = newTimeline(r, min(cmp.Or(e.From, firstSeen), firstSeen), tx.Now); err != nil {
		return err
	}
	t := d.Timeline
	events := t.track("Deploys and syncs", true)
	tracks := map[string]*track{"live_revision": t.track("Live revision", false), "health": t.track("Health", false), "sync": t.track("Sync", false)}
	gaps := t.track("Gaps", false)
	for _, e := range d.Events {
		if e.Word == "missed" {
			t.add(gaps, e.From, e.At, e.Word, e.Detail)
		} else {
			t.add(events, e.At, e.At, e.Word, ledger.Short(e.Revision))
		}
	}
	var field string
	var v span
	for range tx.Query(`
		SELECT field, value, first_seen, coalesce(last_seen, ?1) FROM application_span
		WHERE application = ?2 AND coalesce(ended_at, ?3) >= ?3 ORDER BY first_seen DESC LIMIT 1500`, d.ObservedAt, d.Key, t.From).
		Each(&field, &v.Value, &v.FirstSeen, &v.LastSeen) {
		t.add(tracks[field], v.FirstSeen, v.LastSeen, ledger.Short(v.Value), "")
	}
	// Each outage of the cluster runs from its first failed run to the next that succeeded.
	for range tx.Query(`
		SELECT started_at, coalesce(lead(started_at) OVER (ORDER BY key), ?3), detail, outcome
		FROM (SELECT *, (outcome = 'unknown') IS NOT lag(outcome = 'unknown') OVER (ORDER BY key) AS turned
		      FROM (SELECT * FROM run WHERE kind = 'cd' AND subject = ?1 ORDER BY key DESC LIMIT 20000) WHERE finished_at >= ?2)
		WHERE turned`, d.Cluster, t.From, t.To).Each(&v.FirstSeen, &v.LastSeen, &v.Detail, &v.Value) {
		if v.Value == "unknown" {
			t.add(gaps, v.FirstSeen, v.LastSeen, "not observed", v.Detail)
		}
	}
	d.Events = d.Events[:min(len(d.Events), mostListed)]
	return nil
}
