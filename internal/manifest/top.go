package manifest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

type topKeys struct {
	Name        string `json:"name" doc:"The project's name. A store remembers it and refuses another."`
	Description string `json:"description" doc:"Free text."`
	Version     string `json:"version" doc:"Free text."`
	Params      value  `json:"params" doc:"Values for {{params.NAME}}."`
	Includes    []word `json:"includes" doc:"Files to merge in, relative to this one."`
	Machines    value  `json:"machines" doc:"Machines, by name."`
	Inventory   value  `json:"inventory" doc:"A file with the JSON of ansible-inventory --list."`
	Clusters    value  `json:"clusters" doc:"Clusters, by name."`
	Resources   value  `json:"resources" doc:"Resources, by name."`
	Checks      value  `json:"checks" doc:"Assertions, by name."`
	Moved       value  `json:"moved" doc:"Renames, whose records and history carry over."`
}

var ignoredTopKeys = []string{"policy", "policies", "outputs", "data"}

// topLevel is the manifest and its includes, merged.
type topLevel struct {
	machines, clusters, resources, checks []entry
	inventories, moves                    []value
	hasFleet                              bool // it has machines or an inventory, if only empty ones
}

type merger struct {
	*reader
	params, machines, clusters, resources, checks entrySet
	top                                           topLevel
	merged                                        map[string]bool
}

func (r *reader) readTop(path string, root value) *topLevel {
	m := merger{reader: r, merged: map[string]bool{}}
	keys := m.merge(root, []string{path})
	if keys.Resources.isNull() {
		r.errorf(root.place(), "the manifest has no resources: is the file cut short? If there are really none, write resources: {}")
	}
	r.Name = keys.Name
	r.addParams("", m.params.entries)
	m.top.machines, m.top.clusters = m.machines.entries, m.clusters.entries
	m.top.resources, m.top.checks = m.resources.entries, m.checks.entries
	return &m.top
}

func (m *merger) merge(root value, chain []string) topKeys {
	var keys topKeys
	entries := slices.DeleteFunc(slices.Clone(m.entries(root)), func(e entry) bool {
		ignored := slices.Contains(ignoredTopKeys, e.key)
		if ignored {
			m.ignored = append(m.ignored, e.key)
		}
		return ignored || e.key == "description" || e.key == "$schema" // free text, in which braces mean nothing
	})
	m.rejectKeys(m.decode(entries, &keys, scope{}), &keys)
	for _, e := range entries {
		m.top.hasFleet = m.top.hasFleet || e.key == "machines" || e.key == "inventory"
		if e.key == "resources" && e.isBlank() && len(chain) > 1 {
			m.errorf(e.at, "resources has no value: is the file cut short? If there are really none, write resources: {}")
		}
	}
	m.mergeSection(&m.params, "param", keys.Params)
	m.mergeSection(&m.machines, "machine", keys.Machines)
	m.mergeSection(&m.clusters, "cluster", keys.Clusters)
	m.mergeSection(&m.resources, "resource", keys.Resources)
	m.mergeSection(&m.checks, "check", keys.Checks)
	m.top.moves = append(m.top.moves, m.items(keys.Moved)...)
	m.top.inventories = append(m.top.inventories, m.items(keys.Inventory)...)
	for _, include := range keys.Includes {
		path := resolvePath(filepath.Dir(root.file), include.text)
		if slices.Contains(chain, path) || len(chain) > maxNesting {
			refuse(include.at, "%s includes itself, or includes are nested past the limit of 64 levels", include.text)
		}
		if m.merged[path] {
			continue
		}
		m.merged[path] = true
		if included, err := m.parseFile(path); err != nil {
			m.errorf(include.at, "can't read the include: %v", err)
		} else if included.isNull() {
			m.errorf(include.at, "%s is empty: is it cut short? If it should hold nothing, write {}", include.text)
		} else {
			m.merge(included, append(chain, path))
		}
	}
	return keys
}

func (m *merger) mergeSection(set *entrySet, noun string, section value) {
	for _, e := range m.entries(section) {
		if first, added := set.add(e); !added && !m.sameValue(first.value, e.value) {
			m.errorf(e.at, "%s %q has another value at %v", noun, e.key, first.at)
		}
	}
}

// addParams also names what a mapping holds, as in {{params.db.host}}.
func (r *reader) addParams(prefix string, entries []entry) {
	for _, e := range entries {
		r.params[prefix+e.key] = e
		if len(r.params) > maxUnits {
			refuse(e.at, "the manifest passes the limit of 1,000,000 params")
		}
		if e.node.Kind == yaml.MappingNode {
			r.addParams(prefix+e.key+".", r.entries(e.value))
		}
	}
}

func (r *reader) readMoves(moves []value) {
	destinations := map[string]string{}
	for _, v := range moves {
		var move Move
		r.decodeAll(v, &move)
		move.From, move.To = strings.TrimPrefix(move.From, "/"), strings.TrimPrefix(move.To, "/")
		switch {
		case move.From == "" || move.To == "":
		case strings.HasPrefix(move.From, "@") != strings.HasPrefix(move.To, "@"),
			strings.Contains(move.From, "@") != strings.Contains(move.To, "@"):
			r.errorf(v.place(), "from and to must both be paths, both be ids, or both be @machines")
		case move.From == move.To:
			r.errorf(v.place(), "from and to are the same")
		case r.declares(move.From) && !strings.HasPrefix(move.To, move.From+"/"):
			r.errorf(v.place(), "%s is still in the manifest, so it can't have moved", move.From)
		case cmp.Or(destinations[move.From], move.To) != move.To:
			r.errorf(v.place(), "%s is also moved to %s", move.From, destinations[move.From])
		default:
			r.Moves, destinations[move.From] = append(r.Moves, move), move.To
		}
	}
}

// declares reports whether the manifest has a unit at a path, with an id, or on a @machine.
func (r *reader) declares(name string) bool {
	path, machine, hasMachine := strings.Cut(name, "@")
	declarations := r.byPath[path]
	if path == "" {
		declarations = r.declarations
	}
	return slices.ContainsFunc(declarations, func(d *declaration) bool { return !hasMachine || d.indexOf(machine) >= 0 })
}
