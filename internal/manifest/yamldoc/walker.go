// Package yamldoc parses YAML files into values that know their file and line, and collects the problems in them.
package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// A Walker parses files and lists their mappings. It collects problems, so that one run reports them all.
type Walker struct {
	Muted      bool // while it is set, Errorf drops problems
	ErrorCount int  // how many Errorf has recorded, including repeats

	problems    map[Problem]bool
	caught      *string           // takes the first error, in place of problems
	anchored    map[*Node][]Entry // the entries of mappings that aliases may name again
	mergedFirst map[*Node][]Entry
}

// NewWalker returns a Walker without problems.
func NewWalker() *Walker {
	return &Walker{problems: map[Problem]bool{}, anchored: map[*Node][]Entry{}, mergedFirst: map[*Node][]Entry{}}
}

// Entries returns a mapping's keys in order, with merge keys resolved and duplicates reported.
func (w *Walker) Entries(v Value) []Entry {
	if v.IsNull() {
		return nil
	}
	if v.Node.Kind != yaml.MappingNode {
		w.Errorf(v.Place(), "want a mapping of keys to values here")
		return nil
	}
	if cached, ok := w.anchored[v.Node]; ok {
		return cached
	}
	set, merges := w.ownEntries(v)
	for _, merged := range merges {
		for _, e := range w.Entries(merged) {
			set.Add(e)
		}
	}
	if v.Node.hasAnchor && !w.Muted {
		w.anchored[v.Node] = set.Entries
	}
	return set.Entries
}

// EntriesMergedFirst is Entries in PyYAML's order, which has the keys of the last merged mapping first.
func (w *Walker) EntriesMergedFirst(v Value) []Entry {
	entries := w.Entries(v)
	isMergeKey := func(node *Node) bool { return node.Value == "<<" && node.IsPlain }
	if len(entries) == 0 || !slices.ContainsFunc(v.Node.Content, isMergeKey) {
		return entries
	}
	if cached, ok := w.mergedFirst[v.Node]; ok {
		return cached
	}
	var winners, ordered EntrySet
	for _, e := range entries {
		winners.Add(e)
	}
	own, merges := w.ownEntries(v)
	var all []Entry
	for _, merged := range slices.Backward(merges) {
		all = append(all, w.EntriesMergedFirst(merged)...)
	}
	for _, e := range append(all, own.Entries...) {
		winner, _ := winners.Get(e.Key)
		ordered.Add(winner)
	}
	w.mergedFirst[v.Node] = ordered.Entries
	return ordered.Entries
}

// ownEntries returns a mapping's own keys, and the mappings that its merge keys name.
func (w *Walker) ownEntries(mapping Value) (set EntrySet, merges []Value) {
	set.Entries = make([]Entry, 0, len(mapping.Node.Content)/2)
	for pair := range slices.Chunk(mapping.Node.Content, 2) {
		key := mapping.Child(pair[0])
		val := mapping.Child(pair[1])
		switch {
		case key.Node.Kind != yaml.ScalarNode:
			w.Errorf(key.Place(), "a key must be text; quote a value that starts with {{")
		case key.Node.Value == "<<" && key.Node.IsPlain:
			merges = append(merges, val.Items()...)
		default:
			first, added := set.Add(Entry{Key: key.Node.Value, At: key.Place(), Value: val})
			if !added {
				w.Errorf(key.Place(), "%q is given twice; the first is at line %d", first.Key, first.At.Line)
			}
		}
	}
	return set, merges
}

// SameValue compares what two values say, whatever their quoting and the order of their keys.
func (w *Walker) SameValue(a, b Value) bool {
	if a.IsNull() || b.IsNull() || a.Node.Kind != b.Node.Kind {
		return a.IsNull() && b.IsNull()
	}
	switch a.Node.Kind {
	case yaml.SequenceNode:
		return slices.EqualFunc(a.Items(), b.Items(), w.SameValue)
	case yaml.MappingNode:
		return w.sameEntries(w.Entries(a), w.Entries(b))
	}
	return a.Node.Value == b.Node.Value
}

func (w *Walker) sameEntries(left, right []Entry) bool {
	if len(left) != len(right) {
		return false
	}
	var others EntrySet
	for _, e := range right {
		others.Add(e)
	}
	for _, e := range left {
		other, ok := others.Get(e.Key)
		if !ok || !w.SameValue(e.Value, other.Value) {
			return false
		}
	}
	return true
}
