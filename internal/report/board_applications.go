package report

import (
	"cmp"
	_ "embed" // for the SQL
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/selector"
	"github.com/state/state/queries"
)

//go:embed sql/application_list.sql
var applicationListSQL string

// A ListedApplication is an application on the board.
type ListedApplication struct {
	Key                      int64
	Cluster, Namespace, Name string
	ShortCluster             string // the end of an ARN, if no other cluster's ends so
	Project                  string
	Sync, Health             string
	Head, Compared, Live     string // revisions
	BehindSince              string // empty unless it is behind
	ObservedAt, GoneAt       string
	Activity                 string // syncing, retrying or deleting; empty at rest

	Severity Severity
	Hold     *ledger.Hold
	Problems []*LinkedProblem // its own, after those of its cluster that hide it

	foldedSubject string
	foldedLabels  map[string]string
	isLongGone    bool
}

// Subject is its name in problems and changes.
func (a *ListedApplication) Subject() string { return a.Cluster + "/" + a.Namespace + "/" + a.Name }

type applicationRow struct {
	ListedApplication
	Labels                      string
	Missed, Unwatched, LongGone bool
}

func (b *Board) readApplications(tx *db.Tx) {
	b.applicationByName = map[string]*ListedApplication{}
	b.ApplicationTally = Tally{}
	b.clusterNames = db.All[string](tx.Query(`SELECT name FROM cluster ORDER BY name`))
	shortNames := shortClusterNames(b.clusterNames)
	for row := range db.Rows[applicationRow](tx.Query(applicationListSQL)) {
		a := &row.ListedApplication
		a.foldedSubject = fold(a.Subject())
		a.ShortCluster = shortNames[a.Cluster]
		a.isLongGone = row.LongGone
		_ = json.Unmarshal([]byte(fold(row.Labels)), &a.foldedLabels) // it may have none
		b.judge(a, row)
		b.applications = append(b.applications, a)
		if b.applicationByName[a.Subject()] == nil || a.Severity != Gone {
			b.applicationByName[a.Subject()] = a
		}
		if !a.isLongGone {
			b.ApplicationTally[a.Severity]++
		}
	}
	slices.SortStableFunc(b.applications, func(a, b *ListedApplication) int {
		return cmp.Or(b.urgency()-a.urgency(), a.Severity.compare(b.Severity))
	})
}

func shortClusterNames(names []string) map[string]string {
	uses := map[string]int{}
	for _, name := range names {
		uses[path.Base(name)]++
	}
	short := map[string]string{}
	for _, name := range names {
		short[name] = name
		if strings.HasPrefix(name, "arn:") && uses[path.Base(name)] == 1 {
			short[name] = path.Base(name)
		}
	}
	return short
}

// urgency is highest for a sync that is retrying, and next for one that is running, as far as can be seen now.
func (a *ListedApplication) urgency() int {
	if a.Severity.IsOld() {
		return 0
	}
	return 1 + slices.Index([]string{"syncing", "retrying"}, a.Activity)
}

func (b *Board) judge(a *ListedApplication, row applicationRow) {
	if a.GoneAt != "" {
		a.Severity = Gone
		return
	}
	for _, p := range b.ProblemsOf(OfCluster, a.Cluster) {
		// Where only some of a cluster's apps are unseen, those are marked or have problems of their own.
		isOfOthers := p.Kind == problemkind.Cluster && !row.Missed || p.Kind == problemkind.Quiet && p.Explains > 0
		if !isOfOthers {
			a.Problems = append(a.Problems, p)
		}
	}
	a.Problems = append(a.Problems, b.ProblemsOf(OfApplication, a.Subject())...)
	a.Severity = severityOf(a.Problems)
	if row.Unwatched {
		a.Severity = Unseen
	}
	isAtRest := a.Sync == "Synced" && a.Health == "Healthy" && a.BehindSince == ""
	if !isAtRest { // as within its grace
		a.Severity = a.Severity.worse(Pending)
	}
	if a.Hold = b.held.Application(a.Subject(), a.Cluster); a.Hold != nil {
		a.Severity = Held
	}
}

// Application finds one as cluster/namespace/name. It is nil for one that was never seen.
func (b *Board) Application(subject string) *ListedApplication { return b.applicationByName[subject] }

// ApplicationByKey is nil likewise.
func (b *Board) ApplicationByKey(key int64) *ListedApplication {
	if i := slices.IndexFunc(b.applications, func(a *ListedApplication) bool { return a.Key == key }); i >= 0 {
		return b.applications[i]
	}
	return nil
}

// ClusterNames are those of the store, in order.
func (b *Board) ClusterNames() []string { return b.clusterNames }

// IsClusterUnseen reports whether any of what is stored of a cluster is old.
func (b *Board) IsClusterUnseen(name string) bool { return len(b.ProblemsOf(OfCluster, name)) > 0 }

// An ApplicationFilter is as a UnitFilter.
type ApplicationFilter struct {
	NameHolds        string // of cluster/namespace/name
	Cluster, Project string
	Labels           string // a selector
	Show             string // a severity, behind, unhealthy or long gone, which is over a week; by default all not gone
}

// ListApplications has syncs that are under way first, then the worst, and then goes by name.
func (b *Board) ListApplications(filter ApplicationFilter, r Range) (Page[*ListedApplication], error) {
	labels, err := selector.Parse(fold(filter.Labels))
	if err != nil {
		return Page[*ListedApplication]{}, refusal.Invalid.Wrap(err)
	}
	var knownProjects, knownNames []string
	for _, a := range b.applications {
		knownProjects = append(knownProjects, a.Project)
		knownNames = append(knownNames, a.Name)
	}
	clusters, clusterErr := namesMatching(queries.OfCluster, filter.Cluster, b.clusterNames)
	projects, projectErr := namesMatching(queries.OfProject, filter.Project, knownProjects)
	names, nameErr := namesHolding(queries.OfApp, filter.NameHolds, knownNames)
	holds, show := fold(filter.NameHolds), fold(filter.Show)
	hasSubject := func(a *ListedApplication) bool { return holdsOrMatches(holds, a.foldedSubject) }
	if nameErr != nil && slices.ContainsFunc(b.applications, hasSubject) {
		nameErr = nil
	}
	if err := cmp.Or(clusterErr, projectErr, nameErr); err != nil {
		return Page[*ListedApplication]{}, err
	}
	return pageWhere(b.applications, r, func(a *ListedApplication) bool {
		return a.isShownBy(show) && clusters.admits(a.Cluster) && projects.admits(a.Project) &&
			(names[a.Name] || hasSubject(a)) && labels.Admits(a.foldedLabels)
	}), nil
}

func (a *ListedApplication) isShownBy(show string) bool {
	switch show {
	case "":
		return a.Severity != Gone
	case "gone":
		return a.Severity == Gone && !a.isLongGone
	case "long gone":
		return a.isLongGone
	case "behind":
		return a.Severity != Gone && a.BehindSince != ""
	case "unhealthy":
		return a.Severity != Gone && a.Health != "Healthy"
	}
	return string(a.Severity) == show
}
