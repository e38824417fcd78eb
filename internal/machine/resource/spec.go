// Package resource holds the resource types. Each has a file that says all there is to say of it: its keys, its
// traits, its check, and the scripts that apply and destroy it. This file lists them.
package resource

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

var newFields = map[string]func() Fields{
	"application":     func() Fields { return new(Application) },
	AroundType:        func() Fields { return new(Around) },
	"authorized_keys": func() Fields { return new(AuthorizedKeys) },
	"cron":            func() Fields { return new(Cron) },
	"file":            func() Fields { return new(File) },
	"group":           func() Fields { return new(Group) },
	"http":            func() Fields { return new(HTTP) },
	"line":            func() Fields { return new(Line) },
	"mount":           func() Fields { return new(Mount) },
	"package":         func() Fields { return new(Package) },
	"port":            func() Fields { return new(Port) },
	"query":           func() Fields { return new(Query) },
	"reboot":          func() Fields { return new(Reboot) },
	"service":         func() Fields { return new(Service) },
	"sysctl":          func() Fields { return new(Sysctl) },
	"task":            func() Fields { return new(Task) },
	"upgrade":         func() Fields { return new(Upgrade) },
	"user":            func() Fields { return new(User) },
}

// Fields are one type's own keys. Their struct tags drive the manifest, the JSON Schema and the hash; see Field.
type Fields interface {
	// Normalize fills in defaults and normalizes each value, so that equal claims hash alike.
	Normalize() []Problem

	traits() traits
}

// traits are what a type can do with the values that it has. It puts itself into each ability, so the compiler
// checks that it has the methods. One that is left nil is one that it lacks.
type traits struct {
	prober   prober // checks it with a script of its own
	file     *File  // or else it is checked in a batch of files
	query    *Query // or else by asking the store
	applier  applier
	remover  remover
	claimant claimant
	surveyor surveyor

	name        *string // is the resource's own name unless it is given
	unsupported string  // why these values can be neither checked nor applied
	lacks       string  // what the manifest would have to say for us to build it from nothing

	wantsBash      bool // its scripts hold a user's own text
	makesNotes     bool // its scripts call note themselves, and keep descriptor 9 from any daemon that they start
	restarts       bool // an apply may take away for a moment what it found
	undoneByUser   bool // only a destroy command can undo it, and half a run may have done half its work
	rerunsOnChange bool // a passing check is not enough to adopt an edit
	replacesOwn    bool // its apply takes away what the recorded spec made, as a renamed cron entry does
	readsLists     bool // its check asks a package manager what is newer
	makesWay       bool // what an edit drops must go before the new comes, as a service that holds a port

	// notesItsStart says that its apply makes one note, just before the user's command, and needs no survey.
	notesItsStart bool

	// catchUp, if set, gives recorded fields what their destroy needs of the wanted spec.
	catchUp func(wanted Spec) Fields

	// workKeys, if set, are the only keys whose edit makes it other work. Its claims only identify that work.
	workKeys []string
}

// New returns empty fields of a type, or nil if there is no such type.
func New(typeName string) Fields {
	if build := newFields[typeName]; build != nil {
		return build()
	}
	return nil
}

// Types lists those that a manifest may declare.
func Types() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(newFields)), func(name string) bool { return name == AroundType })
}

// A Problem is a value that a key can't have.
type Problem struct{ Key, Message string }

func problem(key, format string, args ...any) []Problem {
	return []Problem{{key, fmt.Sprintf(format, args...)}}
}

// A Spec is all that a unit claims and does. Secrets stand in it as {{secrets.NAME}}.
type Spec struct {
	Type        string `json:"type"`
	Sudo        *bool  `json:"sudo,omitempty"`        // overrides the machine's
	Assert      bool   `json:"assert,omitempty"`      // it is only checked, whatever its type could do
	Unsupported string `json:"unsupported,omitempty"` // why it can be neither checked nor applied
	Fields      Fields `json:"fields,omitempty"`      // nil for an unsupported type
}

// Decode reads a stored spec.
func Decode(typeName string, body []byte) (Spec, error) {
	spec := Spec{Fields: New(typeName)}
	known := spec.Fields != nil
	err := json.Unmarshal(body, &spec)
	switch {
	case !known && (err != nil || spec.Unsupported == ""):
		return Spec{}, fmt.Errorf("the store has a resource of type %q, which this release doesn't know: upgrade state",
			typeName)
	case err != nil:
		return Spec{}, fmt.Errorf("stored %s spec: %w", typeName, err)
	}
	return spec, nil
}

func (s Spec) traits() traits {
	if s.Fields == nil {
		return traits{}
	}
	can := s.Fields.traits()
	if s.Assert {
		return traits{prober: can.prober, file: can.file, name: can.name, unsupported: can.unsupported,
			readsLists: can.readsLists}
	}
	return can
}

// MakeAssertion takes from a spec all that could change a host. It reports whether a check is left.
func (s *Spec) MakeAssertion() bool {
	if s.traits().applier == nil {
		return true
	}
	s.Assert = true
	return s.Checkable()
}

// NameAfter gives the resource's own name to a type that needs one and was given none.
func (s Spec) NameAfter(resourceName string) {
	if name := s.traits().name; name != nil && *name == "" {
		*name = resourceName
	}
}

// UnsupportedValue says why the values of a known type can be neither checked nor applied, if they can't.
func (s Spec) UnsupportedValue() string { return s.traits().unsupported }

// UsesSudo says which of a machine's two sessions the spec belongs in.
func (s Spec) UsesSudo(machineDefault bool) bool {
	if s.Sudo != nil {
		return *s.Sudo
	}
	return machineDefault
}

// Checkable reports whether observing a host gives the spec a verdict. An unsupported one is always unknown.
func (s Spec) Checkable() bool {
	if _, inCluster := s.Fields.(*Application); inCluster {
		return false
	}
	t := s.traits()
	return t.prober != nil || t.file != nil || t.query != nil || s.Unsupported != ""
}

// Assertion reports whether the spec has a check and nothing to run.
func (s Spec) Assertion() bool {
	return s.Unsupported == "" && s.traits().applier == nil && s.Checkable()
}

// Removable reports whether destroying the spec has something to undo, without a destroy command.
// That follows the manifest, and not the spec.
func (s Spec) Removable() bool {
	t := s.traits()
	return s.Unsupported != "" || t.remover != nil && !t.undoneByUser
}

// UndoneByUser reports whether only a destroy command can undo the spec. A run of it that failed may have done
// half its work.
func (s Spec) UndoneByUser() bool { return s.traits().undoneByUser }

// Lacks names what the manifest would have to say for us to build the spec from nothing, such as a file's content.
func (s Spec) Lacks() string { return s.traits().lacks }

// RerunsOnChange reports whether a passing check is not enough to adopt an edit.
func (s Spec) RerunsOnChange() bool { return s.traits().rerunsOnChange }

// SourceDigest names the stored bytes that applying the spec needs, if any.
func (s Spec) SourceDigest() string {
	if file := s.traits().file; file != nil {
		return file.SourceDigest
	}
	return ""
}

// ContentPath is where the spec wants certain bytes. It is empty if it wants none.
func (s Spec) ContentPath() string {
	if file := s.traits().file; file != nil && file.hasContent() && !s.Assert {
		return file.Path
	}
	return ""
}

// ContentDigest is that of the bytes which the spec wants at its ContentPath.
func (s Spec) ContentDigest() string {
	if file := s.traits().file; file != nil {
		return file.wantedDigest()
	}
	return ""
}
