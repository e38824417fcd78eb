package gate

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/fact"
)

// A topic is what a question reads of one kind of coverage.
type topic struct {
	hasHistory    bool     // which has only what happened in sight
	hasDeploys    bool     // of which CD keeps the last few itself
	isNeeded      bool     // the store must have something of this kind
	needsOnlyRows bool     // and no column that a look may miss
	factKinds     []string // nil for whichever there are
}

// A source is a view that observers fill, with a table by which it is told from a WITH clause of its name.
type source struct {
	view, table string
	kinds       []ledger.CoverageKind
	topic
}

var (
	checks  = []ledger.CoverageKind{ledger.OfChecks}
	facts   = []ledger.CoverageKind{ledger.OfFacts}
	cluster = []ledger.CoverageKind{ledger.OfCluster}

	advisories = []ledger.CoverageKind{ledger.OfAdvisories}

	unitsSource    = source{"units", "verdict", checks, topic{}}
	problemsSource = source{"problems", "receiver", ledger.CoverageKinds, topic{}}
	problemHistory = source{"problem_history", "internal_problem_spans", ledger.CoverageKinds, topic{hasHistory: true}}
	pastProblems   = source{"problems", "internal_problem_spans", ledger.CoverageKinds, topic{}}
	changesSource  = source{"changes", "change", ledger.CoverageKinds, topic{hasHistory: true}}
	factHistory    = source{"fact_history", "internal_closed_fact_spans",
		facts, topic{hasHistory: true, isNeeded: true}}

	sources = []source{
		unitsSource, problemsSource, changesSource, factHistory,
		problemHistory, pastProblems,
		{"advisories", "advisory", advisories, topic{isNeeded: true}},
		{"check_history", "verdict_span", checks, topic{hasHistory: true}},
		{"applications", "application", cluster, topic{isNeeded: true}},
		{"application_sources", "application_source", cluster, topic{isNeeded: true}},
		{"application_resources", "application", cluster, topic{isNeeded: true}},
		{"commits", "git_commit", cluster, topic{isNeeded: true}},
		{"deploy_gaps", "deploy_gap", cluster, topic{isNeeded: true}},
		{"application_history", "application_span", cluster, topic{hasHistory: true, isNeeded: true}},
		{"syncs", "sync", cluster, topic{hasHistory: true, isNeeded: true}},
		{"deploys", "deploy", cluster, topic{hasDeploys: true, isNeeded: true}},
	}

	// The other columns of units come from the manifest and from applies.
	observedColumns = []string{"condition", "origin", "verdict", "detail", "checked_at", "verdict_since", "owes_run"}

	// changeKinds has each kind of change, with the coverage that it takes to see all of them.
	changeKinds = map[string][]ledger.CoverageKind{
		"manifest": nil, "apply": nil, "record": nil, "hold": nil,
		"verdict": checks, "adoption": checks, "fact": facts, "reachability": {ledger.OfChecks, ledger.OfCluster},
		"application": cluster, "deploy": cluster, "sync": cluster, "health": cluster, "revision": cluster,
		"problem": cluster, "spec": cluster, "advisory": advisories,
	}

	// problemKinds is the same for those kinds of problem that one observer finds alone.
	problemKinds = map[problemkind.Kind][]ledger.CoverageKind{ //nolint:exhaustive // any may find the others
		problemkind.Drift: checks, problemkind.Failing: checks,
		problemkind.Unreachable: checks, problemkind.Facts: facts, problemkind.Advisories: advisories,
		problemkind.Unhealthy: cluster, problemkind.FailedSync: cluster, problemkind.AppError: cluster,
		problemkind.Behind: cluster, problemkind.OutOfSync: cluster, problemkind.Stale: cluster,
		problemkind.Cluster: cluster, problemkind.Unreadable: cluster, problemkind.Stuck: cluster,
	}
)

func (i *inquiry) topics() map[ledger.CoverageKind]topic {
	topics := map[ledger.CoverageKind]topic{}
	for _, s := range sources {
		for _, kind := range i.kindsFrom(s) {
			t := topics[kind]
			t.hasHistory = t.hasHistory || s.hasHistory
			t.hasDeploys = t.hasDeploys || s.hasDeploys
			t.isNeeded = t.isNeeded || s.isNeeded
			topics[kind] = t
		}
	}
	t, readsAnyKind := topics[ledger.OfFacts]
	if matches, isRead := i.matchesTopic(); isRead {
		topics[ledger.OfAdvisories] = topic{isNeeded: true, hasHistory: matches.hasHistory}
		if !readsAnyKind {
			topics[ledger.OfFacts] = matches
		}
	} else if kinds := i.factKindsRead(); len(kinds) > 0 && !readsAnyKind {
		topics[ledger.OfFacts] = topic{isNeeded: true, factKinds: kinds}
	} else if kind := i.narrowingKind(); fact.IsKind(kind) && i.reads(factHistory) {
		t.factKinds = []string{kind}
		topics[ledger.OfFacts] = t
	}
	return topics
}

func (i *inquiry) kindsFrom(s source) []ledger.CoverageKind {
	isRead := func(column string) bool { return i.readsColumn(s.view, column) }
	switch ofOneKind, isNarrowed := changeKinds[i.narrowingKind()]; {
	case !i.reads(s), !i.Query.MayRestOn(s.view):
		return nil
	case s.view == unitsSource.view && !i.namesTable(s.table) && !slices.ContainsFunc(observedColumns, isRead):
		return nil
	case s.view == changesSource.view && isNarrowed:
		return ofOneKind
	case s.view == problemsSource.view && problemKinds[problemkind.Kind(i.narrowingKind())] != nil:
		return problemKinds[problemkind.Kind(i.narrowingKind())]
	}
	return s.kinds
}

func (i *inquiry) reads(s source) bool {
	isNamed := i.namesTable(s.table)
	return slices.ContainsFunc(i.usage.Reads, func(r reader.Read) bool {
		return i.usage.IsOfUnion && strings.EqualFold(r.Table, s.view) ||
			r.Table == s.table && (strings.EqualFold(r.Within, s.view) || isNamed && r.Column != "")
	})
}

func (i *inquiry) namesTable(table string) bool {
	return i.tokens.Has("from", table) || i.tokens.Has("join", table)
}

func (i *inquiry) factKindsRead() (kinds []string) {
	for _, read := range i.usage.Reads {
		view := read.Within
		if i.usage.IsOfUnion {
			view = read.Table
		} else if read.Table != "internal_facts" {
			continue
		}
		if kind := strings.ToLower(view); fact.IsKind(kind) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (i *inquiry) readsColumn(view, column string) bool {
	if i.tokens.Has("using") && i.tokens.Has(column) || i.tokens.Has("natural") { // SQLite doesn't report those reads
		return i.tokens.Has(view)
	}
	return slices.ContainsFunc(i.usage.Reads, func(r reader.Read) bool { return r.Table == view && r.Column == column })
}
