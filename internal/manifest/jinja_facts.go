package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/manifest/jinja"
)

// factForJinja is nil unless the name is that of a fact. The machine is nil where the scope has none.
func (r *reader) factForJinja(m *Machine, name string, _ scope) jinja.Value {
	key, isAnsibles := strings.CutPrefix(name, "ansible_")
	switch {
	case !isAnsibles:
		return nil
	case key == "facts":
		return jinja.LazyMapping(ansibleFactNames, func(key string) jinja.Value { return r.ansibleFact(m, key) })
	case isAnsibleFact(key):
		return r.ansibleFact(m, key)
	}
	return nil
}

func (r *reader) ansibleFact(m *Machine, key string) jinja.Value {
	derive := ansibleFacts[key]
	if derive == nil {
		return notGathered("ansible_" + key)
	}
	return r.fromFacts(m, derive)
}

// notGathered is an error even under default(), which would give other text than Ansible does.
func notGathered(name string) jinja.Value {
	return jinja.Failure("%s is not among the facts that state has: put its value in a param or a custom fact", name)
}

// fromFacts derives a value from a machine's facts, if the unit at hand can have them.
func (r *reader) fromFacts(m *Machine, derive func(hostFacts) jinja.Value) jinja.Value {
	switch {
	case r.facts.current == nil:
		return jinja.Failure("facts can't be used here, but only in a when and in the keys of a resource's type")
	case m == nil:
		return jinja.Failure("facts are of a machine, and there is none here")
	}
	if _, areGathered := r.useFacts(m); !areGathered {
		return jinja.Failure("%s", r.facts.current.awaited)
	}
	return derive(hostFacts{r, m})
}

// hostFacts are the gathered facts of one machine. Each that is read counts as used.
type hostFacts struct {
	reader  *reader
	machine *Machine
}

func (f hostFacts) lookUp(name string) (text string, has bool) {
	value, has := f.reader.useFact(f.machine, name)
	return value.Text, has
}

func (f hostFacts) text(name string) string {
	text, _ := f.lookUp(name)
	return text
}

func (f hostFacts) number(name string) int64 {
	number, _ := strconv.ParseInt(f.text(name), 10, 64)
	return number
}

// value is undefined for a fact that the machine lacks.
func (f hostFacts) value(name string) jinja.Value {
	value, has := f.reader.useFact(f.machine, name)
	switch {
	case !has:
		return f.lacks(name)
	case value.IsNumber:
		return jinja.Int(f.number(name))
	}
	return jinja.Text(value.Text)
}

func (f hostFacts) lacks(name string) jinja.Value {
	return jinja.Undefined("machine %s has no fact %s", f.machine.Name, name)
}

// movingFacts would edit a unit at each reboot.
var movingFacts = []string{"boot_time", "reboot_required"}

// factGroups are the first parts of the names that have a dot.
var factGroups = []string{"os", "cpu", "ipv4", "ipv6", "custom"}

// AllFacts stands among the names of a FactUse for a listing of them, which any new fact changes.
const AllFacts = "*"

// machineFacts is machine.facts.
func (r *reader) machineFacts(m *Machine, _ scope) jinja.Value { return r.factsBeneath(m, "") }

// factsBeneath lets a template write the fact os.id as facts.os.id, as well as facts['os.id'].
func (r *reader) factsBeneath(m *Machine, prefix string) jinja.Value {
	names := func() (names []string) {
		names = []string{AllFacts} // whose value says why, where there are none to be had
		r.fromFacts(m, func(f hostFacts) jinja.Value {
			names = f.namesBeneath(prefix)
			return nil
		})
		return names
	}
	return jinja.LazyMapping(names, func(key string) jinja.Value {
		name := prefix + key
		switch {
		case slices.Contains(movingFacts, name):
			return jinja.Failure("the fact %s doesn't hold still, so no template or when may use it", name)
		case slices.Contains(factGroups, name):
			return r.factsBeneath(m, name+".")
		}
		return r.fromFacts(m, func(f hostFacts) jinja.Value {
			if _, has := f.lookUp(name); !has {
				return nil
			}
			return f.value(name)
		})
	})
}

func (f hostFacts) namesBeneath(prefix string) (names []string) {
	r := f.reader
	r.useFact(f.machine, AllFacts)
	if r.Facts != nil {
		for _, name := range slices.Sorted(maps.Keys(r.Facts.Custom)) {
			r.useFact(f.machine, "custom."+name)
		}
	}
	stored := r.facts.stored[f.machine]
	for _, name := range stored.Unread {
		r.useFact(f.machine, name)
	}
	for _, name := range slices.Sorted(maps.Keys(stored.Values)) {
		if key, isBeneath := strings.CutPrefix(name, prefix); isBeneath && !slices.Contains(movingFacts, name) {
			names = append(names, key)
		}
	}
	return names
}

// isCustomFact reports whether the manifest has a command for it.
func (r *reader) isCustomFact(name string) bool {
	name, isCustom := strings.CutPrefix(name, "custom.")
	return isCustom && r.Facts != nil && r.Facts.Custom[name] != ""
}
