package resource

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Field is one key of a struct that is read from the manifest, as its tags describe it:
//
//	json:"key"        its name
//	doc:"…"           what it means; a field without one is derived, and can't be written in a manifest
//	enum:"a,b"        the values it may have
//	is:"required"     it must be given
//	is:"secret"       it reaches no command line, so it may hold {{secrets.X}}
//	is:"shell"        it is a command, in which a secret must stand where the shell leaves it whole
//	is:"unchecked"    only an apply reads it
type Field struct {
	Key       string
	Doc       string
	Enum      []string
	Required  bool
	Secret    bool
	Shell     bool
	Unchecked bool
	Index     int
	Type      reflect.Type
}

var fieldTables sync.Map // of []Field, by reflect.Type

// FieldsOf describes the struct that a pointer points to, sorted by key.
func FieldsOf(pointer any) []Field {
	structType := reflect.TypeOf(pointer).Elem()
	if cached, ok := fieldTables.Load(structType); ok {
		return cached.([]Field)
	}
	var fields []Field
	for i := range structType.NumField() {
		if field := describe(structType.Field(i)); field.Key != "" {
			fields = append(fields, field)
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.Key, b.Key) })
	fieldTables.Store(structType, fields)
	return fields
}

func describe(f reflect.StructField) Field {
	key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	marks := strings.Split(f.Tag.Get("is"), ",")
	field := Field{
		Key:       key,
		Doc:       f.Tag.Get("doc"),
		Required:  slices.Contains(marks, "required"),
		Secret:    slices.Contains(marks, "secret"),
		Shell:     slices.Contains(marks, "shell"),
		Unchecked: slices.Contains(marks, "unchecked"),
		Index:     f.Index[0],
		Type:      f.Type,
	}
	if enum := f.Tag.Get("enum"); enum != "" {
		field.Enum = strings.Split(enum, ",")
	}
	return field
}

// setFields yields each field that has a value, in order of key.
func (s Spec) setFields() iter.Seq2[Field, reflect.Value] {
	return func(yield func(Field, reflect.Value) bool) {
		if s.Fields == nil {
			return
		}
		values := reflect.ValueOf(s.Fields).Elem()
		for _, field := range FieldsOf(s.Fields) {
			value := values.Field(field.Index)
			if !value.IsZero() && !yield(field, reflect.Indirect(value)) {
				return
			}
		}
	}
}

// sortedSet normalizes a list whose order means nothing.
func sortedSet(words []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// isWord reports whether a name can be passed to a tool without being taken for an option or a pattern.
func isWord(name string) bool {
	isSpecial := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune("*?[]/,", r) }
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, isSpecial)
}
