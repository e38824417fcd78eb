package service

import (
	"cmp"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
	"github.com/state/state/observers"
)

const maxProblemSeries = 1000

func problemGauges(tx *db.Tx, all []report.Problem) []observers.Gauge {
	counting := report.NotHeld(all)
	report.SortProblems(counting)
	counts := map[problemkind.Kind]int64{}
	for _, p := range counting {
		counts[p.Kind]++
	}
	byKind := observers.Gauge{Name: "problems", Help: "Rows of the view problems that aren't held, by kind."}
	for _, kind := range problemkind.All { // also those with none, so that a graph has no holes
		byKind.Add(counts[kind], "kind", string(kind))
	}
	held := observers.Gauge{Name: "problems_held", Help: "Rows of the view problems that are held."}
	held.Add(int64(len(all) - len(counting)))

	roots := rootCausesInTurns(counting)
	shown := roots[:min(len(roots), maxProblemSeries)]
	omitted := observers.Gauge{Name: "problems_omitted", Help: "Root causes that state_problem has no room for."}
	omitted.Add(int64(len(roots) - len(shown)))
	return []observers.Gauge{byKind, held, rootCauseGauge(tx, shown), omitted}
}

// rootCausesInTurns has one of each kind, then the next of each, so that a flood of one kind hides no other.
func rootCausesInTurns(sorted []report.Problem) []report.Problem {
	var turns [][]report.Problem
	var last report.Problem
	turn := 0
	for i, root := range report.Roots(sorted) {
		p := sorted[i]
		if root != i || report.CompareProblems(p, last) == 0 { // two rows would give one series twice
			continue
		}
		if p.Kind != last.Kind {
			turn = 0
		}
		if turn == len(turns) {
			turns = append(turns, nil)
		}
		turns[turn] = append(turns[turn], p)
		turn++
		last = p
	}
	return slices.Concat(turns...)
}

func rootCauseGauge(tx *db.Tx, roots []report.Problem) observers.Gauge {
	type row struct{ Subject, Project string }
	const projectsSQL = `
		SELECT subject, project FROM internal_watched_applications CROSS JOIN application USING (key)
		UNION ALL
		SELECT i.id, a.project
		FROM internal_application_units u CROSS JOIN instance i USING (key) JOIN application a ON a.key = u.application`
	projects := map[string]string{}
	for r := range db.Rows[row](tx.Query(projectsSQL)) {
		projects[r.Subject] = r.Project
	}
	gauge := observers.Gauge{Name: "problem", Help: "1 for each root cause that isn't held, up to 1,000 of them."}
	none := ""
	for _, p := range roots {
		gauge.Add(1, "kind", string(p.Kind), "subject", p.Subject,
			"machine", *cmp.Or(p.Machine, &none), "cluster", *cmp.Or(p.Cluster, &none), "project", projects[p.Subject])
	}
	return gauge
}
