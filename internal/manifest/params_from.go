package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/yamldoc"
)

// readParamFiles lets a later file beat an earlier one, as Ansible's vars_files does.
func (r *reader) readParamFiles(names []word) {
	r.fileParams = map[string]yamldoc.Value{}
	for _, name := range names {
		for _, e := range r.Entries(r.parseParamFile(name)) {
			r.fileParams[e.Key] = e.Value
		}
	}
}

func (r *reader) parseParamFile(name word) (root yamldoc.Value) {
	path := resolvePath(r.dir, name.text)
	data, err := r.files.readFile(path)
	switch {
	case err != nil:
		r.Errorf(name.at, "can't read params_from: %v", err)
		return root
	case bytes.HasPrefix(data, []byte("$ANSIBLE_VAULT")):
		r.Errorf(name.at, "%s is encrypted, and state stores params in the clear: use secrets", name.text)
		return root
	case len(data) > maxYAMLBytes:
		refuse(name.at, "%s is past the limit of 32 MiB for one YAML file", name.text)
	}
	if hasTags := r.FirstErrorOf(func() { root = r.parse(path, data) }) != ""; !hasTags {
		return root
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil || len(document.Content) == 0 {
		return r.parse(path, data) // which reports them
	}
	r.wrapTagged(path, document.Content[0])
	return root.Child(yamldoc.NodeOf(document.Content[0]))
}

// wrapTagged writes Ansible's two tags as an inventory's listing has them, and refuses any other.
func (r *reader) wrapTagged(path string, node *yaml.Node) {
	for _, child := range node.Content {
		r.wrapTagged(path, child)
	}
	key := map[string]string{"!vault": inventory.EncryptedKey, "!unsafe": inventory.UnsafeKey}[node.Tag]
	isYAMLs := slices.Contains([]string{"str", "seq", "map", "null"}, strings.TrimPrefix(node.Tag, "!!"))
	switch {
	case key != "":
		inner := *node
		inner.Anchor = ""
		node.Kind, node.Tag, node.Value = yaml.MappingNode, "!!map", ""
		node.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, &inner}
	case node.Tag == "!", node.Style&yaml.TaggedStyle != 0 && !isYAMLs:
		r.Errorf(yamldoc.Place{File: path, Line: node.Line, Column: node.Column},
			"the tag %s isn't supported: quote a value that starts with !", node.Tag)
	}
}

// lookUpFileParam finds a key, which begins with root, for {{params.KEY}}.
func (r *reader) lookUpFileParam(key, root string, given yamldoc.Value, at yamldoc.Place, sc scope) (binding, bool) {
	name := "params." + key
	if r.inventoryNames()[root] { // which beats a role's default here too, as it does in a template
		if !r.needMachine(name, at, sc) {
			return binding{}, false
		}
		if r.varsOf(sc.machine).has(root) {
			return r.lookUpVar(key, at, sc)
		}
	}
	path := strings.TrimPrefix(key[len(root):], ".")
	return r.variableForKey(variable{given, "the param " + root}, path, name, at, sc)
}
