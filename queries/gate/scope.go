package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/queries"
)

// places are the machines and the clusters that a question is about.
type places struct {
	isNarrowed         bool // otherwise it is about all
	machines, clusters []string
}

// placesSQL finds the machines or the clusters that a name of some type stands for.
//
//nolint:exhaustive // the other types name no place
var placesSQL = map[queries.NameType]string{
	queries.OfMachine: `SELECT name FROM host WHERE name = :name OR name GLOB :name`,
	queries.OfRole:    `SELECT name FROM host, json_each(roles) role WHERE role.value GLOB :name AND NOT retired`,
	queries.OfCluster: `SELECT name FROM cluster WHERE name = :name OR name GLOB :name`,
}

func (i *inquiry) places() (p places) {
	for _, n := range i.Query.Narrowings(i.Values) {
		if placesSQL[n.Of] == "" {
			continue
		}
		found := i.column(placesSQL[n.Of], parameters{"name": reader.TextOf(n.Name)})
		if n.Of == queries.OfCluster {
			p.clusters = append(p.clusters, found...)
		} else {
			p.machines = append(p.machines, found...)
		}
		p.isNarrowed = true
		if len(found) == 0 && !i.IsAtSite && !i.knows(n) {
			return places{}
		}
	}
	return p
}

// knows is for a name that only history may have. It refuses one from a parameter that the store has never heard of.
func (i *inquiry) knows(n queries.Narrowing) bool {
	err := i.checkKnown(n.Of, n.Name)
	if n.Parameter != "" {
		i.err = cmp.Or(i.err, err)
	}
	return err == nil
}

// condition is for rows with a machine and a cluster. Each form can go by an index.
func (p places) condition() string {
	const machines = `machine IN (SELECT value FROM json_each(:machines))`
	switch {
	case !p.isNarrowed:
		return "TRUE"
	case len(p.clusters) == 0:
		return machines
	}
	return `(` + machines + ` OR cluster IN (SELECT value FROM json_each(:clusters)))`
}

func (p places) parameters() parameters {
	return parameters{"machines": reader.TextOf(db.JSON(p.machines)), "clusters": reader.TextOf(db.JSON(p.clusters))}
}

// narrowingKind is the value of a saved query's parameter kind, if that names kinds.
func (i *inquiry) narrowingKind() string {
	isKind := func(p queries.Parameter) bool { return p.Name == "kind" && p.Of == queries.OfKind }
	if slices.ContainsFunc(i.Query.Parameters, isKind) {
		return i.given("kind")
	}
	return ""
}

// A window is the time that a question is about. An empty since is as far back as there is anything to tell.
type window struct {
	isNow        bool
	since, until string
}

const endOfTime = "9999"

func (i *inquiry) window(topics map[ledger.CoverageKind]topic) window {
	isTime := func(name string) bool {
		return slices.ContainsFunc(i.Query.Parameters, func(p queries.Parameter) bool {
			return p.Name == name && p.Type == "time"
		})
	}
	readsHistory := false
	for _, t := range topics {
		readsHistory = readsHistory || t.hasHistory || t.hasDeploys
	}
	switch {
	case i.At != nil:
		at := i.At.UTC().Format(time.RFC3339)
		return window{since: at, until: at}
	case !readsHistory:
		return window{isNow: true}
	case isTime("at") && i.given("at") != "":
		return window{since: i.given("at"), until: i.given("at")}
	case isTime("since"):
		return window{since: i.given("since"), until: cmp.Or(i.given("until"), endOfTime)}
	case i.Query.IsShipped():
		return window{isNow: true}
	}
	return i.windowInText()
}

// windowInText takes in each stretch that the query holds its times to.
func (i *inquiry) windowInText() window {
	filters := i.Query.TimeFilters()
	if len(filters) == 0 {
		return window{until: endOfTime}
	}
	w := window{isNow: true, since: endOfTime}
	for _, f := range filters {
		if f.IsOfOpenRows {
			w.until = endOfTime
			continue
		}
		w.isNow = false
		w.since = min(w.since, i.valueOf(f.Lower))
		w.until = max(w.until, cmp.Or(i.valueOf(f.Upper), endOfTime))
	}
	return w
}

// valueOf is empty for an expression that is, or that has no value on its own.
func (i *inquiry) valueOf(expression string) string {
	var value reader.TextRows
	if expression == "" || i.conn.QueryOwn(i.ctx, "SELECT "+expression, i.Values, &value) != nil {
		return ""
	}
	return value[0][0]
}
