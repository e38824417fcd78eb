package manifest

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/jinja"
)

// A roster is the machines as Ansible would know them: by their names in the inventory, and in its order.
type roster struct {
	hosts  inventory.Names
	groups inventory.Groups
	byHost map[string]*Machine

	groupsForJinja jinja.Value // made when it is first needed
}

func (r *reader) hostName(m *Machine) string { return cmp.Or(r.values[m].host.listed.Name, m.Name) }

// completeRoster adds the manifest's machines and roles after the inventory's, in the order that they are written.
func (r *reader) completeRoster(top *topLevel) {
	roster := &r.roster
	roster.byHost = map[string]*Machine{}
	for _, m := range r.machines {
		roster.byHost[r.hostName(m)] = m
	}
	var written []*Machine
	for _, e := range top.machines {
		written = append(written, cmp.Or(r.machines[asName(e.Key)], r.machines[e.Key]))
	}
	for _, m := range slices.Concat(written, r.everyHost) {
		name := r.hostName(m)
		roster.hosts.Add(name)
		for _, group := range slices.Concat([]string{inventory.All}, groupNames(m)) {
			roster.groups.Add(group, name)
		}
	}
	for _, role := range top.roles {
		roster.groups.Add(role.Key)
	}
}

func groupNames(m *Machine) []string {
	names := slices.DeleteFunc(slices.Clone(m.Roles), func(role string) bool { return role == inventory.All })
	if len(names) == 0 {
		return []string{inventory.Ungrouped}
	}
	return names
}

func (r *reader) groupsForJinja() jinja.Value {
	roster := &r.roster
	if roster.groupsForJinja != nil {
		return roster.groupsForJinja
	}
	hasGroupElsewhere := func(host string) bool { // as in another inventory, or in the manifest
		m := roster.byHost[host]
		return m != nil && !slices.Contains(groupNames(m), inventory.Ungrouped)
	}
	var names []string
	groups := map[string]jinja.Value{}
	for name, hosts := range roster.groups.InOrder() {
		if name == inventory.Ungrouped {
			hosts = slices.DeleteFunc(slices.Clone(hosts), hasGroupElsewhere)
		}
		names = append(names, name)
		groups[name] = jinja.Texts(hosts)
	}
	// It is lazy so that a template which changes lists copies only the groups that it uses.
	roster.groupsForJinja = jinja.LazyMapping(
		func() []string { return names },
		func(name string) jinja.Value { return groups[name] })
	return roster.groupsForJinja
}

var ansibleNames = []string{"inventory_hostname", "inventory_hostname_short", "group_names", "groups"}

// ansibleName is one of those that Ansible gives every host, or nil.
func (r *reader) ansibleName(name string, sc scope) jinja.Value {
	switch name {
	case "inventory_hostname":
		return sc.ofMachine(name, func() jinja.Value { return jinja.Text(r.hostName(sc.machine)) })
	case "inventory_hostname_short":
		return sc.ofMachine(name, func() jinja.Value { return jinja.Text(shortName(r.hostName(sc.machine))) })
	case "group_names":
		return sc.ofMachine(name, func() jinja.Value { return jinja.Texts(groupNames(sc.machine)) })
	case "groups":
		return r.groupsForJinja()
	}
	return nil
}

// shortName leaves an address whole.
func shortName(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	short, _, _ := strings.Cut(host, ".")
	return short
}

// hostvarsForJinja has localhost even where it doesn't list it, as in Ansible.
func (r *reader) hostvarsForJinja(sc scope) jinja.Value {
	return jinja.LazyMapping(r.roster.hosts.InOrder, func(host string) jinja.Value {
		if m := r.roster.byHost[host]; m != nil {
			return r.oneHostForJinja(sc.lookingAt(m))
		}
		return nil
	})
}

// oneHostForJinja has no params, as Ansible's has no defaults of roles.
func (r *reader) oneHostForJinja(sc scope) jinja.Value {
	names := func() []string {
		isAnsibles := func(name string) bool { return slices.Contains(ansibleNames, name) }
		return append(slices.DeleteFunc(r.allVarNames(sc.machine), isAnsibles), ansibleNames...)
	}
	return jinja.LazyMapping(names, func(name string) jinja.Value {
		if fact := r.countingFacts(r.factForJinja(sc.machine, name, sc)); fact != nil {
			return fact
		}
		if value := r.ansibleName(name, sc); value != nil {
			return value
		}
		return r.varForJinja(name, sc)
	})
}
