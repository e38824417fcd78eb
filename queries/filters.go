package queries

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/queries/internal/sqltext"
)

// What a query's text shows it to be about. A filter counts only if each SELECT that reads observations has it as a
// condition of its own: under OR or NOT, or in just one of two, it narrows nothing.

var (
	// unobserved are the views whose rows come from the manifest and from our own work.
	unobserved = []string{"machines", "clusters", "edges", "ownership", "runs", "applies", "coverage", "fact_coverage"}

	historyViews = []string{"changes", "check_history", "fact_history", "application_history", "syncs", "deploys"}
)

// observingSelects is nil if the text doesn't show them.
func observingSelects(sql string) []sqltext.Select {
	selects, _ := sqltext.Split(sql).Selects()
	for i := range selects {
		selects[i].Tables = slices.DeleteFunc(selects[i].Tables, func(t string) bool {
			return slices.Contains(unobserved, t)
		})
	}
	return slices.DeleteFunc(selects, func(s sqltext.Select) bool { return len(s.Tables) == 0 })
}

// A Narrowing is a name or a glob that a query's rows are held to.
type Narrowing struct {
	Of        NameType
	Name      string
	Parameter string // that gave it, if the query's text doesn't say what its type is
}

// pins returns the literals and the parameters that all of a query's rows are held to in a column, or nil.
func (q Query) pins(column string) (values []sqltext.Token) {
	for _, s := range observingSelects(q.SQL) {
		value, isPinned := pinOf(s, column)
		if !isPinned || len(s.Tables) > 1 && !slices.Contains(s.JoinedOn, column) {
			return nil
		}
		if !value.Is(column) { // which ties a subquery to the rows around it
			values = append(values, value)
		}
	}
	return values
}

func pinOf(s sqltext.Select, column string) (value sqltext.Token, isPinned bool) {
	for _, condition := range s.Conditions {
		found, is := condition.Pins(column)
		if is && found.Is(column) {
			value, isPinned = found, true
		} else if is && !found.IsName() {
			return found, true
		}
	}
	return value, isPinned
}

// OnlyFiltersBy reports whether all of a query's rows are held to the parameter of a column's name.
func (q Query) OnlyFiltersBy(column string) bool {
	pins := q.pins(column)
	return pins != nil && !slices.ContainsFunc(pins, func(pin sqltext.Token) bool { return pin.Text[1:] != column })
}

// narrowingsInText is nil unless each pin of the column has a value.
func (q Query) narrowingsInText(column string, values map[string]reader.Value) (narrowings []Narrowing) {
	for _, pin := range q.pins(column) {
		n := Narrowing{Of: NameType(column)}
		n.Name, _ = pin.Literal()
		if name, isParameter := pin.Parameter(); isParameter {
			n.Parameter, n.Name = name, values[name].String()
		}
		if column == "id" || column == "subject" {
			n = machineOf(n.Name)
		}
		if n.Name == "" {
			return nil
		}
		narrowings = append(narrowings, n)
	}
	return narrowings
}

// machineOf has no name unless the subject is a unit's id, or a glob of some.
func machineOf(subject string) Narrowing {
	_, machine, _ := strings.Cut(subject, "@")
	return Narrowing{Of: OfMachine, Name: machine}
}

// A TimeFilter is what one SELECT of history holds its times to: expressions of constants and parameters.
type TimeFilter struct {
	Lower, Upper string // empty where it has no such bound
	IsOfOpenRows bool
}

// TimeFilters has one for each SELECT that may read history.
func (q Query) TimeFilters() (filters []TimeFilter) {
	isView := func(table string) bool {
		return slices.ContainsFunc(Views(), func(v View) bool { return v.Name == table })
	}
	whole := newStatement(q.SQL)
	for _, s := range observingSelects(q.SQL) {
		history := slices.DeleteFunc(s.Tables, func(t string) bool {
			return isView(t) && !slices.Contains(historyViews, t)
		})
		if len(history) == 1 {
			filters = append(filters, whole.timeFilter(q.SQL, s.Conditions))
		} else if len(history) > 1 { // the text doesn't show which of them a bound is on
			filters = append(filters, TimeFilter{})
		}
	}
	return filters
}

func (s statement) timeFilter(sql string, conditions []sqltext.Tokens) (f TimeFilter) {
	isColumn := func(t sqltext.Token) bool { return t.IsName() && !t.Is("strftime", "date") }
	for _, condition := range conditions {
		f.IsOfOpenRows = f.IsOfOpenRows || len(condition) == 3 && condition.Has("ended_at", "is", "null")
		for _, c := range condition.Bounds() {
			if s.formOf(c.Left) != columnForm || len(c.Right) == 0 || slices.ContainsFunc(c.Right, isColumn) {
				continue
			}
			bound := sql[c.Right[0].Start:c.Right[len(c.Right)-1].End]
			switch c.Operator {
			case ">":
				f.Lower = bound
			case "<":
				f.Upper = bound
			}
		}
	}
	return f
}
