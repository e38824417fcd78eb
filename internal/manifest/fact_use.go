package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// A FactSource is a store, as far as a manifest that uses facts asks it. No other manifest calls it.
type FactSource interface {
	FactsOf(machine *Machine) StoredFacts
	HasUnit(id ledger.UnitID) bool
}

// StoredFacts are those of one machine.
type StoredFacts struct {
	Values  map[string]FactValue // nil if they have yet to be gathered
	Unread  []string             // the names of those that the last poll couldn't read
	IsStale bool

	Changes map[string]ledger.FactChange // since the last load, by name
}

// A FactValue is a fact's text, which may be that of a whole number.
type FactValue struct {
	Text     string
	IsNumber bool
}

// A FactUse is what a manifest asked of one machine's facts.
type FactUse struct {
	Names    map[string]bool
	IsShared bool // a unit of another machine asked
}

// factWork is what a reader keeps of facts.
type factWork struct {
	source FactSource // nil where there is no store
	stored map[*Machine]StoredFacts

	needs       factNeeds
	current     *factNeeds           // points to needs, and is nil outside a unit's keys and conditions
	undecided   map[placement]string // what the conditions that can't be told yet are waiting for
	awaitsFleet bool
}

// A placement is a resource on one machine.
type placement struct {
	*declaration
	machine *Machine
}

// factNeeds are what one unit's templates or conditions turned out to need.
type factNeeds struct {
	scope   scope
	awaited string // why it can't be worked out yet
	stale   string // what it would await, if it did wait for fresh facts
	changes map[ledger.FactChange]bool
}

// watchingFacts runs work for a unit. Once a fact turns out to be missing, errors are muted: they may only follow
// from that, and come again when it is there.
func (r *reader) watchingFacts(sc scope, work func()) factNeeds {
	wasMuted := r.Muted
	r.facts.needs = factNeeds{scope: sc}
	r.facts.current = &r.facts.needs
	work()
	r.facts.current = nil
	r.Muted = wasMuted
	return r.facts.needs
}

// useFacts returns a machine's facts for the unit at hand. If there are none yet, the unit waits.
func (r *reader) useFacts(m *Machine) (_ StoredFacts, areGathered bool) {
	needs := r.facts.current
	stored := r.storedFacts(m)
	if m == needs.scope.machine {
		needs.scope.noteMachine()
	} else {
		r.FactUses[m.Name].IsShared = true
	}
	if stored.IsStale {
		needs.stale = resource.AwaitsFacts("fresh facts of " + m.Name)
	}
	if stored.Values == nil {
		r.await("the facts of " + m.Name)
		if m != needs.scope.machine {
			r.awaitFleet()
		}
	}
	return stored, stored.Values != nil
}

func (r *reader) storedFacts(m *Machine) StoredFacts {
	stored, known := r.facts.stored[m]
	if known {
		return stored
	}
	if r.facts.source != nil {
		stored = r.facts.source.FactsOf(m)
	}
	if r.FactUses == nil {
		r.FactUses = map[string]*FactUse{}
		r.facts.stored = map[*Machine]StoredFacts{}
	}
	r.facts.stored[m] = stored
	r.FactUses[m.Name] = &FactUse{Names: map[string]bool{}}
	return stored
}

func (r *reader) await(what string) {
	r.facts.current.awaited = cmp.Or(r.facts.current.awaited, resource.AwaitsFacts(what))
	r.Muted = true
}

// awaitFleet asks for every machine that has no facts. A loop over machines ends at the first of those, and would
// otherwise take a round of gathering for each.
func (r *reader) awaitFleet() {
	if r.facts.awaitsFleet {
		return
	}
	r.facts.awaitsFleet = true
	for _, m := range r.everyHost {
		if r.facts.source == nil || r.facts.source.FactsOf(m).Values == nil {
			r.storedFacts(m)
			r.FactUses[m.Name].IsShared = true
		}
	}
}

// useFact returns one fact of a machine whose facts are gathered. The unit waits for one that is yet to be read.
func (r *reader) useFact(m *Machine, name string) (value FactValue, has bool) {
	stored := r.facts.stored[m]
	r.FactUses[m.Name].Names[name] = true
	value, has = stored.Values[name]
	if !has && (slices.Contains(stored.Unread, name) || r.isCustomFact(name)) {
		r.await("the fact " + name + " of " + m.Name)
	}
	// A host could otherwise have any secret written into a file, by giving its reference as a fact.
	if strings.Contains(value.Text, "{{") || strings.ContainsFunc(value.Text, isPrivateUse) {
		r.await("a value of the fact " + name + " of " + m.Name + " that can't be taken for a secret")
		return FactValue{}, false
	}
	if change, hasChanged := stored.Changes[name]; hasChanged {
		r.facts.current.noteChange(change)
	}
	return value, has
}

// isPrivateUse is true of the characters that mark a secret within a template.
func isPrivateUse(c rune) bool { return unicode.Is(unicode.Co, c) }

func (n *factNeeds) noteChange(change ledger.FactChange) {
	if n.changes == nil {
		n.changes = map[ledger.FactChange]bool{}
	}
	n.changes[change] = true
}

// noteChangedFacts keeps them with a unit, or with one that a condition has left out.
func (r *reader) noteChangedFacts(p placement, needs factNeeds) {
	if len(needs.changes) == 0 {
		return
	}
	if r.ChangedFacts == nil {
		r.ChangedFacts = map[ledger.UnitID][]ledger.FactChange{}
	}
	id := p.id()
	r.ChangedFacts[id] = slices.AppendSeq(r.ChangedFacts[id], maps.Keys(needs.changes))
}

func (p placement) id() ledger.UnitID {
	if p.machine == nil {
		return ledger.UnitID(p.path)
	}
	return ledger.IDOf(p.path, p.machine.Name)
}

// keeps reports whether a resource stays on a machine after a condition. One that waits for facts does, and so does a
// unit of the store that only stale facts would take away.
func (r *reader) keeps(p placement, holds bool, needs factNeeds) bool {
	r.noteChangedFacts(p, needs)
	awaited := needs.awaited
	if !holds && needs.stale != "" && r.facts.source.HasUnit(p.id()) {
		awaited = cmp.Or(awaited, needs.stale)
	}
	if awaited == "" {
		return holds
	}
	if r.facts.undecided == nil {
		r.facts.undecided = map[placement]string{}
	}
	r.facts.undecided[p] = awaited
	return true
}
