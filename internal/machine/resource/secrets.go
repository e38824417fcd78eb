package resource

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/state/state/internal/secret"
)

// A purpose is what secrets are put into a spec for.
type purpose int

const (
	forApply   purpose = iota
	forCheck           // which can do without those of a key that only an apply reads
	forDestroy         // which needs only the variables that its command starts with
)

func (p purpose) needs(field Field) bool {
	switch p {
	case forCheck:
		return !field.Unchecked
	case forDestroy:
		return field.Type.Kind() == reflect.Map
	case forApply:
	}
	return true
}

// revealed returns a copy of the spec with its secrets put in.
func (s Spec) revealed(secrets secret.Values, purpose purpose) (Spec, error) {
	for field, value := range s.setFields() {
		if !field.Secret || !purpose.needs(field) {
			continue
		}
		revealed, err := revealValue(secrets, field, value)
		if err != nil {
			return Spec{}, err
		}
		if revealed.IsValid() {
			s.Fields = withValue(s.Fields, field, revealed)
		}
	}
	return s, nil
}

// revealValue returns the zero Value for text that holds no secret.
func revealValue(secrets secret.Values, field Field, value reflect.Value) (reflect.Value, error) {
	if variables, isMapping := value.Interface().(map[string]string); isMapping {
		revealed, err := revealEach(secrets, variables)
		return reflect.ValueOf(revealed), err
	}
	if !secret.In(value.String()) {
		return reflect.Value{}, nil
	}
	reveal := secrets.Reveal
	if field.Shell {
		reveal = secrets.RevealInCommand
	}
	text, err := reveal(value.String())
	if field.Type.Kind() == reflect.Pointer {
		return reflect.ValueOf(&text), err
	}
	return reflect.ValueOf(text), err
}

func revealEach(secrets secret.Values, variables map[string]string) (map[string]string, error) {
	revealed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		text, err := secrets.Reveal(variables[name])
		if err != nil {
			return nil, err
		}
		revealed[name] = text
	}
	return revealed, nil
}

// withValue copies the fields, since units share them.
func withValue(fields Fields, field Field, value reflect.Value) Fields {
	original := reflect.ValueOf(fields).Elem()
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	clone.Elem().Field(field.Index).Set(value)
	return clone.Interface().(Fields)
}

// MissingSecret returns an error if the spec needs a secret that is unset, or that can't stand where it does.
func (s Spec) MissingSecret(secrets secret.Values) error {
	_, err := s.revealed(secrets, forApply)
	return err
}

// RerunSecrets names the secrets whose change must make a task run again, since no check of its own would show it.
func (s Spec) RerunSecrets() []string {
	task, isTask := s.Fields.(*Task)
	if !isTask || s.Assertion() || s.Unsupported != "" || task.hasCheck() && !task.RerunOnChange {
		return nil
	}
	texts := slices.AppendSeq([]string{task.Command, task.CompletionCheck}, maps.Values(task.Env))
	return secret.NamesIn(strings.Join(texts, "\n"))
}
