package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
)

// An item is one of a for_each.
type item struct {
	name string // in the resource's name
	text string // for {{item}}
	binding

	// Where the list differs by machine, these are the machines that have the item, and what it is on each.
	machines  []*Machine
	byMachine map[*Machine]binding
}

// hasFields reports whether {{item.X}} is a template. Otherwise it is the user's own text.
func (i *item) hasFields() bool { return i != nil && i.Node != nil && i.IsMapping() }

func (i *item) on(sc scope) binding {
	if i.byMachine == nil {
		return i.binding
	}
	sc.noteMachine()
	if own, has := i.byMachine[sc.machine]; has {
		return own
	}
	return i.binding
}

// forEach returns a resource's items, or one nil item if it has no for_each.
func (r *reader) forEach(keys []yamldoc.Entry, sc scope, inherited []*Machine) (items []*item, repeats bool) {
	list, ok := yamldoc.Find(keys, "for_each")
	if !ok {
		return []*item{nil}, false
	}
	var varies bool
	probe := sc
	probe.wantsMachine = &varies
	items = r.itemsOf(binding{list.Value, probe})
	if !varies {
		return items, true
	}
	r.scopeUses++ // so that its count is never taken for another's
	machines := inherited
	if own, ok := yamldoc.Find(keys, "machine"); ok {
		machines = r.selectMachines(r.words(own.Value, sc), own.At)
	}
	return r.itemsByMachine(binding{list.Value, sc}, machines), true
}

func (r *reader) itemsByMachine(list binding, machines []*Machine) (items []*item) {
	byName := map[string]*item{}
	for _, machine := range machines {
		list.scope.machine = machine
		for _, own := range r.itemsOf(list) {
			shared := byName[own.name]
			if shared == nil || slices.Contains(shared.machines[len(shared.machines)-1:], machine) {
				shared = own // a second of that name on one machine is declared twice
				shared.byMachine = map[*Machine]binding{}
				byName[own.name] = shared
				items = append(items, shared)
			}
			shared.machines = append(shared.machines, machine)
			shared.byMachine[machine] = own.binding
		}
	}
	return items
}

// itemsOf reads a list of words, a list of mappings, or a mapping.
func (r *reader) itemsOf(list binding) (items []*item) {
	if whole := r.resolved(list); whole.IsMapping() {
		for _, e := range r.Entries(whole.Value) {
			items = append(items, &item{name: e.Key, text: e.Key, binding: binding{pairOf(e), whole.scope}})
		}
		return items
	}
	for _, member := range r.members(nil, list, 0) {
		text := r.textOfItem(member)
		items = append(items, &item{name: text, text: text, binding: member})
	}
	return r.nameMappings(items)
}

// textOfItem is empty for a mapping without a name.
func (r *reader) textOfItem(member binding) string {
	if !member.IsMapping() {
		return r.text(member.Value, member.scope)
	}
	given, has := yamldoc.Find(r.Entries(member.Value), "name")
	if !has || given.Node.Kind != yaml.ScalarNode {
		return ""
	}
	return r.text(given.Value, member.scope)
}

// nameMappings tells those without a name of their own apart by their content, so that the list's order means nothing.
// Of two that say the same it keeps one.
func (r *reader) nameMappings(items []*item) (named []*item) {
	counts := map[string]int{}
	for _, item := range items {
		if item.IsMapping() {
			item.name = asName(item.name)
		}
		counts[item.name]++
	}
	seen := map[string]bool{}
	for _, item := range items {
		if item.IsMapping() && (item.name == "" || counts[item.name] > 1) {
			digest := r.digestOf(item.Value)
			if seen[item.name+digest] {
				continue
			}
			seen[item.name+digest] = true
			item.name = strings.TrimPrefix(item.name+"-", "-") + digest[:10]
			item.text = cmp.Or(item.text, item.name)
		}
		named = append(named, item)
	}
	return named
}

// digestOf is the same whatever the quoting and the order of keys. Stored units are named after it.
func (r *reader) digestOf(v yamldoc.Value) string {
	r.countExpanded(v.Place(), 64)
	var parts []string
	switch {
	case v.IsNull():
		return hashHex(nil)
	case v.IsMapping():
		for _, e := range r.Entries(v) {
			parts = append(parts, strconv.Quote(e.Key)+r.digestOf(e.Value))
		}
		slices.Sort(parts)
	case v.Node.Kind == yaml.SequenceNode:
		for _, member := range v.Items() {
			parts = append(parts, r.digestOf(member))
		}
	default:
		return hashHex([]byte(strconv.Quote(v.Node.Value)))
	}
	return hashHex([]byte("(" + strings.Join(parts, ",") + ")"))
}

// pairOf is the mapping {key: …, value: …}.
func pairOf(e yamldoc.Entry) yamldoc.Value {
	text := func(text string) *yamldoc.Node {
		return &yamldoc.Node{Kind: yaml.ScalarNode, Value: text}
	}
	pair := &yamldoc.Node{Kind: yaml.MappingNode, Line: int32(e.At.Line), Column: int32(e.At.Column)}
	pair.Content = []*yamldoc.Node{text("key"), text(e.Key), text("value"), e.Node}
	return yamldoc.Value{File: e.File, Node: pair}
}
