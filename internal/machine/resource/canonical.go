package resource

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// Canonical is the form of a spec that is hashed: its set fields by key, each part after its length.
// It owes nothing to a JSON encoder or to the order of a struct, and a new field that is unset
// leaves it as it was.
func (s Spec) Canonical() []byte {
	form := appendPart(nil, s.Type)
	if s.Sudo != nil {
		form = appendPart(form, "sudo")
		form = appendPart(form, strconv.FormatBool(*s.Sudo))
	}
	if s.Assert {
		form = appendPart(form, "assert")
	}
	if s.Unsupported != "" {
		form = appendPart(form, "unsupported")
	}
	for field, value := range s.setFields() {
		form = appendPart(form, field.Key)
		form = appendValue(form, value)
	}
	return form
}

func appendPart(form []byte, part string) []byte {
	form = strconv.AppendInt(form, int64(len(part)), 10)
	form = append(form, ':')
	return append(form, part...)
}

func appendValue(form []byte, value reflect.Value) []byte {
	switch value.Kind() {
	case reflect.Slice:
		form = append(form, '[')
		for i := range value.Len() {
			form = appendValue(form, value.Index(i))
		}
		return append(form, ']')
	case reflect.Map:
		entries := value.Interface().(map[string]string)
		form = append(form, '{')
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			form = appendPart(appendPart(form, key), entries[key])
		}
		return append(form, '}')
	case reflect.Bool:
		return appendPart(form, strconv.FormatBool(value.Bool()))
	case reflect.Int:
		return appendPart(form, strconv.FormatInt(value.Int(), 10))
	default:
		return appendPart(form, value.String())
	}
}
