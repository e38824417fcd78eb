package server

import (
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

const rowsPerSection = 20

func (s *server) unitsPage(v *visit) (*page, error) {
	pager := newPager(v.form, "from", rowsPerPage)
	filter := report.UnitFilter{
		IDHolds:   v.form.Get("q"),
		Path:      v.form.Get("path"),
		Condition: v.form.Get("condition"),
		Verdict:   v.form.Get("verdict"),
		Severity:  v.form.Get("standing"),
		Machine:   v.form.Get("machine"),
		Group:     v.form.Get("group"),
	}
	units, err := v.board.ListUnits(filter, pager.Range)
	body := filteredOf(pagedOf(pager, units), err)
	return &page{Title: "Units", Template: "units", Section: "/units", Body: body}, nil
}

type unitBody struct {
	*report.UnitHistory
	Listed   *report.ListedUnit
	Problems []problemRow
	Suspects suspects
	Timeline *timeline

	ListedSpans           paged[report.VerdictSpan]
	ListedApplies         paged[report.Applied]
	Dependencies, Needing paged[neighbour]
}

type neighbour struct {
	*report.ListedUnit
	Kind report.EdgeKind
}

func (s *server) unitPage(v *visit) (*page, error) {
	spans := newPager(v.form, "spans", rowsPerSection)
	applies := newPager(v.form, "applies", rowsPerSection)
	needs := newPager(v.form, "needs", rowsPerSection)
	neededBy := newPager(v.form, "needed", rowsPerSection)
	unit, err := s.Service.Unit(v.Context(), service.UnitOptions{
		ID:    ledger.UnitID(v.form.Get("id")),
		Since: v.form.Get("since"),
		Ranges: report.UnitRanges{
			Spans: spans.Range, Applies: applies.Range, Needs: needs.Range, NeededBy: neededBy.Range,
		},
	})
	if err != nil {
		return nil, err
	}
	body := unitBody{
		UnitHistory:   unit,
		Listed:        v.listedUnit(unit.ID),
		Problems:      v.problemRows(v.board.ProblemsOf(report.OfUnit, unit.ID.String())),
		Timeline:      unitTimeline(unit),
		ListedSpans:   pagedOf(spans, unit.Spans),
		ListedApplies: pagedOf(applies, unit.Applies),
		Dependencies:  v.neighbours(pagedOf(needs, unit.Needs)),
		Needing:       v.neighbours(pagedOf(neededBy, unit.NeededBy)),
	}
	body.Suspects, err = s.suspectsOf(v, unit.ID.String(), len(body.Problems))
	return &page{Title: unit.ID.String(), Template: "unit", Section: "/units", Body: body}, err
}

// listedUnit finds a unit on the board. One that is newer than the board counts as unseen.
func (v *visit) listedUnit(id ledger.UnitID) *report.ListedUnit {
	if listed := v.board.Unit(id); listed != nil {
		return listed
	}
	return &report.ListedUnit{ID: id, Severity: report.Unseen}
}

func (v *visit) neighbours(edges paged[report.Neighbour]) paged[neighbour] {
	listed := paged[neighbour]{Pager: edges.Pager}
	for _, edge := range edges.Rows {
		listed.Rows = append(listed.Rows, neighbour{v.listedUnit(edge.ID), edge.Kind})
	}
	return listed
}

func unitTimeline(unit *report.UnitHistory) *timeline {
	t := newTimeline(unit.Window)
	verdicts := t.addTrackWithGaps("Verdicts", unit.Gaps)
	for _, span := range unit.DrawnSpans {
		verdicts.addWatched(span.FirstSeen, span.LastSeen, string(span.Verdict), span.Detail)
	}
	applies := t.addTrackOfMoments("Applies")
	for _, step := range unit.DrawnApplies {
		applies.add(step.StartedAt, step.StartedAt, step.Outcome, string(step.Action))
	}
	return t
}
