package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/manifest/inventory"
	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/secret"
)

// A variable is a value of an inventory or of params_from, or a part of one. As in Ansible, its Jinja is evaluated
// when it is used.
type variable struct {
	yamldoc.Value
	title string // for errors
}

func (v variable) part(value yamldoc.Value) variable { return variable{value, v.title} }

// asGiven is the scope of what a variable gives, in which our own templates are text.
var asGiven = scope{isLiteral: true}

// isConstant reports whether a node holds no Jinja, and none of the inventory's wrappers.
func (r *reader) isConstant(node *yamldoc.Node) bool {
	if node.Kind == yaml.ScalarNode {
		return !inventory.HoldsJinja(node.Value) && !inventory.IsWrapperKey(node.Value)
	}
	is, known := r.jinja.isConstant[node]
	if !known {
		is = !slices.ContainsFunc(node.Content, func(child *yamldoc.Node) bool { return !r.isConstant(child) })
		r.jinja.isConstant[node] = is
	}
	return is
}

// unwrapped gives the value that needs no evaluation, if the variable has one, or says why it is in a vault.
func (r *reader) unwrapped(v variable) (_ yamldoc.Value, isFinal bool, err error) {
	r.engine()
	if v.IsNull() || r.isConstant(v.Node) {
		return v.Value, true, nil
	}
	if !v.IsMapping() {
		return v.Value, v.Node.Kind == yaml.ScalarNode && !inventory.HoldsJinja(v.Node.Value), nil
	}
	entries := r.Entries(v.Value)
	if inner, isUnsafe := yamldoc.Find(entries, inventory.UnsafeKey); isUnsafe {
		return inner.Value, true, nil
	}
	return v.Value, false, inventory.VaultError(entries)
}

// variableForJinja is undefined where its Jinja meets an undefined name, so that default() makes up for it.
func (r *reader) variableForJinja(v variable, sc scope) jinja.Value {
	final, isFinal, err := r.unwrapped(v)
	switch {
	case err != nil:
		return jinja.Failure("%s: %v", v.title, err)
	case isFinal:
		return r.forJinja(binding{final, asGiven}, 0)
	case v.IsMapping():
		return r.mappingForJinja(v, sc)
	case v.Node.Kind == yaml.SequenceNode:
		r.countExpanded(v.Place(), len(v.Node.Content))
		var items []jinja.Value
		for _, item := range v.Items() {
			items = append(items, r.variableForJinja(v.part(item), sc))
		}
		return jinja.List(items)
	}
	value, err := r.evaluate(v, sc)
	if failure, ok := errors.AsType[*jinja.Error](err); ok && failure.IsUndefined {
		return jinja.Undefined("%s: %v", v.title, err)
	} else if err != nil {
		return jinja.Failure("%s: %v", v.title, err)
	}
	return value
}

// mappingForJinja evaluates only the members that are used, so one may refer to another. A lazy mapping has only
// text for keys, so one with others is evaluated whole.
func (r *reader) mappingForJinja(v variable, sc scope) jinja.Value {
	r.countExpanded(v.Place(), len(v.Node.Content))
	entries := r.EntriesMergedFirst(v.Value)
	keys := typedKeys(v.Node, entries, ansibleScalar)
	if slices.ContainsFunc(keys, func(key jinja.Value) bool { _, isText := key.(jinja.Text); return !isText }) {
		var mapping jinja.Mapping
		for i, e := range entries {
			mapping.Add(keys[i], r.variableForJinja(v.part(e.Value), sc))
		}
		return &mapping
	}
	var members yamldoc.EntrySet
	for _, e := range entries {
		members.Add(e)
	}
	known := map[string]jinja.Value{}
	return jinja.LazyMapping(members.Keys, func(key string) jinja.Value {
		if member, has := members.Get(key); has && known[key] == nil {
			known[key] = r.variableForJinja(v.part(member.Value), sc)
		}
		return known[key]
	})
}

// variableForKey gives a variable, or what a path such as db.host names in it, for a template in a key.
func (r *reader) variableForKey(v variable, path, name string, at yamldoc.Place, sc scope) (binding, bool) {
	v, path = r.writtenPart(v, path)
	node, err := r.evaluatedNode(v, sc)
	if sc.machine == nil && sc.wantsMachine != nil && *sc.wantsMachine {
		return binding{}, false // it will be looked up again for each machine
	}
	if err != nil {
		r.Errorf(at, "{{%s}} can't be used: %s: %v", name, v.title, err)
		return binding{}, false
	}
	found := binding{v.Child(node), asGiven}
	if path != "" {
		return r.descend(found, path, name, at)
	}
	if found.IsNull() {
		r.Errorf(at, "{{%s}} has no value: %s is null", name, v.title)
	}
	return found, true
}

// writtenPart follows a path as far as it can without evaluating anything, and returns the rest of it.
func (r *reader) writtenPart(v variable, path string) (_ variable, rest string) {
	if _, isFinal, err := r.unwrapped(v); path == "" || isFinal || err != nil || !v.IsMapping() {
		return v, path
	}
	entries := r.Entries(v.Value)
	if member, has := yamldoc.Find(entries, path); has {
		return v.part(member.Value), ""
	}
	first, rest, _ := strings.Cut(path, ".")
	if member, has := yamldoc.Find(entries, first); has {
		return r.writtenPart(v.part(member.Value), rest)
	}
	return v, path
}

// evaluatedNode leaves what holds no Jinja as it was typed, so that a mode of 0644 keeps its digits.
func (r *reader) evaluatedNode(v variable, sc scope) (*yamldoc.Node, error) {
	final, isFinal, err := r.unwrapped(v)
	if isFinal || err != nil {
		return final.Node, err
	}
	if v.Node.Kind == yaml.ScalarNode {
		value, err := r.evaluate(v, sc)
		if err != nil {
			return nil, err
		}
		node := yamldoc.NodeOf(jinja.Node(value))
		if !sc.secrets && holdsSecret(node) {
			return nil, fmt.Errorf("a secret %s", noPlaceForSecrets)
		}
		return node, nil
	}
	r.countExpanded(v.Place(), 64*len(v.Node.Content))
	evaluated := *v.Node
	evaluated.Content = make([]*yamldoc.Node, len(v.Node.Content))
	for i, child := range v.Node.Content {
		if evaluated.Content[i], err = r.evaluatedNode(v.part(v.Child(child)), sc); err != nil {
			return nil, err
		}
	}
	return &evaluated, nil
}

func holdsSecret(node *yamldoc.Node) bool {
	return secret.In(node.Value) || slices.ContainsFunc(node.Content, holdsSecret)
}
