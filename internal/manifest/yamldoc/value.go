package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// A Value is a YAML node with its file. Its node is nil where nothing was given.
type Value struct {
	File string
	Node *Node
}

// Place is where the value starts.
func (v Value) Place() Place {
	if v.Node == nil {
		return Place{File: v.File}
	}
	return Place{File: v.File, Line: int(v.Node.Line), Column: int(v.Node.Column)}
}

// Child is a node of the same file.
func (v Value) Child(node *Node) Value { return Value{File: v.File, Node: node} }

// IsNull reports whether the value is null or missing.
func (v Value) IsNull() bool { return v.Node == nil || v.Node.IsNull }

// IsBlank reports whether a key has nothing after it, as when its value is cut off. An explicit null isn't blank.
func (v Value) IsBlank() bool { return v.Node != nil && v.IsNull() && v.Node.Value == "" }

// An Entry is one key of a mapping.
type Entry struct {
	Key string
	At  Place
	Value
}

// Find returns the entry with a key, and whether it has a value other than null.
func Find(entries []Entry, key string) (Entry, bool) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return entries[i], !entries[i].IsNull()
	}
	return Entry{}, false
}

// An EntrySet keeps the first entry of each key. Most mappings are too small to be worth a map.
type EntrySet struct {
	Entries []Entry
	index   map[string]int
}

// Add adds an entry unless its key is taken, and returns the one that has the key.
func (s *EntrySet) Add(e Entry) (first Entry, added bool) {
	if first, ok := s.Get(e.Key); ok {
		return first, false
	}
	if s.index != nil {
		s.index[e.Key] = len(s.Entries)
	}
	s.Entries = append(s.Entries, e)
	if s.index == nil && len(s.Entries) > 16 {
		s.buildIndex()
	}
	return e, true
}

// Get returns the entry with a key.
func (s *EntrySet) Get(key string) (Entry, bool) {
	if s.index != nil {
		i, ok := s.index[key]
		if !ok {
			return Entry{}, false
		}
		return s.Entries[i], true
	}
	for i := range s.Entries {
		if s.Entries[i].Key == key {
			return s.Entries[i], true
		}
	}
	return Entry{}, false
}

// Keys lists the keys in order.
func (s *EntrySet) Keys() (keys []string) {
	for _, e := range s.Entries {
		keys = append(keys, e.Key)
	}
	return keys
}

func (s *EntrySet) buildIndex() {
	s.index = map[string]int{}
	for i, e := range s.Entries {
		s.index[e.Key] = i
	}
}

// Items returns a sequence's values; anything else stands for a list of itself.
func (v Value) Items() []Value {
	if v.IsNull() {
		return nil
	}
	if v.Node.Kind != yaml.SequenceNode {
		return []Value{v}
	}
	items := make([]Value, len(v.Node.Content))
	for i, node := range v.Node.Content {
		items[i] = v.Child(node)
	}
	return items
}

// IsMapping reports whether the value is a mapping.
func (v Value) IsMapping() bool { return v.Node != nil && v.Node.Kind == yaml.MappingNode }
