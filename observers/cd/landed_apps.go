package cd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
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
		return fmt.Errorf("there is no application %q, nor any other, in the listing of %s", wanted, where)
	case labels != "":
		return fmt.Errorf("no application %q in %s has the labels %s", wanted, where, labels)
	}
	return fmt.Errorf("there is no application %q in %s%s", wanted, where, suggest.Hint(wanted, names))
}

func ambiguousApp(matches []listedApp, wanted string) error {
	places := make([]string, len(matches))
	for i, app := range matches {
		places[i] = fmt.Sprintf("%s in %s (%s)", app.QualifiedName(), app.cluster, app.Group)
	}
	slices.Sort(places)
	const hint = "give namespace/name, and --cluster"
	return fmt.Errorf("%q is ambiguous: it is %s; %s", wanted, strings.Join(places, " and "), hint)
}
