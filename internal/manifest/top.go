package manifest

import (
	"path/filepath"
	"slices"

	"github.com/state/state/internal/manifest/yamldoc"
)

type topKeys struct {
	Name        string        `json:"name" doc:"The project's name. A store remembers it and refuses another."`
	Description string        `json:"description" doc:"Free text."`
	Version     string        `json:"version" doc:"Free text."`
	Store       yamldoc.Value `json:"store" doc:"The store's file, from the manifest's folder or from ~/; by default .state/state.db. --db and STATE_DB override it."`
	Params      yamldoc.Value `json:"params" doc:"Values for {{params.NAME}}."`
	ParamsFrom  []word        `json:"params_from" doc:"YAML files of params, such as a role's defaults. Their values may be Jinja."`
	Includes    []word        `json:"includes" doc:"Files to merge in, relative to this one."`
	Machines    yamldoc.Value `json:"machines" doc:"Machines, by name."`
	Roles       yamldoc.Value `json:"roles" doc:"Params for the machines of each role."`
	Inventory   yamldoc.Value `json:"inventory" doc:"An Ansible inventory, or a file with the JSON of ansible-inventory --list."`
	Clusters    yamldoc.Value `json:"clusters" doc:"Clusters, by name."`
	Secrets     yamldoc.Value `json:"secrets" doc:"Where each secret comes from, unless the environment has it."`
	Facts       yamldoc.Value `json:"facts" doc:"Gather facts from the machines; {} takes the defaults."`
	Advisories  yamldoc.Value `json:"advisories" doc:"Match the machines' packages with security advisories; {} takes the defaults."`
	Resources   yamldoc.Value `json:"resources" doc:"Resources, by name."`
	Checks      yamldoc.Value `json:"checks" doc:"Assertions, by name."`
	Journal     yamldoc.Value `json:"journal" doc:"Where each host keeps its lock and its log of applies: a folder, or false for none. It is on by default."`
	Notify      yamldoc.Value `json:"notify" doc:"Who is notified when a problem begins, changes or ends."`
	Heartbeat   yamldoc.Value `json:"heartbeat" doc:"A URL to fetch after each observation that was stored, for a dead man's switch."`
	Moved       yamldoc.Value `json:"moved" doc:"Renames, whose records and history carry over."`
}

// wholeKeys are those whose values aren't merged across includes.
var wholeKeys = []string{"facts", "advisories", "journal", "heartbeat"}

var ignoredTopKeys = []string{"policy", "policies", "outputs", "data"}

const cutShortAdvice = "is the file cut short? If there are really none, write resources: {}"

// topLevel is the manifest and its includes, merged.
type topLevel struct {
	machines, clusters, resources, checks []yamldoc.Entry
	roles, secrets                        []yamldoc.Entry
	wholes                                []yamldoc.Entry // of wholeKeys
	inventories, moves, receivers         []yamldoc.Value
	hasFleet                              bool // it has machines or an inventory, if only empty ones
}

// whole has the entry with that key, if a file has one.
func (t *topLevel) whole(key string) []yamldoc.Entry {
	return slices.DeleteFunc(slices.Clone(t.wholes), func(e yamldoc.Entry) bool { return e.Key != key })
}

type merger struct {
	*reader
	params, machines, clusters, resources, checks yamldoc.EntrySet
	roles, secrets                                yamldoc.EntrySet
	wholes                                        yamldoc.EntrySet
	top                                           topLevel
	merged                                        map[string]bool
	paramFiles                                    []word
}

func (r *reader) readTop(path string, root yamldoc.Value) *topLevel {
	m := merger{reader: r, merged: map[string]bool{}}
	keys := m.merge(root, []string{path})
	m.top.wholes = m.wholes.Entries
	if keys.Resources.IsNull() {
		r.MayBeCutShort = Problems{root.Place().Problem("the manifest has no resources: " + cutShortAdvice)}
		if len(m.top.whole("facts"))+len(m.top.whole("advisories")) == 0 {
			r.Add(r.MayBeCutShort[0])
		}
	}
	r.Name = keys.Name
	r.checkStore(path, keys.Store)
	r.addParams("", m.params.Entries)
	r.topParams = m.params.Entries
	r.readParamFiles(m.paramFiles)
	m.top.roles = m.roles.Entries
	m.top.secrets = m.secrets.Entries
	m.top.machines = m.machines.Entries
	m.top.clusters = m.clusters.Entries
	m.top.resources = m.resources.Entries
	m.top.checks = m.checks.Entries
	return new(m.top) // a copy, so that the merger can be collected
}

