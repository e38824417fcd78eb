package render

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/report"
)

// problems writes a line for each root cause, and the query that has the rest.
func (s Screen) problems(status *report.Status) {
	switch {
	case status.Problems.Total > 0:
		s.heading("Problems")
		s.rootCauses(status.Problems, "  ", status.Now)
		s.Linef("%s in all: state query problems", Count(status.Problems.Total, "problem"))
	case len(status.Holds) > 0:
		s.Linef("\nNo problems outside what is held.")
	default:
		s.Linef("\nNo problems: all that has a check was seen lately, and is right.")
	}
}

func (s Screen) rootCauses(problems report.Problems, indent, now string) {
	var kindWidth, subjectWidth int
	for _, group := range problems.Kinds {
		kindWidth = max(kindWidth, len(group.Kind))
		for _, root := range group.Items {
			subjectWidth = max(subjectWidth, min(widthOf(rootSubject(root)), widestSubject))
		}
	}
	for _, group := range problems.Kinds {
		for _, root := range group.Items {
			s.rootCause(root, indent, kindWidth, subjectWidth, now)
		}
		if more := group.Total - len(group.Items); more > 0 {
			s.Linef("%s  and %d more: state query problems -p kind=%s", indent+spaces(kindWidth), more, group.Kind)
		}
	}
}

func rootSubject(root report.RootCause) string {
	if root.Explains == 0 {
		return Safe(root.Subject)
	}
	return fmt.Sprintf("%s (+%d)", Safe(root.Subject), root.Explains)
}

func (s Screen) rootCause(root report.RootCause, indent string, kindWidth, subjectWidth int, now string) {
	const gapsAndAge = 14
	detailWidth := 200
	if s.isTerminal() {
		detailWidth = max(30, s.Width-len(indent)-kindWidth-subjectWidth-gapsAndAge)
	}
	var age string
	if root.Since != nil {
		age = Age(*root.Since, now)
	}
	kindColor := red
	if root.Unseen {
		kindColor = purple
	}
	kind := s.paint(kindColor, pad(string(root.Kind), kindWidth))
	detail := cut(Safe(ProblemDetail(root.Problem)), detailWidth)
	s.Linef("%s  %s  %8s  %s", indent+kind, pad(rootSubject(root), subjectWidth), age, detail)
	if len(root.Wrong) > 0 {
		s.Linef("%s  beneath it: %s", indent+spaces(kindWidth), Safe(Beneath(root)))
	}
}

// ProblemDetail is its detail on one line.
func ProblemDetail(problem report.Problem) string {
	return strings.ReplaceAll(problem.BareDetail(), "\n", " ")
}

// Beneath names the first few things that are wrong among those that a root cause explains.
func Beneath(root report.RootCause) string {
	var named []string
	for _, problem := range root.Wrong {
		named = append(named, problem.Subject+" ("+string(problem.Kind)+")")
	}
	words := strings.Join(named, ", ")
	if more := root.Explains - len(named); more > 0 {
		words += fmt.Sprintf(" and %d more", more)
	}
	return words
}
