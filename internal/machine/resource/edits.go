package resource

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// An Edit is a key whose value differs between two specs. An unset value is empty.
type Edit struct{ Key, Old, New string }

// Edits lists what differs between a recorded spec and a wanted one, by key.
func Edits(old, wanted Spec) []Edit {
	before := old.values()
	after := wanted.values()
	var edits []Edit
	for key, value := range before {
		if now, set := after[key]; !set || now != value {
			edits = append(edits, Edit{Key: key, Old: value, New: now})
		}
	}
	for key, value := range after {
		if _, was := before[key]; !was {
			edits = append(edits, Edit{Key: key, New: value})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Key, b.Key) })
	return edits
}

// EditedKeys names the keys that differ between two specs.
func EditedKeys(old, wanted Spec) []string {
	var keys []string
	for _, edit := range Edits(old, wanted) {
		keys = append(keys, edit.Key)
	}
	return keys
}

func (s Spec) values() map[string]string {
	values := map[string]string{"type": s.Type}
	if s.Sudo != nil {
		values["sudo"] = strconv.FormatBool(*s.Sudo)
	}
	if s.Assert {
		values["assert"] = "true"
	}
	if s.Unsupported != "" {
		values["unsupported"] = s.Unsupported
	}
	for field, value := range s.setFields() {
		switch {
		case field.Key == sourceDigestKey:
			values[contentKey] = "source with SHA-256 " + value.String()
		case value.Kind() == reflect.String:
			values[field.Key] = value.String()
		default:
			text, _ := json.Marshal(value.Interface())
			values[field.Key] = string(text)
		}
	}
	return values
}

// Ignored is a unit's lifecycle.ignore_drift: the keys that its check doesn't compare.
type Ignored []string

// Has reports whether a key is among them. A file's source or template is its content.
func (ignored Ignored) Has(key string) bool {
	return slices.ContainsFunc(ignored, func(name string) bool {
		return name == key || name == "*" || (name == "source" || name == "template") && key == contentKey
	})
}

// Unedited returns those of a spec's keys that are ignored, and weren't edited: an apply leaves them as they are.
func (ignored Ignored) Unedited(spec Spec, edited []string) Ignored {
	if spec.Fields == nil {
		return nil
	}
	var keys Ignored
	for _, field := range FieldsOf(spec.Fields) {
		// The edits of these keys go by the name of content.
		goesByContent := (field.Key == "source" || field.Key == "template") && spec.traits().file != nil
		if !goesByContent && ignored.Has(field.Key) && !slices.Contains(edited, field.Key) {
			keys = append(keys, field.Key)
		}
	}
	return keys
}
