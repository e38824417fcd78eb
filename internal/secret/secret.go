// Package secret puts secrets into text at the last moment, and masks them in what comes back.
package secret

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	referenceStart = "{{secrets."
	referenceEnd   = "}}"
	variablePrefix = "STATE_SECRET_"
)

// Values are the secrets of one run. The zero value has none. They are safe for concurrent use.
type Values struct {
	given   map[string]string // by the name of a STATE_SECRET_ variable, without the prefix
	sources *sources          // nil where none may be read
}

// Given returns secrets whose values are known.
func Given(values map[string]string) Values { return Values{given: values} }

// FromVariables picks the secrets among NAME=VALUE pairs.
func FromVariables(pairs []string) Values {
	values := map[string]string{}
	for _, pair := range pairs {
		variable, value, _ := strings.Cut(pair, "=")
		name, isSecret := strings.CutPrefix(variable, variablePrefix)
		if isSecret && value != "" {
			values[name] = value
		}
	}
	return Given(values)
}

// known are the values that this run has been given, or has read so far.
func (v Values) known() []string {
	return slices.AppendSeq(v.sources.known(), maps.Values(v.given))
}

// Reference is how a spec holds the secret of that name.
func Reference(name string) string { return referenceStart + name + referenceEnd }

// In reports whether text refers to a secret.
func In(text string) bool { return strings.Contains(text, referenceStart) }

// Starts reports whether text begins with a reference, so that nothing is known of its start.
func Starts(text string) bool { return strings.HasPrefix(text, referenceStart) }

// Reveal puts in each secret's value.
func (v Values) Reveal(text string) (string, error) { return replaceReferences(text, v.lookUp) }

func replaceReferences(text string, replace func(name string) (string, error)) (string, error) {
	var replaced strings.Builder
	for {
		before, rest, found := strings.Cut(text, referenceStart)
		name, after, closed := strings.Cut(rest, referenceEnd)
		if !found || !closed {
			return replaced.String() + text, nil
		}
		value, err := replace(name)
		if err != nil {
			return "", err
		}
		replaced.WriteString(before + value)
		text = after
	}
}

// exportable is a name as a shell can export it, so db-password is also STATE_SECRET_DB_PASSWORD.
func exportable(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

func (v Values) lookUp(name string) (string, error) {
	if value := cmp.Or(v.given[name], v.given[exportable(name)]); value != "" {
		return value, nil
	}
	if v.sources.has(name) {
		return v.sources.read(name)
	}
	return "", fmt.Errorf("secret %s is unset: export %s", name, variablePrefix+exportable(name))
}

// NamesIn lists the secrets that a text refers to, each once and in order of name.
func NamesIn(text string) []string {
	_, names := markReferences(text)
	slices.Sort(names)
	return slices.Compact(names)
}

// Unset returns an error that names a secret which text refers to, and which has no value.
func (v Values) Unset(text string) error {
	_, err := v.Reveal(text)
	return err
}

// Unsourced is Unset for the secrets that have no source. So it reads none.
func (v Values) Unsourced(text string) error {
	for _, name := range slices.DeleteFunc(NamesIn(text), v.sources.has) {
		if _, err := v.lookUp(name); err != nil {
			return err
		}
	}
	return nil
}