// merge adds one file and all that it includes. chain is the path of includes that ends with this file.
func (m *merger) merge(root yamldoc.Value, chain []string) topKeys {
	var keys topKeys
	entries := m.withoutIgnoredKeys(m.Entries(root))
	unknown := withoutForjarDefaults(m.decode(entries, &keys, scope{}), forjarTopKeys)
	m.rejectKeys(unknown, &keys)
	isIncluded := len(chain) > 1
	for _, e := range entries {
		if e.Key == "machines" || e.Key == "inventory" {
			m.top.hasFleet = true
		}
		if slices.Contains(wholeKeys, e.Key) {
			m.mergeEntry(&m.wholes, "key", e)
		}
		if e.Key == storeKey && isIncluded {
			m.Errorf(e.At, "store belongs in the manifest itself, not in an include")
		}
		if e.Key == "resources" && e.IsBlank() && isIncluded {
			m.Errorf(e.At, "resources has no value: %s", cutShortAdvice)
		}
	}
	m.mergeSection(&m.params, "param", keys.Params)
	m.mergeSection(&m.machines, "machine", keys.Machines)
	m.mergeSection(&m.roles, "role", keys.Roles)
	m.mergeSection(&m.secrets, "secret", keys.Secrets)
	m.mergeSection(&m.clusters, "cluster", keys.Clusters)
	m.mergeSection(&m.resources, "resource", keys.Resources)
	if len(m.resources.Entries) > maxUnits { // before any more includes are parsed
		refuse(m.resources.Entries[maxUnits].At, tooManyUnits)
	}
	m.mergeSection(&m.checks, "check", keys.Checks)
	m.top.moves = append(m.top.moves, keys.Moved.Items()...)
	m.top.receivers = append(m.top.receivers, keys.Notify.Items()...)
	m.top.inventories = append(m.top.inventories, keys.Inventory.Items()...)
	for _, name := range keys.Includes {
		m.include(name, filepath.Dir(root.File), chain)
	}
	m.paramFiles = append(m.paramFiles, keys.ParamsFrom...) // last, so that they beat those of its includes
	return keys
}

func (m *merger) withoutIgnoredKeys(entries []yamldoc.Entry) []yamldoc.Entry {
	var kept []yamldoc.Entry
	for _, e := range entries {
		switch {
		case slices.Contains(ignoredTopKeys, e.Key):
			m.ignored = append(m.ignored, e.Key)
			m.noteUnenforced(e)
		case e.Key == "description" || e.Key == "$schema": // free text, in which braces mean nothing
		default:
			kept = append(kept, e)
		}
	}
	return kept
}

func (m *merger) include(name word, dir string, chain []string) {
	path := resolvePath(dir, name.text)
	if slices.Contains(chain, path) || len(chain) > maxNesting {
		refuse(name.at, "%s includes itself, or includes are nested past the limit of 64 levels", name.text)
	}
	if m.merged[path] {
		return
	}
	m.merged[path] = true
	root, err := m.parseFile(path)
	if err != nil {
		m.Errorf(name.at, "can't read the include: %v", err)
		return
	}
	if root.IsNull() {
		m.Errorf(name.at, "%s is empty: is it cut short? If it should hold nothing, write {}", name.text)
		return
	}
	m.merge(root, append(chain, path))
}

func (m *merger) mergeSection(set *yamldoc.EntrySet, noun string, section yamldoc.Value) {
	for _, e := range m.Entries(section) {
		m.mergeEntry(set, noun, e)
	}
}

func (m *merger) mergeEntry(set *yamldoc.EntrySet, noun string, e yamldoc.Entry) {
	if first, added := set.Add(e); !added && !m.SameValue(first.Value, e.Value) {
		m.Errorf(e.At, "%s %q has another value at %v", noun, e.Key, first.At)
	}
}

// addParams also names what a mapping holds, as in {{params.db.host}}.
func (r *reader) addParams(prefix string, entries []yamldoc.Entry) {
	for _, e := range entries {
		r.params[prefix+e.Key] = e
		if len(r.params) > maxUnits {
			refuse(e.At, "the manifest passes the limit of 1,000,000 params")
		}
		if e.IsMapping() {
			r.addParams(prefix+e.Key+".", r.Entries(e.Value))
		}
	}
}
