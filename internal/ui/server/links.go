package server

import (
	"fmt"
	"net/url"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
)

// A link has no URL where its subject has no page, or is gone.
type link struct{ Text, URL string }

func pathWith(path, key, value string) string { return path + "?" + url.Values{key: {value}}.Encode() }

func (v *visit) linkTo(of report.SubjectType, subject string) link {
	l := link{Text: subject}
	switch of {
	case report.OfUnit:
		if v.board.Unit(ledger.UnitID(subject)) != nil {
			l.URL = pathWith("/unit", "id", subject)
		}
	case report.OfMachine:
		if v.board.Machine(subject) != nil {
			l.URL = pathWith("/machine", "name", subject)
		}
	case report.OfApplication:
		if app := v.board.Application(subject); app != nil {
			l.URL = fmt.Sprint("/application?key=", app.Key)
		}
	case report.OfCluster:
		l.URL = pathWith("/applications", "cluster", subject)
	case report.OfProject, report.OfFacts, report.OfAdvisories, report.OfReceiver:
	}
	return l
}

// linkToChange never parses the subject, since a cluster's name may hold anything.
func (v *visit) linkToChange(c report.Change) link {
	switch {
	case c.Kind == "advisory" && c.Detail != nil:
		return linkToExposure(c.Subject)
	case c.Cluster != nil && *c.Cluster == c.Subject:
		return v.linkTo(report.OfCluster, c.Subject)
	case c.Cluster != nil:
		return v.linkTo(report.OfApplication, c.Subject)
	case c.Machine != nil && *c.Machine == c.Subject:
		return v.linkTo(report.OfMachine, c.Subject)
	}
	return v.linkTo(report.OfUnit, c.Subject)
}

// A problemRow is a problem with its links.
type problemRow struct {
	*report.LinkedProblem
	Link, Cause link
}

// IsOld is true of what was known to be wrong before its root cause hid it.
func (p problemRow) IsOld() bool { return !p.Unseen && p.Root != nil && p.Root.Unseen }

func (v *visit) problemRows(problems []*report.LinkedProblem) []problemRow {
	rows := make([]problemRow, len(problems))
	for i, p := range problems {
		rows[i] = problemRow{LinkedProblem: p, Link: v.linkTo(p.SubjectType, p.Subject)}
		if p.SubjectType == report.OfFacts && p.Machine != nil {
			rows[i].Link.URL = v.linkTo(report.OfMachine, *p.Machine).URL
		}
		if p.Root != nil {
			rows[i].Cause = v.linkTo(p.Root.SubjectType, p.Root.Subject)
		}
	}
	return rows
}
