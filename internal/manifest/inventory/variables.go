package inventory

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/yamldoc"
)

// A variable is one of Ansible's own, of a host or a group.
type variable struct {
	name string
	text string
	flaw string // why its value can't be known without Ansible, if so

	isConfig bool // it is a setting of ansible.cfg
}

func (inv *Inventory) ansibleVariables(mapping yamldoc.Value) []variable {
	if !mapping.IsMapping() {
		return nil
	}
	var variables []variable
	for _, e := range inv.doc.Entries(mapping) {
		if strings.HasPrefix(e.Key, "ansible_") && !e.IsNull() {
			variables = append(variables, inv.ansibleVariable(e))
		}
	}
	return variables
}

func (inv *Inventory) ansibleVariable(e yamldoc.Entry) variable {
	v := variable{name: e.Key}
	if e.Node.Kind == yaml.ScalarNode {
		v.text = e.Node.Value
		if HoldsJinja(v.text) {
			v.flaw = "is still a Jinja expression"
		}
		return v
	}
	var wrapper []yamldoc.Entry
	if e.IsMapping() {
		wrapper = inv.doc.Entries(e.Value)
	}
	if inner, ok := yamldoc.Find(wrapper, UnsafeKey); ok && inner.Node.Kind == yaml.ScalarNode {
		v.text = inner.Node.Value // which Ansible never takes for a template
	} else if _, ok := yamldoc.Find(wrapper, EncryptedKey); ok {
		v.flaw = "is encrypted"
	} else if file, ok := yamldoc.Find(wrapper, lockedKey); ok {
		v.flaw = "may be encrypted in " + vaultFile(file) + ", which can't be opened"
	} else {
		v.flaw = "is not plain text"
	}
	return v
}

// lastOf returns the last variable that has any of the names.
func lastOf(variables []variable, names ...string) (variable, bool) {
	for _, v := range slices.Backward(variables) {
		if slices.Contains(names, v.name) {
			return v, true
		}
	}
	return variable{}, false
}

// loginVariables are behind {{machine.addr}} and {{machine.user}}.
var loginVariables = map[string][]string{
	"addr": {"ansible_host", "ansible_ssh_host"},
	"user": {"ansible_user", "ansible_ssh_user"},
}

// OwnLogin returns the address and user that the host's own variables give, as they are written. Where it has both
// ansible_host and ansible_ssh_host, the later one in the file counts, and likewise for the user.
func (h *Host) OwnLogin() (addr, user string) {
	addrVar, _ := lastOf(h.own, loginVariables["addr"]...)
	userVar, _ := lastOf(h.own, loginVariables["user"]...)
	return addrVar.text, userVar.text
}

// variable returns the first of the names that is set, whether for the host or for one of its groups.
func (h *Host) variable(names ...string) (variable, bool) {
	for _, name := range names {
		if v, ok := lastOf(h.own, name); ok {
			return v, true
		}
		if v, ok := lastOf(h.inherited, name); ok {
			return v, true
		}
	}
	return variable{}, false
}

// HoldsJinja reports whether Ansible would take a text for a template.
func HoldsJinja(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}
