package queries

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
)

// A NameType is the type of a parameter that names something in the store, or is a glob of such names.
type NameType string

// The types.
const (
	OfMachine   NameType = "machine"
	OfCluster   NameType = "cluster"
	OfRole      NameType = "role"
	OfApp       NameType = "app"
	OfStagedApp NameType = "staged-app" // also its name without its stage
	OfProject   NameType = "project"
	OfOwner     NameType = "owner"
	OfSubject   NameType = "subject" // a machine, a unit, a cluster or an app, and no glob
	OfKind      NameType = "kind"
	OfUnit      NameType = "unit"
)

var nameTypes = []NameType{
	OfMachine, OfCluster, OfRole, OfApp, OfStagedApp, OfProject, OfOwner, OfSubject, OfKind, OfUnit,
}

// Noun is for a message.
func (t NameType) Noun() string { return strings.TrimPrefix(string(t), "staged-") }

// MayRestOn is false if the query says which views its rows rest on, and leaves this one out.
func (q Query) MayRestOn(view string) bool {
	return q.restsOn == nil || slices.Contains(q.restsOn, view)
}

// Narrowings says which machines or clusters the whole answer is about. It is nil for all.
func (q Query) Narrowings(values map[string]reader.Value) (narrowings []Narrowing) {
	if q.judgedBy != nil {
		narrowings = q.typedNarrowings(q.judgedBy, values)
		if len(narrowings) < len(q.judgedBy) {
			return nil
		}
		return narrowings
	}
	if narrowings = q.typedNarrowings([]string{"machine", "role", "cluster"}, values); narrowings != nil {
		return narrowings
	}
	if q.IsShipped() {
		if n := machineOf(values["subject"].String()); n.Name != "" {
			return []Narrowing{n}
		}
		return nil
	}
	for _, column := range []string{"machine", "cluster", "id", "subject"} {
		if narrowings = q.narrowingsInText(column, values); narrowings != nil {
			break
		}
	}
	return narrowings
}

func (q Query) typedNarrowings(names []string, values map[string]reader.Value) (narrowings []Narrowing) {
	for _, p := range q.Parameters {
		if value := values[p.Name].String(); slices.Contains(names, p.Name) && p.Of != "" && value != "" {
			narrowings = append(narrowings, Narrowing{Of: p.Of, Name: value})
		}
	}
	return narrowings
}
