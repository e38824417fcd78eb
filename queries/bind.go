package queries

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/internal/selector"
	"github.com/state/state/queries/internal/sqltext"
)

// Inputs are the parameters to ask a user for: the declared ones, or else those that the SQL names.
func (q Query) Inputs() []Parameter {
	if len(q.Parameters) > 0 {
		return q.Parameters
	}
	var inputs []Parameter
	for _, token := range sqltext.Split(q.SQL) {
		name, isParameter := token.Parameter()
		input := Parameter{Name: name, Type: "text", Required: true}
		if slices.Contains(nameTypes, NameType(name)) {
			input.Of = NameType(name)
		}
		isNew := !slices.ContainsFunc(inputs, func(p Parameter) bool { return p.Name == name })
		if isParameter && name != "" && isNew {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// Bind gives each parameter its value: the given one, read as its type, or its default.
func (q Query) Bind(given map[string]string, now time.Time) (map[string]reader.Value, error) {
	if q.broken != nil {
		return nil, q.broken
	}
	values := map[string]reader.Value{}
	for _, p := range q.Parameters {
		value, err := p.valueFrom(given, now)
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", p.Name, err)
		}
		values[p.Name] = value
	}
	if len(q.Parameters) == 0 { // ad-hoc SQL, or a file without a header
		for name, text := range given {
			values[name] = infer(text)
		}
		return values, q.checkTimes(values, now)
	}
	if err := q.rejectUndeclared(given); err != nil {
		return nil, err
	}
	for _, p := range q.Parameters {
		if p.Required && values[p.Name].Kind == reader.Null {
			return nil, fmt.Errorf("%s needs the parameter %s, as in -p %[2]s=VALUE: %s", q.Name, p.Name, p.Description)
		}
	}
	return values, cmp.Or(q.checkWindow(values, given, now), q.checkTimes(values, now))
}

func (q Query) rejectUndeclared(given map[string]string) error {
	var declared []string
	for _, p := range q.Parameters {
		declared = append(declared, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(declared, name) {
			hint := suggest.Hint(name, declared)
			return fmt.Errorf("%s has no parameter %q, only %s%s", q.Name, name, strings.Join(declared, ", "), hint)
		}
	}
	return nil
}

// checkWindow refuses a window that is empty by mistake. One day at both ends means that day.
func (q Query) checkWindow(values map[string]reader.Value, given map[string]string, now time.Time) error {
	since := string(values["since"].Bytes)
	until := string(values["until"].Bytes)
	endsAtATime := slices.ContainsFunc(q.Parameters, func(p Parameter) bool {
		return p.Name == "until" && p.Type == "time"
	})
	if since == "" || until == "" || !endsAtATime {
		return nil
	}
	untilText, bounded := given["until"]
	start, _ := time.Parse(time.RFC3339, since)
	if lastSecond, isWholeDay := WholeDay(start, untilText, now); isWholeDay {
		values["until"] = timeValue(lastSecond)
		return nil
	}
	if bounded && since > until {
		return fmt.Errorf("since (%s) is after until (%s): give an earlier since", since, until)
	}
	return nil
}

// infer takes text for a number only if that is exactly how the number is written, so 007 and 1.10 stay text.
func infer(text string) reader.Value {
	integer, err := strconv.ParseInt(text, 10, 64)
	if err == nil && strconv.FormatInt(integer, 10) == text {
		return reader.Value{Kind: reader.Integer, Int: integer}
	}
	float, err := strconv.ParseFloat(text, 64)
	if err == nil && strings.Contains(text, ".") && strconv.FormatFloat(float, 'f', -1, 64) == text {
		return reader.Value{Kind: reader.Real, Float: float}
	}
	return reader.TextOf(text)
}

// valueFrom is the given value, or else the default, or else NULL.
func (p Parameter) valueFrom(given map[string]string, now time.Time) (reader.Value, error) {
	if text, ok := given[p.Name]; ok {
		return p.read(text, now)
	}
	if p.Default != nil {
		return p.read(*p.Default, now)
	}
	return reader.Value{Kind: reader.Null}, nil
}

func (p Parameter) read(text string, now time.Time) (reader.Value, error) {
	switch p.Type {
	case "int":
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return reader.Value{}, fmt.Errorf("%q is not a whole number", text)
		}
		return reader.Value{Kind: reader.Integer, Int: number}, nil
	case "real":
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return reader.Value{}, fmt.Errorf("%q is not a number", text)
		}
		return reader.Value{Kind: reader.Real, Float: number}, nil
	case "time":
		at, err := ParseTime(text, now)
		return timeValue(at), err
	case "duration":
		length, ok := parseAgo(text)
		if !ok {
			return reader.Value{}, fmt.Errorf("%q is not a duration: give 12h, 30d or 1y", text)
		}
		return reader.Value{Kind: reader.Integer, Int: int64(length.Seconds())}, nil
	}
	if p.isSelector {
		terms, err := selector.Parse(text)
		return reader.TextOf(terms.JSON()), err
	}
	if p.isVersion && text != "" && !versionForm().MatchString(text) {
		return reader.Value{}, fmt.Errorf("%q is not a version, such as 3.5.1 or 1:3.5.1-1", text)
	}
	if p.choices != nil && !slices.Contains(p.choices, text) {
		return reader.Value{}, fmt.Errorf("%q is not one of %s", text, strings.Join(p.choices, ", "))
	}
	return reader.TextOf(text), nil
}

// versionForm is what dpkg, rpm and apk all begin a version with, and the characters that any of them allows.
var versionForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+:)?\d[\w.+~^-]*$`) })

// timeValue formats a time as the store does.
func timeValue(at time.Time) reader.Value {
	return reader.TextOf(at.UTC().Format(time.RFC3339))
}
