package cd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/internal/selector"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/history"
)

// A listedApp is an app that an observation has seen.
type listedApp struct {
	decode.AppName
	cluster  string
	isStored bool         // the store holds just what was seen of it
	live     history.Live // read only if so
}

// Running is what one app runs: all that it takes to say whether a commit has landed there.
type Running struct {
	Cluster   string       `json:"cluster"`
	Namespace string       `json:"namespace"`
	Name      string       `json:"name"`
	Unseen    string       `json:"unseen"` // why the rest can't be trusted, if it can't
	Live      history.Live `json:"live"`
}

// ReadRunning reads the chosen apps of some reports. A name or a selector that matches nothing is an error.
func ReadRunning(ctx context.Context, store *db.Store, seen []*Report, choice AppChoice) ([]Running, error) {
	apps, err := readListedApps(ctx, store, seen, choice)
	running := make([]Running, len(apps))
	for i, app := range apps {
		running[i] = Running{Cluster: app.cluster, Namespace: app.Namespace, Name: app.Name, Live: app.live}
		report := seen[slices.IndexFunc(seen, func(r *Report) bool { return r.Cluster == app.cluster })]
		switch {
		case report.StaleSince != nil:
			running[i].Unseen = "no app has been reconciled since " + *report.StaleSince + ", so the cluster is stale"
		case !app.isStored:
			running[i].Unseen = cmp.Or(report.whyUnseen,
				"what was listed of it is malformed, or older than what is stored; "+
					"to ask about an old listing, use a new --db")
		}
	}
	return running, err
}

// StoredReports stand for the last observation of one cluster, or of all. An app counts as listed only while that is
// fresh, and didn't fail.
func StoredReports(tx *db.Tx, cluster string) (reports []*Report) {
	type app struct {
		Cluster, Failure string
		decode.AppName
		IsFresh bool
	}
	const query = `
		SELECT w.cluster, w.cluster_failure AS failure, a.api_group AS "group", w.namespace, w.name,
		       NOT w.overdue AND NOT w.unseen AS is_fresh
		FROM internal_watched_applications w CROSS JOIN application a USING (key)
		WHERE ? IN ('', w.cluster) ORDER BY w.cluster`
	for _, a := range db.All[app](tx.Query(query, cluster)) {
		if len(reports) == 0 || reports[len(reports)-1].Cluster != a.Cluster {
			report := &Report{Cluster: a.Cluster, listed: map[decode.AppName]bool{}}
			report.whyUnseen = strings.TrimSuffix("the server hasn't seen it lately: "+a.Failure, ": ")
			if since, isStale := history.StaleSince(tx, a.Cluster, nil); isStale {
				report.StaleSince = &since
			}
			reports = append(reports, report)
		}
		reports[len(reports)-1].listed[a.AppName] = a.IsFresh
	}
	return reports
}

// readListedApps reads what each of the chosen apps runs, on one snapshot.
func readListedApps(ctx context.Context, store *db.Store, seen []*Report, choice AppChoice) ([]listedApp, error) {
	labels, err := selector.Parse(choice.Selector)
	if err != nil {
		return nil, err
	}
	names := choice.Names
	if len(names) == 0 && len(labels) > 0 {
		names = []string{"*"}
	}
	var apps []listedApp
	err = store.Read(ctx, func(tx *db.Tx) error {
		for _, name := range names {
			matches, err := readMatches(tx, seen, name, labels)
			if err != nil {
				return err
			}
			if len(matches) == 0 {
				return noSuchApp(seen, name, choice.Selector)
			}
			apps = append(apps, slices.DeleteFunc(matches, func(app listedApp) bool {
				return slices.ContainsFunc(apps, app.is)
			})...)
		}
		return nil
	})
	return apps, err
}

func (app listedApp) is(other listedApp) bool {
	return app.cluster == other.cluster && app.AppName == other.AppName
}

// readMatches keeps an app that couldn't be read, whatever the selector, since its labels may meet that.
func readMatches(tx *db.Tx, seen []*Report, wanted string, labels selector.Selector) ([]listedApp, error) {
	var matches []listedApp
	for _, app := range listedAs(seen, wanted) {
		if app.isStored {
			var present bool
			app.live, present = history.ReadLive(tx, app.cluster, app.AppName)
			if !present || !labels.Admits(app.live.LabelMap()) {
				continue
			}
		}
		matches = append(matches, app)
	}
	if len(matches) > 1 && !strings.ContainsAny(wanted, "*?[") {
		return nil, ambiguousApp(matches, wanted)
	}
	return matches, nil
}

// listedAs returns, in order, the apps that go by a name or a namespace/name, either of which may be a glob.
func listedAs(seen []*Report, wanted string) []listedApp {
	if !strings.Contains(wanted, "/") {
		wanted = "*/" + wanted
	}
	var matches []listedApp
	for _, report := range seen {
		for listed, isStored := range report.listed {
			if fits, _ := path.Match(wanted, listed.QualifiedName()); fits { // a malformed glob fits nothing
				matches = append(matches, listedApp{AppName: listed, cluster: report.Cluster, isStored: isStored})
			}
		}
	}
	slices.SortFunc(matches, func(a, b listedApp) int {
		return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.QualifiedName(), b.QualifiedName()))
	})
	return matches
}

func noSuchApp(seen []*Report, wanted, labels string) error {
	var clusters, names []string
	for _, report := range seen {
		clusters = append(clusters, report.Cluster)
		for listed := range report.listed {
			names = append(names, listed.Name, listed.QualifiedName())
		}
	}
	where := "cluster " + strings.Join(clusters, ", ")
	switch {
	case len(names) == 0:
		return refusal.NotFound.Errorf("there is no application %q, nor any other, in the listing of %s", wanted, where)
	case labels != "":
		return refusal.NotFound.Errorf("no application %q in %s has the labels %s", wanted, where, labels)
	}
	return refusal.NotFound.Errorf("there is no application %q in %s%s", wanted, where, suggest.Hint(wanted, names))
}

func ambiguousApp(matches []listedApp, wanted string) error {
	places := make([]string, len(matches))
	for i, app := range matches {
		places[i] = fmt.Sprintf("%s in %s (%s)", app.QualifiedName(), app.cluster, app.Group)
	}
	slices.Sort(places)
	const hint = "give namespace/name, and --cluster"
	return refusal.Invalid.Errorf("%q is ambiguous: it is %s; %s", wanted, strings.Join(places, " and "), hint)
}
