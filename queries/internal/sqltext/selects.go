package sqltext

import "slices"

// A Select is one SELECT of a statement, without those within it.
type Select struct {
	Tables []string // that it names, but for WITH clauses and functions

	// Conditions are the parts of its WHERE that each row must meet.
	Conditions []Tokens

	// JoinedOn are the columns that its USING or an ON makes equal in two tables.
	JoinedOn []string
}

// deepestSelect keeps the cost in line with the statement's length.
const deepestSelect = 20

// Selects returns all of them, and false if they are nested too deeply to tell.
func (all Tokens) Selects() (selects []Select, ok bool) {
	withNames := map[string]bool{}
	depth := 0
	for i, token := range all {
		depth += token.nesting()
		switch {
		case depth > deepestSelect:
			return nil, false
		case token.Is("as") && all.At(i+1).Is("(", "materialized", "not"):
			withNames[all[:i].lastOperand().At(0).Text] = true
		}
	}
	for i, token := range all {
		if token.Is("select") {
			selects = append(selects, all[i+1:].until("union", "except", "intersect").asSelect(withNames))
		}
	}
	return selects, true
}

func (t Token) nesting() int {
	switch t.Text {
	case "(", "case":
		return 1
	case ")", "end":
		return -1
	}
	return 0
}

// until ends at one of some words that isn't in brackets, or at the bracket that closes what the tokens begin in.
func (all Tokens) until(words ...string) Tokens {
	depth := 0
	for i, token := range all {
		if depth += token.nesting(); depth < 0 || depth == 0 && token.Is(words...) {
			return all[:i]
		}
	}
	return all
}

// after is what follows the first of a word that isn't in brackets.
func (all Tokens) after(word string) Tokens { return all[min(len(all.until(word))+1, len(all)):] }

func (all Tokens) asSelect(withNames map[string]bool) (s Select) {
	endings := []string{"group", "order", "limit", "window", ";"}
	from := all.after("from").until(append(endings, "where")...)
	for len(from) > 0 {
		table := from.until(",", "join")
		if name := table.At(0); name.IsName() && !table.At(1).Is("(") && !withNames[name.Text] {
			s.Tables = append(s.Tables, name.Text)
		} else if name.Is("(") && !table.At(1).Is("select", "with", "values") {
			s.Tables = append(s.Tables, "", "") // a join in brackets
		}
		s.JoinedOn = append(s.JoinedOn, table.joinedOn()...)
		from = from[min(len(table)+1, len(from)):]
	}
	s.Conditions = all.after("where").until(endings...).conjuncts()
	return s
}

func (all Tokens) joinedOn() (columns []string) {
	for _, token := range all.after("using") {
		columns = append(columns, token.Text)
	}
	for _, condition := range all.after("on").until("left", "cross", "inner").conjuncts() {
		if len(condition) == 3 && condition[1].Is("=", "==") && condition[0].Text == condition[2].Text {
			columns = append(columns, condition[0].Text)
		}
	}
	return columns
}

// conjuncts are the parts that AND joins. With an OR outside brackets, the whole is one.
func (all Tokens) conjuncts() (parts []Tokens) {
	if all.At(0).Is("(") && !all.At(1).Is("select") && len(all[1:].until()) == len(all)-2 {
		return all[1 : len(all)-1].conjuncts()
	}
	if len(all.until("or")) < len(all) {
		return []Tokens{all}
	}
	for len(all) > 0 {
		part := all.until("and")
		if len(part.until("between")) < len(part) && len(part) < len(all) {
			part = all[:len(part)+1+len(all[len(part)+1:].until("and"))]
		}
		if part.At(0).Is("(") && len(part) < len(all) || len(parts) > 0 && part.At(0).Is("(") {
			parts = append(parts, part.conjuncts()...)
		} else {
			parts = append(parts, part)
		}
		all = all[min(len(part)+1, len(all)):]
	}
	return parts
}

// Pins returns the literal or the parameter that a condition holds a column to, as in machine = :machine. It may first
// let all through if that parameter is NULL.
func (all Tokens) Pins(column string) (value Token, is bool) {
	if len(all) == 7 && all[1:4].Has("is", "null", "or") && all[0].Text == all[6].Text {
		all = all[4:]
	}
	if len(all) != 3 || !all[1].Is("=", "==", "glob") {
		return Token{}, false
	}
	if all[2].Is(column) && !all[1].Is("glob") {
		all = Tokens{all[2], all[1], all[0]}
	}
	return all[2], all[0].Is(column)
}

// Bounds returns the comparisons of a condition that is nothing else.
func (all Tokens) Bounds() []Comparison {
	left := all.firstOperand()
	operator := all.At(len(left))
	if !operator.Is("<", "<=", ">", ">=", "between") || slices.ContainsFunc(all, func(t Token) bool {
		return t.Is("or", "not", "select", "is")
	}) {
		return nil
	}
	return all.Comparisons()
}
