package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

func generalFilters() table {
	return table{
		"default|d(default_value?, boolean?, !)":     orDefault,
		"mandatory(msg?, !)":                         mandatory,
		"ternary(true_val, false_val, none_val?, !)": ternary,

		"bool()": toBool,
		"type_debug(!)": func(c call) Value {
			c.isUndefined(c.subject) // which fails for a failure of another kind
			return Text(c.subject.typeName())
		},
		"length|count()": length,
		"string()": func(c call) Value {
			if _, isText := asString(c.subject); isText {
				return c.subject
			}
			return c.newText(c.str(c.subject))
		},
		"attr(name)": func(c call) Value {
			if v := c.attribute(c.subject, c.textOf("name")); v != nil {
				return v
			}
			return c.undefined("it has no attribute %s", c.textOf("name"))
		},
	}
}

func orDefault(c call) Value {
	replacesFalse, isBool := c.or("boolean", Bool(false)).(Bool)
	if !isBool {
		c.wrongType(c.given("boolean"), "true or false")
	}
	if c.isUndefined(c.subject) || bool(replacesFalse) && !IsTrue(c.subject) {
		return c.or("default_value", Text(""))
	}
	return c.subject
}

func mandatory(c call) Value {
	if !c.isUndefined(c.subject) {
		return c.subject
	}
	return c.fail("%s", c.str(c.or("msg", Text(c.subject.(undefined).failure.Message+", and is mandatory"))))
}

func ternary(c call) Value {
	switch {
	case c.subject == None && c.has("none_val"):
		return c.given("none_val")
	case c.isTrue(c.subject):
		return c.given("true_val")
	}
	return c.given("false_val")
}

func toBool(c call) Value {
	if _, isText := asString(c.subject); isText {
		return Bool(slices.Contains([]string{"yes", "on", "true", "1"}, strings.ToLower(c.text(c.subject))))
	}
	number, _ := asFloat(c.subject)
	return Bool(number == 1)
}

func length(c call) Value {
	if _, isText := asString(c.subject); isText {
		return Int(utf8.RuneCountInString(c.text(c.subject)))
	}
	return Int(len(c.rawItems(c.subject)))
}
