package manifest

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// What forjar has and we lack. A resource that uses any of it loads as unsupported, never as half-checked.
var (
	forjarTypes = []string{"network", "docker", "gpu", "model", "pepita", "image", "build", "github_release", "wasm_bundle"}
	forjarKeys  = []string{
		"when", "count", "arch", "pre_apply", "post_apply", "task_mode", "stages", "script", "store", "create_before_destroy",
	}
)

func (r *reader) takeForjarKeys(d *declaration) {
	if slices.Contains(forjarTypes, d.typeName) {
		d.unsupported = "type " + d.typeName
		return
	}
	d.keys = slices.DeleteFunc(d.keys, func(e entry) bool {
		theirs := slices.Contains(forjarKeys, e.key) || e.key == "completion_check" && d.typeName != "task"
		if theirs && (e.key == "when" || !isUnset(e.value)) {
			d.unsupported = cmp.Or(d.unsupported, e.key)
		}
		return theirs
	})
	if _, hasUser := find(d.keys, "user"); d.typeName == "cron" && !hasUser {
		for i := range d.keys {
			if d.keys[i].key == "owner" { // forjar's word for whose crontab
				d.keys[i].key = "user"
			}
		}
	}
}

// isUnset reports whether a value only spells out forjar's default.
func isUnset(v value) bool {
	return v.isNull() || v.node.Kind == yaml.SequenceNode && len(v.node.Content) == 0 || v.node.ShortTag() == "!!bool" && v.node.Value == "false"
}
