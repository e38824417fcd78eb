// Package resource holds the resource types. Each has a file with its fields, its check, and the
// scripts that apply and destroy it, and is listed in newFields.
package resource

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Fields are one type's own keys. Their struct tags drive the manifest, the JSON Schema and the hash; see Field.
type Fields interface {
	// Normalize fills in defaults and spells each value one way, so that equal claims hash alike.
	Normalize() []Problem
}

var newFields = map[string]func() Fields{
	"application": func() Fields { return new(Application) },
	"cron":        func() Fields { return new(Cron) },
	"file":        func() Fields { return new(File) },
	"http":        func() Fields { return new(HTTP) },
	"mount":       func() Fields { return new(Mount) },
	"package":     func() Fields { return new(Package) },
	"port":        func() Fields { return new(Port) },
	"service":     func() Fields { return new(Service) },
	"task":        func() Fields { return new(Task) },
	"user":        func() Fields { return new(User) },
}

// New returns empty fields of a type, or nil if there is no such type.
func New(typeName string) Fields {
	if build := newFields[typeName]; build != nil {
		return build()
	}
	return nil
}

// Types lists the types that New knows.
func Types() []string { return slices.Sorted(maps.Keys(newFields)) }

// A Problem is a value that a key can't have.
type Problem struct{ Key, Message string }

func problem(key, format string, args ...any) []Problem {
	return []Problem{{key, fmt.Sprintf(format, args...)}}
}

// A Spec is all that a unit claims and does. Secrets stand in it as {{secrets.NAME}}.
type Spec struct {
	Type        string `json:"type"`
	Sudo        *bool  `json:"sudo,omitempty"`        // overrides the machine's
	Unsupported string `json:"unsupported,omitempty"` // why it can be neither checked nor applied
	Fields      Fields `json:"fields,omitempty"`      // nil for a type that we don't know
}

// Decode reads a stored spec.
func Decode(typeName string, body []byte) (Spec, error) {
	spec := Spec{Fields: New(typeName)}
	if err := json.Unmarshal(body, &spec); err != nil {
		return Spec{}, fmt.Errorf("stored %s spec: %w", typeName, err)
	}
	return spec, nil
}

// UsesSudo says which of a machine's two sessions the spec belongs in.
func (s Spec) UsesSudo(machineDefault bool) bool {
	if s.Sudo != nil {
		return *s.Sudo
	}
	return machineDefault
}

// Claims names what the spec owns on its host, such as "path /etc/motd" or "package nginx".
func (s Spec) Claims() []string {
	if claimant, ok := s.Fields.(interface{ claims() []string }); ok {
		return claimant.claims()
	}
	return nil
}

// Checkable reports whether observing a host gives the spec a verdict.
func (s Spec) Checkable() bool {
	switch fields := s.Fields.(type) {
	case *Application:
		return false
	case *Task:
		return s.Unsupported != "" || fields.hasCheck()
	}
	return true
}

// Assertion reports whether the spec has a check and nothing to run.
func (s Spec) Assertion() bool {
	if task, ok := s.Fields.(*Task); ok {
		return s.Unsupported == "" && task.Command == ""
	}
	_, applies := s.Fields.(applier)
	return s.Unsupported == "" && !applies && s.Checkable()
}

// Removable reports whether destroying the spec has something to undo. A task's answer is in its
// destroy command, which follows the manifest and not the spec.
func (s Spec) Removable() bool {
	remover, ok := s.Fields.(remover)
	return s.Unsupported != "" || ok && remover.present()
}

// LacksContent reports whether the spec is of a file whose bytes come from elsewhere.
func (s Spec) LacksContent() bool {
	file, ok := s.Fields.(*File)
	return ok && file.State == "file" && !file.claimsContent(nil)
}

// RerunsOnChange reports whether a passing check is not enough to adopt an edit.
func (s Spec) RerunsOnChange() bool {
	task, ok := s.Fields.(*Task)
	return ok && task.RerunOnChange
}
