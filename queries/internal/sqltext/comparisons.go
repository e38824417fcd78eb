package sqltext

// longestOperand, in tokens, keeps the cost of a statement with many brackets in line with its length.
const longestOperand = 100

// A Comparison has its operands without the brackets and the calls that only pass a value on.
type Comparison struct {
	Left, Right Tokens
	Operator    string // <, > or =, whether or not it also admits or denies equality
}

// Reversed says the same from the other side.
func (c Comparison) Reversed() Comparison {
	opposite := map[string]string{"<": ">", ">": "<", "=": "="}
	return Comparison{Left: c.Right, Right: c.Left, Operator: opposite[c.Operator]}
}

// Comparisons returns each in both directions. BETWEEN counts as two.
func (all Tokens) Comparisons() (found []Comparison) {
	add := func(left Tokens, operator string, right Tokens) {
		c := Comparison{Left: left.core(), Operator: operator, Right: right.core()}
		found = append(found, c, c.Reversed())
	}
	for i, token := range all {
		before, after := all[:i], all[i+1:]
		switch {
		case token.Is("<", "<=", ">", ">="):
			add(before.lastOperand(), token.Text[:1], after.firstOperand())
		case token.Is("=", "==", "<>", "!="):
			add(before.lastOperand(), "=", after.firstOperand())
		case token.Is("between"):
			low := after.firstOperand()
			add(before.lastOperand(), ">", low)
			if rest := after[len(low):]; rest.At(0).Is("and") {
				add(before.lastOperand(), "<", rest[1:].firstOperand())
			}
		}
	}
	return found
}

func (all Tokens) firstOperand() Tokens {
	if all.At(0).Is("(") || all.At(0).IsName() && all.At(1).Is("(") {
		_, closing := all.Arguments()
		return all[:closing+1]
	}
	return all[:min(len(all), 1)]
}

func (all Tokens) lastOperand() Tokens {
	if all.At(len(all) - 1).Is("not") {
		all = all[:len(all)-1]
	}
	depth := 0
	for i := len(all) - 1; i >= max(0, len(all)-longestOperand); i-- {
		switch {
		case all[i].Is(")"):
			depth++
		case all[i].Is("("):
			depth--
		}
		if depth > 0 {
			continue
		}
		before := all.At(i - 1)
		isKeyword := before.Is("and", "or", "not", "where", "on", "having", "when", "then", "else", "select", "by")
		if all[i].Is("(") && before.IsName() && !isKeyword {
			return all[i-1:]
		}
		return all[i:]
	}
	return nil
}

func (all Tokens) core() Tokens {
	for {
		switch {
		case all.At(0).Is("(", "select"):
			all = all[1:]
		case all.At(0).Is("min", "max", "coalesce", "ifnull") && all.At(1).Is("("):
			all = all[2:]
		default:
			return all.firstOperand()
		}
	}
}
