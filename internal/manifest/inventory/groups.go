package inventory

import (
	"iter"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

// Every inventory has these groups.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// Names is a set that keeps its order. Its zero value is empty.
type Names struct {
	inOrder []string
	has     map[string]bool
}

// Add adds those that are new.
func (n *Names) Add(names ...string) {
	if n.has == nil {
		n.has = map[string]bool{}
	}
	for _, name := range names {
		if !n.has[name] {
			n.has[name] = true
			n.inOrder = append(n.inOrder, name)
		}
	}
}

// InOrder lists them as they were added.
func (n *Names) InOrder() []string { return n.inOrder }

// Groups holds the hosts that are in or beneath each group. Its zero value has All and Ungrouped.
type Groups struct {
	names Names
	hosts map[string]*Names
}

// Add adds hosts to a group, which may be new.
func (g *Groups) Add(group string, hosts ...string) {
	if g.hosts == nil {
		g.names.Add(All, Ungrouped)
		g.hosts = map[string]*Names{All: {}, Ungrouped: {}}
	}
	if g.hosts[group] == nil {
		g.names.Add(group)
		g.hosts[group] = &Names{}
	}
	g.hosts[group].Add(hosts...)
}

// InOrder gives each group with its hosts.
func (g *Groups) InOrder() iter.Seq2[string, []string] {
	g.Add(All)
	return func(yield func(string, []string) bool) {
		for _, name := range g.names.InOrder() {
			if !yield(name, g.hosts[name].InOrder()) {
				return
			}
		}
	}
}

// addOrder takes the order of hosts and groups from what static_inventory.py adds to _meta. A saved listing has only
// that of each group's hosts and children, and names an empty group only as a child.
func (inv *Inventory) addOrder(root yamldoc.Value, meta []yamldoc.Entry) {
	if written, has := yamldoc.Find(meta, "written_groups"); has {
		root = written.Value
	}
	inv.HostOrder.Add(inv.literals(meta, "written_hosts")...)
	inv.Files = append(inv.Files, inv.literals(meta, "read_files")...)
	inv.VarsFolders = append(inv.VarsFolders, inv.literals(meta, "vars_folders")...)

	var names Names
	groups := map[string][]yamldoc.Entry{}
	for _, group := range inv.doc.Entries(root) {
		if group.Key != "_meta" {
			names.Add(group.Key)
			groups[group.Key] = inv.doc.Entries(group.Value)
		}
	}
	for _, name := range names.InOrder() {
		names.Add(inv.literals(groups[name], "children")...)
	}
	for _, name := range names.InOrder() {
		inv.Groups.Add(name)
		for _, member := range inv.membersOf(name, groups) {
			inv.Groups.Add(name, inv.literal(member))
		}
	}
	inv.HostOrder.Add(inv.Groups.hostsOf(All)...)
}

func (g *Groups) hostsOf(group string) []string {
	g.Add(group)
	return g.hosts[group].InOrder()
}

func (inv *Inventory) literals(entries []yamldoc.Entry, key string) (texts []string) {
	list, _ := yamldoc.Find(entries, key)
	for _, item := range list.Items() {
		texts = append(texts, inv.literal(item))
	}
	return texts
}

// typedKeyMark starts a key that static_inventory.py had to write as text, since JSON has no others.
const typedKeyMark = "__typed_key "

// RestoreKeys gives the keys in what List has printed their types again, as plain scalars.
func RestoreKeys(node *yamldoc.Node) {
	for pair := range slices.Chunk(node.Content, 2) {
		if key, isTyped := strings.CutPrefix(pair[0].Value, typedKeyMark); isTyped {
			pair[0].Value, pair[0].IsPlain = key, true
		}
	}
	for _, child := range node.Content {
		RestoreKeys(child)
	}
}
