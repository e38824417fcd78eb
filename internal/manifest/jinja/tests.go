package jinja

import (
	"slices"
	"unicode"
)

func generalTests() table {
	return table{
		"defined(!)":    func(c call) Value { return Bool(c.isDefined()) },
		"undefined(!)":  func(c call) Value { return Bool(!c.isDefined()) },
		"none()":        func(c call) Value { return Bool(c.subject == None) },
		"true()":        func(c call) Value { return Bool(c.subject == Bool(true)) },
		"false()":       func(c call) Value { return Bool(c.subject == Bool(false)) },
		"truthy()":      func(c call) Value { return Bool(IsTrue(c.subject)) },
		"falsy()":       func(c call) Value { return Bool(!IsTrue(c.subject)) },
		"sameas(other)": isSameAs,

		"boolean()":           isOfType("bool"),
		"integer()":           isOfType("int"),
		"float()":             isOfType("float"),
		"number()":            isOfType("bool", "int", "float"),
		"string()":            isOfType("str", "Markup"),
		"escaped()":           isOfType("Markup"),
		"mapping()":           isOfType("dict"),
		"iterable|sequence()": isOfType("str", "Markup", "dict", "list", "tuple", "GroupTuple", "range", "Undefined"),

		"eq|equalto|==(other)":    comparing("=="),
		"ne|!=(other)":            comparing("!="),
		"lt|lessthan|<(other)":    comparing("<"),
		"le|<=(other)":            comparing("<="),
		"gt|greaterthan|>(other)": comparing(">"),
		"ge|>=(other)":            comparing(">="),
		"in(seq)":                 comparing("in"),
		"contains(value)":         func(c call) Value { return Bool(c.contains(c.subject, c.given("value"))) },
		"subset|issubset(b)":      func(c call) Value { return c.isSubset(c.subject, c.given("b")) },
		"superset|issuperset(b)":  func(c call) Value { return c.isSubset(c.given("b"), c.subject) },
		"any()": func(c call) Value {
			return Bool(slices.ContainsFunc(c.rawItems(c.subject), c.isTrue))
		},
		"all()": func(c call) Value {
			return Bool(!slices.ContainsFunc(c.rawItems(c.subject), func(item Value) bool { return !c.isTrue(item) }))
		},

		"even()":           func(c call) Value { return c.hasRemainder(Int(2), 0) },
		"odd()":            func(c call) Value { return c.hasRemainder(Int(2), 1) },
		"divisibleby(num)": func(c call) Value { return c.hasRemainder(c.given("num"), 0) },
		"lower()": func(c call) Value {
			return Bool(isOnly(c.anyText(c.subject), unicode.IsLower, unicode.IsUpper))
		},
		"upper()": func(c call) Value {
			return Bool(isOnly(c.anyText(c.subject), unicode.IsUpper, unicode.IsLower))
		},
	}
}

func (c call) isDefined() bool { return !c.isUndefined(c.subject) && c.subject != blank{} }

func isOfType(names ...string) func(call) Value {
	return func(c call) Value { return Bool(slices.Contains(names, c.subject.typeName())) }
}

func comparing(operator string) func(call) Value {
	return func(c call) Value { return Bool(c.holds(operator, c.subject, c.values[0])) }
}

// isSameAs takes only the values of which Python has one each.
func isSameAs(c call) Value {
	other := c.given("other")
	if _, isBool := other.(Bool); !isBool && other != None {
		c.fail("sameas takes true, false or none: compare anything else with ==")
	}
	return Bool(c.subject == other)
}

func (c call) isSubset(part, whole Value) Value {
	members := c.newSet(c.items(whole))
	return Bool(!slices.ContainsFunc(c.items(part), func(item Value) bool { return !members.has(c.key(item)) }))
}

func (c call) hasRemainder(divisor Value, remainder Int) Value {
	c.float(c.subject)
	return Bool(c.equal(c.operate("%", c.subject, divisor), remainder))
}
