package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
)

// What forjar has and we lack. A resource that uses any of it loads as unsupported, never as half-checked.
var (
	forjarTypes = []string{
		"network", "docker", "gpu", "model", "pepita", "image", "build", "github_release", "wasm_bundle",
	}
	forjarKeys = []string{
		"count", "arch", "pre_apply", "post_apply", "task_mode", "stages", "script", "store",
		"create_before_destroy",
	}
)

// A file that a program has written lists all of these, whatever the resource's type.
var (
	forjarTopKeys      = strings.Fields(`environments dist`)
	forjarMachineKeys  = strings.Fields(`cost pepita allowed_operators`)
	forjarResourceKeys = strings.Fields(`
		action ambient_inputs asset_pattern binary build_machine cache cache_dir checksum chroot_dir command
		compute_mode content cpuset cuda_version devices driver_version enabled entrypoint environment exec_sha256
		exec_start format from fstype gather gpu_backend gpu_device gpu_memory_limit_mb group groups health_check home
		image inputs install_dir max_age memory_limit mode name namespace_gid namespace_uid netns options
		output_artifacts output_equivalence overlay_firewall overlay_hosts overlay_iface overlay_ip overlay_lower
		overlay_merged overlay_upper overlay_work owner packages path pattern persistence_mode phony port ports protocol
		provider quality_gate quantization recipe repo restart restart_delay restart_policy rocm_version scatter
		schedule seccomp sensitive shell source ssh_authorized_keys state system_user tag target task_inputs uid version
		volumes working_dir`)
)

// These keys of forjar's policy only tune how forjar itself runs. Any other may forbid a change, or guard one.
var forjarTuningKeys = strings.Fields(`failure parallel_machines parallel_resources tripwire lock_file ssh_retries`)

// noteUnenforced lists what a top-level key of forjar's demands of an apply.
func (r *reader) noteUnenforced(e yamldoc.Entry) {
	note := func(name string, rule yamldoc.Entry) {
		if !r.asksNothing(rule.Value) {
			file := filepath.Base(rule.At.File)
			r.Unenforced = append(r.Unenforced, fmt.Sprintf("%s (%s:%d)", name, file, rule.At.Line))
		}
	}
	switch {
	case e.Key == "policy" && e.IsMapping():
		for _, rule := range r.Entries(e.Value) {
			if !slices.Contains(forjarTuningKeys, rule.Key) {
				note("policy."+rule.Key, rule)
			}
		}
	case e.Key == "policy" || e.Key == "policies":
		note(e.Key, e)
	}
}

// asksNothing reports whether a value is unset, or a mapping of unset values.
func (r *reader) asksNothing(v yamldoc.Value) bool {
	if !v.IsMapping() {
		return isUnset(v)
	}
	return !slices.ContainsFunc(r.Entries(v), func(e yamldoc.Entry) bool { return !isUnset(e.Value) })
}

// withoutForjarDefaults drops those of its keys that ask for nothing.
func withoutForjarDefaults(unknown []yamldoc.Entry, theirs []string) []yamldoc.Entry {
	return slices.DeleteFunc(unknown, func(e yamldoc.Entry) bool {
		// Of these, false or 0 does ask for something.
		isOptional := e.Key == "enabled" || e.Key == "persistence_mode" || e.Key == "overlay_firewall"
		isEmpty := e.IsNull() || e.Node.Value == "" && len(e.Node.Content) == 0
		isDefault := isUnset(e.Value) && !isOptional || e.Key == "cost" && e.Node.Value == "0"
		return (isEmpty || isDefault) && slices.Contains(theirs, e.Key)
	})
}

func (r *reader) takeForjarKeys(d *declaration) {
	if slices.Contains(forjarTypes, d.typeName) {
		d.unsupported = "type " + d.typeName
		return
	}
	d.keys = slices.DeleteFunc(d.keys, func(e yamldoc.Entry) bool {
		theirs := slices.Contains(forjarKeys, e.Key) || e.Key == "completion_check" && d.typeName != "task"
		if theirs && !isUnset(e.Value) {
			d.unsupported = cmp.Or(d.unsupported, e.Key)
		}
		return theirs
	})
	if d.typeName == "cron" {
		renameOwnerToUser(d.keys)
	}
}

// renameOwnerToUser translates forjar's word for whose crontab it is.
func renameOwnerToUser(keys []yamldoc.Entry) {
	if _, hasUser := yamldoc.Find(keys, "user"); hasUser {
		return
	}
	for i := range keys {
		if keys[i].Key == "owner" {
			keys[i].Key = "user"
		}
	}
}

// takeForjarLifecycle returns the keys of a lifecycle without forjar's.
func (d *declaration) takeForjarLifecycle(keys []yamldoc.Entry) []yamldoc.Entry {
	return slices.DeleteFunc(keys, func(e yamldoc.Entry) bool {
		theirs := e.Key == "create_before_destroy"
		if theirs && !isUnset(e.Value) {
			d.unsupported = e.Key
		}
		return theirs
	})
}

// isUnset reports whether a value only repeats forjar's default.
func isUnset(v yamldoc.Value) bool {
	if v.IsNull() {
		return true
	}
	isEmptyList := v.Node.Kind == yaml.SequenceNode && len(v.Node.Content) == 0
	isFalse := v.Node.IsBool && v.Node.Value == "false"
	return isEmptyList || isFalse
}
