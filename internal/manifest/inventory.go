package manifest

import "go.yaml.in/yaml/v4"

// readInventory adds the hosts of `ansible-inventory --list`. Of their variables it reads only
// those that say how to connect, since the rest may be secret.
func (r *reader) readInventory(name value, hosts map[string]*machineKeys, places map[string]place) {
	root, err := r.parseFile(resolvePath(r.dir, r.text(name, scope{})))
	if err != nil {
		r.errorf(name.place(), "can't read the inventory: %v", err)
		return
	}
	host := func(name string, at place) *machineKeys {
		if hosts[name] == nil {
			hosts[name], places[name] = &machineKeys{}, at
		}
		return hosts[name]
	}
	groups := map[string][]entry{}
	if !root.isNull() && root.node.Kind == yaml.MappingNode {
		for _, group := range r.entries(root) {
			groups[group.key] = r.entries(group.value)
		}
	}
	hostvars, ok := find(groups["_meta"], "hostvars")
	if !ok {
		r.errorf(root.place(), "this is not the JSON of ansible-inventory --list, which has _meta.hostvars")
		return
	}
	delete(groups, "_meta")
	for _, e := range r.entries(hostvars.value) {
		r.readHostVariables(host(e.key, e.at), r.entries(e.value))
	}
	for role := range groups {
		seen := map[string]bool{role: true}
		for queue := []string{role}; len(queue) > 0; queue = queue[1:] {
			members, _ := find(groups[queue[0]], "hosts")
			for _, member := range r.items(members.value) {
				keys := host(r.literal(member).text, member.place())
				if role != "all" && role != "ungrouped" {
					keys.Roles = append(keys.Roles, role)
				}
			}
			children, _ := find(groups[queue[0]], "children")
			for _, child := range r.items(children.value) {
				if name := r.literal(child).text; !seen[name] {
					seen[name], queue = true, append(queue, name)
				}
			}
		}
	}
}

func (r *reader) readHostVariables(keys *machineKeys, variables []entry) {
	for _, v := range variables {
		if v.isNull() {
			continue
		}
		switch v.key {
		case "ansible_host", "ansible_ssh_host":
			keys.Addr = r.literal(v.value).text
		case "ansible_user", "ansible_ssh_user":
			keys.User = r.literal(v.value).text
		case "ansible_port", "ansible_ssh_port":
			keys.Port = r.number(r.literal(v.value))
		case "ansible_ssh_private_key_file", "ansible_private_key_file":
			keys.SSHKey = r.literal(v.value).text
		case "ansible_become":
			keys.Sudo = r.boolean(r.literal(v.value))
		case "ansible_connection":
			if r.literal(v.value).text == "local" {
				keys.Transport = "local"
			}
		}
	}
}

// literal reads a string of Ansible's, which wraps one from a plugin as {"__ansible_unsafe": …}.
func (r *reader) literal(v value) word {
	if v.node.Kind == yaml.MappingNode {
		if inner, ok := find(r.entries(v), "__ansible_unsafe"); ok {
			v = inner.value
		}
	}
	if v.node.Kind != yaml.ScalarNode {
		r.errorf(v.place(), "want plain text here; an encrypted value can't be read")
	}
	return word{v.node.Value, v.place()}
}
