// Package secret puts secrets into text at the last moment, and masks them in what comes back.
package secret

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	referenceStart = "{{secrets."
	referenceEnd   = "}}"
	variablePrefix = "STATE_SECRET_"
)

// Values are secrets by name: that of a STATE_SECRET_ variable, without the prefix.
type Values map[string]string

// FromVariables picks the secrets among NAME=VALUE pairs.
func FromVariables(pairs []string) Values {
	values := Values{}
	for _, pair := range pairs {
		variable, value, _ := strings.Cut(pair, "=")
		name, isSecret := strings.CutPrefix(variable, variablePrefix)
		if isSecret && value != "" {
			values[name] = value
		}
	}
	return values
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

func (v Values) lookUp(name string) (string, error) {
	// A shell can't export a name with a dash, so db-password is also STATE_SECRET_DB_PASSWORD.
	exportable := strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	value := cmp.Or(v[name], v[exportable])
	if value == "" {
		return "", fmt.Errorf("secret %s is unset: export %s", name, variablePrefix+exportable)
	}
	return value, nil
}

// Unset returns an error that names a secret which text refers to, and which has no value.
func (v Values) Unset(text string) error {
	_, err := v.Reveal(text)
	return err
}
