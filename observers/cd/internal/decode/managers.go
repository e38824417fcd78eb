package decode

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/state/state/observers/cd/internal/redact"
)

// clockSkew is how far the cluster's clock may lag behind ours.
const clockSkew = 5 * time.Second

// A Manager is an entry of managedFields: a program, with the fields that it was the last to set.
type Manager struct {
	Name   string `json:"manager"`
	Time   string `json:"time"`
	Fields struct {
		Spec     json.RawMessage `json:"f:spec"`
		Metadata struct {
			Labels json.RawMessage `json:"f:labels"`
		} `json:"f:metadata"`
	} `json:"fieldsV1"`
}

// Managers are those of an app's spec and labels.
type Managers []Manager

func (o *object) managers() Managers {
	return slices.DeleteFunc(o.Metadata.Managers, func(m Manager) bool {
		return m.Fields.Spec == nil && m.Fields.Metadata.Labels == nil
	})
}

func (m Manager) owns(key string) bool {
	if key == "labels" {
		return m.Fields.Metadata.Labels != nil
	}
	return bytes.Contains(m.Fields.Spec, []byte(`"f:`+key+`"`))
}

// EditorOf names who has edited a key since a time: the latest of its managers to have written, or else the only one
// to have written at all, since a key that was removed has none. It is empty where the object doesn't show that.
func (all Managers) EditorOf(key string, since time.Time) string {
	var recent []Manager
	for _, m := range all {
		if at, err := time.Parse(time.RFC3339, m.Time); err != nil || !at.Before(since.Add(-clockSkew)) {
			recent = append(recent, m)
		}
	}
	var editor Manager
	for _, m := range recent {
		if (m.owns(key) || len(recent) == 1) && m.Time >= editor.Time {
			editor = m
		}
	}
	return redact.Text(editor.Name)
}

// SetterOf is for a key with one plain value, whose only manager is who set that, whatever the clocks say.
func (all Managers) SetterOf(key string) string {
	owners := slices.DeleteFunc(slices.Clone(all), func(m Manager) bool { return !m.owns(key) })
	if len(owners) != 1 {
		return ""
	}
	return redact.Text(owners[0].Name)
}
