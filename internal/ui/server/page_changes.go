package server

import (
	"strconv"
	"time"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
)

const gapsPerPage = 8

type changesBody struct {
	Error     string
	Changes   paged[changeRow]
	Gaps      paged[gapRow]
	Unwatched paged[report.Stretch]
}

type changeRow struct {
	report.Change
	Link link
}

type gapRow struct {
	report.Gap
	Link link
}

func (s *server) changesPage(v *visit) (*page, error) {
	p := &page{Title: "Changes", Template: "changes", Section: "/changes"}
	moved, err := v.pinStretch()
	switch {
	case err != nil:
		p.Body = changesBody{Error: err.Error()}
		return p, nil //nolint:nilerr // it is shown beside the form
	case moved:
		return &page{MovedTo: "/changes?" + v.form.Encode()}, nil
	}
	changes := newPager(v.form, "from", rowsPerPage)
	gaps := newPager(v.form, "gaps", rowsPerSection)
	unwatched := newPager(v.form, "unwatched", gapsPerPage)
	filter := report.ChangeFilter{
		SubjectHolds: v.form.Get("q"),
		Kind:         v.form.Get("kind"),
		Machine:      v.form.Get("machine"),
		Since:        v.form.Get("since"),
		Until:        v.form.Get("until"),
	}
	ranges := report.ChangeRanges{Changes: changes.Range, Gaps: gaps.Range, Unwatched: unwatched.Range}
	list, err := s.Service.Changes(v.Context(), service.ChangesOptions{Filter: filter, Ranges: ranges})
	if isRefusal(err) {
		p.Body = changesBody{Error: err.Error()}
		return p, nil
	}
	body := changesBody{
		Changes:   paged[changeRow]{Rows: v.changeRows(list.Changes.Rows), Pager: pagedOf(changes, list.Changes).Pager},
		Gaps:      paged[gapRow]{Pager: pagedOf(gaps, list.Gaps).Pager},
		Unwatched: pagedOf(unwatched, list.Unwatched),
	}
	for _, gap := range list.Gaps.Rows {
		body.Gaps.Rows = append(body.Gaps.Rows, gapRow{gap, v.linkTo(report.OfApplication, gap.Subject)})
	}
	p.Body = body
	return p, err
}

// pinStretch also gives an end to a stretch such as the last hour, which would otherwise grow.
func (v *visit) pinStretch() (moved bool, err error) {
	if _, err := strconv.Atoi(v.form.Get("from")); err != nil && v.form.Get("from") != "" { // a number is a row's
		v.form.Set("since", v.form.Get("from"))
		v.form.Del("from")
		moved = true
	}
	moved = pinWholeDay(v.form, "since", "until") || moved
	pinned, err := pinTimes(v.form, "since", "until")
	if pinned && !v.form.Has("until") {
		v.form.Set("until", formatTime(time.Now()))
	}
	if err == nil && v.form.Has("until") && v.form.Get("since") > v.form.Get("until") {
		err = refusal.Invalid.Errorf("the stretch ends before it begins")
	}
	return moved || pinned, err
}

func (v *visit) changeRows(changes []report.Change) []changeRow {
	rows := make([]changeRow, len(changes))
	for i, change := range changes {
		rows[i] = changeRow{change, v.linkToChange(change)}
	}
	return rows
}
