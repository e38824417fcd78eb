package jinja

import (
	"regexp"
	"strings"
	"sync"
)

func versionTests() table {
	return table{"version|version_compare(version, operator?, strict?, version_type?)": compareVersions}
}

var versionOperators = map[string]string{
	"eq": "==", "==": "==", "=": "==", "ne": "!=", "!=": "!=", "<>": "!=",
	"lt": "<", "<": "<", "le": "<=", "<=": "<=", "gt": ">", ">": ">", "ge": ">=", ">=": ">=",
}

func compareVersions(c call) Value {
	operator := versionOperators[c.textOr("operator", "eq")]
	if operator == "" || !IsTrue(c.subject) || !c.flag("version") || c.has("strict") && c.has("version_type") {
		c.fail("version takes two versions that aren't empty, an operator such as >= or ge, and strict or version_type")
	}
	parse := call.looseVersion
	switch kind := c.oneOf("version_type", "loose", "strict", "semver", "semantic"); {
	case kind == "strict" || c.flag("strict"):
		parse = call.strictVersion
	case kind != "loose":
		parse = call.semanticVersion
	}
	order := c.compare(parse(c, c.anyText(c.subject)), parse(c, c.anyText(c.given("version"))))
	return Bool(c.holds(operator, Int(order), Int(0)))
}

type versionPatterns struct{ loosePart, strict, semantic *regexp.Regexp }

var versions = sync.OnceValue(func() versionPatterns {
	const number, labels = `(0|[1-9]\d*)`, `[-\da-zA-Z]+(?:\.[-\da-zA-Z]+)*`
	return versionPatterns{
		loosePart: regexp.MustCompile(`\d+|[a-z]+|[^\da-z.]+`),
		strict:    regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`),
		semantic: regexp.MustCompile(`^` + number + `\.` + number + `\.` + number +
			`(?:-(` + labels + `))?(?:\+` + labels + `)?$`),
	}
})

// Each kind of version is read into a tuple that orders as it does.

func (c call) versionPart(text string) Value {
	if strings.Trim(text, "0123456789") != "" {
		return Text(text)
	}
	number, _ := c.parseInt("0"+text, 10)
	return number
}

func (c call) looseVersion(text string) (parts tuple) {
	for _, part := range versions().loosePart.FindAllString(text, longestList) {
		parts = append(parts, c.versionPart(part))
	}
	return parts
}

func (c call) versionMatch(pattern *regexp.Regexp, text string) (match []string, release tuple) {
	match = pattern.FindStringSubmatch(text)
	if match == nil {
		c.fail("%q is no version of that type", text)
	}
	isFinal := Bool(match[4] == "")
	return match, tuple{c.versionPart(match[1]), c.versionPart(match[2]), c.versionPart(match[3]), isFinal}
}

func (c call) strictVersion(text string) tuple {
	match, release := c.versionMatch(versions().strict, text)
	return append(release, Text(match[4]), c.versionPart(match[5]))
}

func (c call) semanticVersion(text string) tuple {
	match, parts := c.versionMatch(versions().semantic, text)
	for label := range strings.SplitSeq(match[4], ".") {
		part := c.versionPart(label)
		_, isWord := part.(Text)
		parts = append(parts, tuple{Bool(isWord), part})
	}
	return parts
}
