package server

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/queries/gate"
)

const gapsPerPage = 8

type changesBody struct {
	Error     string
	Link      string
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
	moved, err := pinStretchOfChanges(v.form)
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
		Link:      linkToStretch(v.form),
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

// pinStretchOfChanges also takes from= for since=, unless that is the number of a row.
func pinStretchOfChanges(form url.Values) (moved bool, err error) {
	_, notNumber := strconv.Atoi(form.Get("from"))
	isRenamed := notNumber != nil && form.Get("from") != ""
	if isRenamed {
		form.Set("since", form.Get("from"))
		form.Del("from")
	}
	moved, err = pinStretch(form, "since", "until")
	return moved || isRenamed, err
}

// linkToStretch gives an end to a stretch such as the last hour, which would otherwise grow.
func linkToStretch(form url.Values) string {
	ended := maps.Clone(form)
	ended.Set("until", cmp.Or(form.Get("until"), formatTime(time.Now())))
	return "/changes?" + ended.Encode()
}

// Kinds are those to choose from.
func (changesBody) Kinds() []string { return gate.ChangeKinds() }

func (v *visit) changeRows(changes []report.Change) []changeRow {
	rows := make([]changeRow, len(changes))
	for i, change := range changes {
		rows[i] = changeRow{change, v.linkToChange(change)}
	}
	return rows
}
