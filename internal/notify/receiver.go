package notify

import (
	"encoding/json"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/report"
)

type receiver struct {
	Key, Name string
	Settings  string
	RetryAt   string // before which it has asked to be sent nothing

	config manifest.Receiver
}

func readReceivers(tx *db.Tx) []receiver {
	all := db.All[receiver](tx.Query(`SELECT key, name, settings, retry_at FROM receiver ORDER BY name`))
	for i := range all {
		tx.Fail(json.Unmarshal([]byte(all[i].Settings), &all[i].config))
	}
	return all
}

// wants is never true of a receiver's own failure, which would be over by the time it heard.
func (r receiver) wants(tx *db.Tx, now *present, p report.Problem) bool {
	const hasTag = `
		SELECT 1 FROM instance, json_each(tags) tag
		WHERE instance.id = ? AND is_unit AND tag.value IN (SELECT value FROM json_each(?))`
	only := r.config
	switch {
	case p.SubjectType == report.OfReceiver && p.Subject == r.Name:
		return false
	case only.Kinds != nil && !slices.Contains(only.Kinds, p.Kind):
		return false
	case !r.wantsPlace(now, p):
		return false
	case only.Tags != nil:
		return p.SubjectType == report.OfUnit && tx.Query(hasTag, p.Subject, db.JSON(only.Tags)).Exists()
	}
	return true
}

// wantsPlace lets either through where a receiver names both machines and apps, since no problem is of both.
func (r receiver) wantsPlace(now *present, p report.Problem) bool {
	only := r.config
	namesApps := only.Clusters != nil || r.choosesApps()
	switch {
	case only.Machines == nil && !namesApps:
		return true
	case p.Machine != nil:
		return slices.Contains(only.Machines, *p.Machine)
	case p.Cluster == nil || !namesApps || !admits(only.Clusters, *p.Cluster):
		return false
	case !r.choosesApps():
		return true
	case p.SubjectType == report.OfCluster: // its apps can't be seen
		return slices.ContainsFunc(now.appsIn[*p.Cluster], r.wantsApp)
	}
	a := now.appOf(p)
	return a != nil && r.wantsApp(a)
}

func (r receiver) choosesApps() bool { return r.config.Projects != nil || len(r.config.Selector) > 0 }

func (r receiver) wantsApp(a *app) bool {
	var labels map[string]string
	_ = json.Unmarshal(a.Labels, &labels) // it may have none
	return admits(r.config.Clusters, a.Cluster) && admits(r.config.Projects, a.Project) &&
		r.config.Selector.Admits(labels)
}

func admits(filters []string, name string) bool {
	matches := func(filter string) bool { return manifest.NameMatches(filter, name) }
	return filters == nil || slices.ContainsFunc(filters, matches)
}

// Unmatched names the receivers whose filters leave out every app that is known, as a typo would.
func Unmatched(tx *db.Tx) (names []string) {
	apps := db.All[app](tx.Query(`
		SELECT cluster, project, labels FROM application WHERE key IN (SELECT key FROM internal_watched_applications)`))
	for _, r := range readReceivers(tx) {
		wants := func(a app) bool { return r.wantsApp(&a) }
		if len(apps) > 0 && !slices.ContainsFunc(apps, wants) {
			names = append(names, r.Name)
		}
	}
	return names
}
