package render

import (
	"errors"
	"fmt"
	"strings"

	"github.com/state/state/db/reader"
)

// How much of the SQL's line is shown, in characters before the place and in cells from it on.
const (
	longestLead = 60
	keptOfLead  = 50
	longestRest = 40
)

var flattenBlanks = strings.NewReplacer("\t", " ", "\r", "")

// PointAt makes a query's error show its place in the SQL. An error without a place passes as it is.
func PointAt(err error, sql string) error {
	fault, ok := errors.AsType[*reader.SQLError](err)
	if !ok || fault.Offset < 0 || fault.Offset > len(sql) {
		return err
	}
	before := sql[:fault.Offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	lead := []rune(Safe(flattenBlanks.Replace(before[lineStart:])))
	place := fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+len(lead))

	shownLead := string(lead)
	if len(lead) > longestLead {
		shownLead = "…" + string(lead[len(lead)-keptOfLead:])
	}
	rest, _, _ := strings.Cut(sql[fault.Offset:], "\n")
	shownRest := cut(Safe(flattenBlanks.Replace(rest)), longestRest)
	return fmt.Errorf("%w (%s)\n  %s%s\n  %s^", err, place, shownLead, shownRest, spaces(widthOf(shownLead)))
}
