package resource

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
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
type Field struct {
	Key      string
	Doc      string
	Enum     []string
	Required bool
	Secret   bool
	Index    int
	Type     reflect.Type
}

var fieldTables sync.Map

// FieldsOf describes the struct that a pointer points to, sorted by key.
func FieldsOf(pointer any) []Field {
	structType := reflect.TypeOf(pointer).Elem()
	if cached, ok := fieldTables.Load(structType); ok {
		return cached.([]Field)
	}
	var fields []Field
	for i := range structType.NumField() {
		f := structType.Field(i)
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		field := Field{
			Key: key, Doc: f.Tag.Get("doc"), Index: i, Type: f.Type,
			Required: strings.Contains(f.Tag.Get("is"), "required"),
			Secret:   strings.Contains(f.Tag.Get("is"), "secret"),
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			field.Enum = strings.Split(enum, ",")
		}
		fields = append(fields, field)
	}
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Compare(a.Key, b.Key) })
	fieldTables.Store(structType, fields)
	return fields
}

// Canonical is the form of a spec that is hashed: its set fields by key, each part after its length.
// It owes nothing to a JSON encoder or to the order of a struct, and a new field that is unset
// leaves it as it was.
func (s Spec) Canonical() []byte {
	form := appendPart(nil, s.Type)
	if s.Sudo != nil {
		form = appendValue(appendPart(form, "sudo"), reflect.ValueOf(*s.Sudo))
	}
	if s.Unsupported != "" {
		form = appendPart(form, "unsupported")
	}
	s.eachSetField(func(field Field, value reflect.Value) {
		form = appendValue(appendPart(form, field.Key), value)
	})
	return form
}

func (s Spec) eachSetField(visit func(Field, reflect.Value)) {
	if s.Fields == nil {
		return
	}
	values := reflect.ValueOf(s.Fields).Elem()
	for _, field := range FieldsOf(s.Fields) {
		if value := values.Field(field.Index); !value.IsZero() {
			visit(field, reflect.Indirect(value))
		}
	}
}

func appendPart(form []byte, part string) []byte {
	return append(append(strconv.AppendInt(form, int64(len(part)), 10), ':'), part...)
}

func appendValue(form []byte, value reflect.Value) []byte {
	switch value.Kind() {
	case reflect.Slice:
		form = append(form, '[')
		for i := range value.Len() {
			form = appendValue(form, value.Index(i))
		}
		return append(form, ']')
	case reflect.Bool:
		return appendPart(form, strconv.FormatBool(value.Bool()))
	case reflect.Int:
		return appendPart(form, strconv.FormatInt(value.Int(), 10))
	default:
		return appendPart(form, value.String())
	}
}

// An Edit is a key whose value differs between two specs. An unset value is empty.
type Edit struct{ Key, Old, New string }

// Edits lists what differs between a recorded spec and a wanted one, by key.
func Edits(old, wanted Spec) []Edit {
	before, after := old.values(), wanted.values()
	var edits []Edit
	for key, value := range before {
		if now, set := after[key]; !set || now != value {
			edits = append(edits, Edit{key, value, now})
		}
	}
	for key, value := range after {
		if _, was := before[key]; !was {
			edits = append(edits, Edit{key, "", value})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Key, b.Key) })
	return edits
}

func (s Spec) values() map[string]string {
	values := map[string]string{"type": s.Type}
	if s.Sudo != nil {
		values["sudo"] = strconv.FormatBool(*s.Sudo)
	}
	if s.Unsupported != "" {
		values["unsupported"] = s.Unsupported
	}
	s.eachSetField(func(field Field, value reflect.Value) {
		switch {
		case field.Key == sourceDigestKey:
			values["content"] = "source with SHA-256 " + value.String()
		case value.Kind() == reflect.String:
			values[field.Key] = value.String()
		default:
			text, _ := json.Marshal(value.Interface())
			values[field.Key] = string(text)
		}
	})
	return values
}

// Ignored is a unit's lifecycle.ignore_drift: the keys that its check doesn't compare.
type Ignored []string

// Has reports whether a key is among them. A file's source is its content.
func (ignored Ignored) Has(key string) bool {
	return slices.ContainsFunc(ignored, func(name string) bool {
		return name == key || name == "*" || name == "source" && key == "content"
	})
}
