package server

import (
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
)

const (
	problemsPerKind = 5
	latestDeploys   = 8
	groupsPerPage   = 12
)

type overviewBody struct {
	Unseen, Wrong []problemsOfKind
	Holds         paged[report.Hold]
	Groups        paged[*report.RoleGroup]
}

type problemsOfKind struct {
	Kind problemkind.Kind
	Rows []problemRow
	Left int
}

func (s *server) overviewPage(v *visit) (*page, error) {
	body := overviewBody{
		Holds:  pagedList(newPager(v.form, "holds", rowsPerSection), v.board.Holds),
		Groups: pagedList(newPager(v.form, "groups", groupsPerPage), v.board.Groups),
	}
	for _, kind := range problemkind.All {
		roots := report.PageOf(v.board.RootCauses(kind), report.Range{Size: problemsPerKind})
		ofKind := problemsOfKind{Kind: kind, Rows: v.problemRows(roots.Rows), Left: roots.Total - len(roots.Rows)}
		switch {
		case roots.Total == 0:
		case roots.Rows[0].Unseen:
			body.Unseen = append(body.Unseen, ofKind)
		default:
			body.Wrong = append(body.Wrong, ofKind)
		}
	}
	return &page{Title: "Overview", Template: "overview", Section: "/", Body: body}, nil
}

func (s *server) problemsPage(v *visit) (*page, error) {
	filter := report.ProblemFilter{Kind: v.form.Get("kind"), Beneath: v.form.Get("beneath")}
	pager := newPager(v.form, "from", rowsPerPage)
	problems, err := v.board.ListProblems(filter, pager.Range)
	if err != nil {
		return nil, err
	}
	body := v.pagedProblems(pager, problems)
	return &page{Title: "Problems", Template: "problems", Section: "/", Body: body}, nil
}

func (v *visit) pagedProblems(p pager, problems report.Page[*report.LinkedProblem]) paged[problemRow] {
	return paged[problemRow]{Rows: v.problemRows(problems.Rows), Pager: pagedOf(p, problems).Pager}
}
