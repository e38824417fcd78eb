// Package inventory reads an Ansible inventory: its hosts, their groups and variables, and how to connect to each.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
)

// An Inventory is the hosts of one or more listings.
type Inventory struct {
	Hosts []*Host // in order of first mention

	HostOrder Names // as the inventories have them
	Groups    Groups

	Files       []string // that Ansible has read
	VarsFolders []string // where it has looked for group_vars and host_vars

	doc    *yamldoc.Walker
	byName hostSet
}

// A Host is what the listings say of one machine.
type Host struct {
	Name   string
	At     yamldoc.Place // its first mention
	Groups []string      // all that it is in or beneath, except all and ungrouped
	Config Config        // what holds where it has no variable

	// In each list a later item overrides an earlier one, and the host's own override those of its groups.
	groupVars, hostVars []yamldoc.Value
	inherited, own      []variable // only those that start with ansible_

	hasVault                 bool
	lockedVault, opaqueVault string // see lockedKey and opaqueKey
}

// Vars returns the mappings that hold the host's variables. A later one overrides an earlier one.
func (h *Host) Vars() []yamldoc.Value { return slices.Concat(h.groupVars, h.hostVars) }

type hostSet map[string]*Host

// New returns an empty inventory, which reports its problems to doc.
func New(doc *yamldoc.Walker) *Inventory { return &Inventory{doc: doc, byName: hostSet{}} }

// Add adds the hosts of a listing. Since their variables may be secret, it reads only those that say how to
// connect, and keeps the rest for the templates that name them.
func (inv *Inventory) Add(root yamldoc.Value) {
	groups := map[string][]yamldoc.Entry{}
	if root.IsMapping() {
		for _, group := range inv.doc.Entries(root) {
			groups[group.Key] = inv.doc.Entries(group.Value)
		}
	}
	hostvars, ok := yamldoc.Find(groups["_meta"], "hostvars")
	if !ok {
		inv.doc.Errorf(root.Place(), "this is not the JSON of ansible-inventory --list, which has _meta.hostvars")
		return
	}
	inv.addOrder(root, groups["_meta"])
	delete(groups, "_meta")
	listed := hostSet{}
	for _, e := range inv.doc.Entries(hostvars.Value) {
		host := inv.host(e.Key, e.At)
		host.hostVars = append(host.hostVars, mappingsAmong(e.Value)...)
		host.own = append(host.own, inv.ansibleVariables(e.Value)...)
		inv.noteVaults(host, e.Value)
		listed[e.Key] = host
	}
	members := map[string]hostSet{}
	for group := range groups {
		members[group] = inv.addMembers(group, groups)
		maps.Copy(listed, members[group])
	}
	if len(listed) == 0 {
		inv.doc.Errorf(yamldoc.Place{File: root.File}, "the inventory has no host: add one, or stop naming the file")
	}
	members[All] = listed
	// Groups have variables in the output of --export, and in that of an inventory script.
	for _, group := range inv.inOrderOfPrecedence(groups) {
		vars, _ := yamldoc.Find(groups[group], "vars")
		variables := inv.ansibleVariables(vars.Value)
		for _, host := range members[group] {
			host.inherited = append(host.inherited, variables...)
			host.groupVars = append(host.groupVars, mappingsAmong(vars.Value)...)
		}
	}
}

func mappingsAmong(v yamldoc.Value) []yamldoc.Value {
	if !v.IsMapping() {
		return nil
	}
	return []yamldoc.Value{v}
}

// host returns the host of that name, which it adds if it is new.
func (inv *Inventory) host(name string, at yamldoc.Place) *Host {
	if inv.byName[name] == nil {
		inv.byName[name] = &Host{Name: name, At: at}
		inv.Hosts = append(inv.Hosts, inv.byName[name])
	}
	return inv.byName[name]
}

// addMembers adds the hosts of a group, and returns them.
func (inv *Inventory) addMembers(group string, groups map[string][]yamldoc.Entry) hostSet {
	members := hostSet{}
	for _, member := range inv.membersOf(group, groups) {
		name := inv.literal(member)
		host := inv.host(name, member.Place())
		members[name] = host
		if group != All && group != Ungrouped {
			host.Groups = append(host.Groups, group)
		}
	}
	return members
}

// inOrderOfPrecedence sorts groups as Ansible does to merge their variables: by depth, priority and name.
func (inv *Inventory) inOrderOfPrecedence(groups map[string][]yamldoc.Entry) []string {
	depths := map[string]int{All: -1}
	priorities := map[string]int{}
	for group, keys := range groups {
		inv.deepenChildren(group, groups, depths)
		priorities[group] = 1
		vars, _ := yamldoc.Find(keys, "vars")
		if priority, ok := lastOf(inv.ansibleVariables(vars.Value), "ansible_group_priority"); ok {
			priorities[group], _ = strconv.Atoi(priority.text)
		}
	}
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(depths[a]-depths[b], cmp.Compare(priorities[a], priorities[b]), strings.Compare(a, b))
	})
}

func (inv *Inventory) deepenChildren(group string, groups map[string][]yamldoc.Entry, depths map[string]int) {
	depth := depths[group] + 1
	if depth > len(groups) { // a cycle
		return
	}
	children, _ := yamldoc.Find(groups[group], "children")
	for _, child := range children.Items() {
		name := inv.literal(child)
		if depths[name] < depth {
			depths[name] = depth
			inv.deepenChildren(name, groups, depths)
		}
	}
}

// membersOf lists the hosts of a group, and of all groups beneath it.
func (inv *Inventory) membersOf(group string, groups map[string][]yamldoc.Entry) []yamldoc.Value {
	var members []yamldoc.Value
	seen := map[string]bool{group: true}
	queue := []string{group}
	for len(queue) > 0 {
		keys := groups[queue[0]]
		queue = queue[1:]
		hosts, _ := yamldoc.Find(keys, "hosts")
		members = append(members, hosts.Items()...)
		children, _ := yamldoc.Find(keys, "children")
		for _, child := range children.Items() {
			name := inv.literal(child)
			if !seen[name] {
				seen[name] = true
				queue = append(queue, name)
			}
		}
	}
	return members
}

// literal reads a string of Ansible's, which wraps one from a plugin as {"__ansible_unsafe": …}.
func (inv *Inventory) literal(v yamldoc.Value) string {
	if v.IsMapping() {
		if inner, ok := yamldoc.Find(inv.doc.Entries(v), UnsafeKey); ok {
			v = inner.Value
		}
	}
	if v.Node.Kind != yaml.ScalarNode {
		inv.doc.Errorf(v.Place(), "want plain text here; an encrypted value can't be read")
	}
	return v.Node.Value
}
