package yamldoc

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

const maxAliasedNodes = 50_000_000

// A Node is what we need of the library's node, in a third of its size. An alias is the node that it names.
type Node struct {
	Value        string
	Content      []*Node
	Line, Column int32
	Kind         yaml.Kind

	IsPlain, IsNull, IsBool, hasAnchor bool
}

// A tree is a parsed file.
type tree struct {
	root     *Node // nil if it is empty
	problems []Problem
	failure  *Problem // after which there is no root
}

// A copier makes a tree of the library's nodes.
type copier struct {
	tree
	file    string
	anchors map[*yaml.Node]*copied // without those that are still being copied
}

type copied struct {
	node *Node
	size int // in nodes, with aliases expanded
}

// NodeOf converts a node that a program has built, and that has no aliases.
func NodeOf(from *yaml.Node) *Node { return newTree("", from).root }

func newTree(file string, root *yaml.Node) tree {
	c := copier{file: file, anchors: map[*yaml.Node]*copied{}}
	c.root = c.copy(root).node
	return c.tree
}

func (c *copier) problem(node *yaml.Node, format string, args ...any) Problem {
	return Place{c.file, node.Line, node.Column}.Problem(fmt.Sprintf(format, args...))
}

func (c *copier) copy(from *yaml.Node) copied {
	if from.Kind == yaml.AliasNode {
		if named := c.anchors[from.Alias]; named != nil {
			return *named
		}
		c.failure = new(c.problem(from, "the alias *%s contains itself", from.Value))
		return copied{}
	}
	c.rejectTag(from)
	tag := from.ShortTag()
	to := copied{size: 1, node: &Node{
		Value:     from.Value,
		Line:      int32(from.Line),
		Column:    int32(from.Column),
		Kind:      from.Kind,
		IsPlain:   from.Style == 0,
		IsNull:    from.Kind == yaml.ScalarNode && tag == "!!null",
		IsBool:    tag == "!!bool",
		hasAnchor: from.Anchor != "",
	}}
	c.copyContent(from, &to)
	if from.Anchor != "" {
		c.anchors[from] = new(to)
	}
	return to
}

func (c *copier) copyContent(from *yaml.Node, to *copied) {
	if len(from.Content) > 0 {
		to.node.Content = make([]*Node, len(from.Content))
	}
	for i, child := range from.Content {
		inner := c.copy(child)
		to.node.Content[i] = inner.node
		to.size += inner.size
		if c.failure == nil && to.size > maxAliasedNodes {
			c.failure = new(c.problem(from, "aliases expand this past the limit of 50,000,000 YAML nodes"))
		}
		if c.failure != nil {
			return
		}
	}
}

var plainTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge"}

// rejectTag refuses what YAML would leave out of a value: without its !, a check says the opposite.
func (c *copier) rejectTag(node *yaml.Node) {
	isWritten := node.Style&yaml.TaggedStyle != 0
	if node.Tag == "!" || isWritten && !slices.Contains(plainTags, node.Tag) {
		c.problems = append(c.problems, c.problem(node,
			"YAML reads %s as a tag, and tags aren't supported: quote a value that starts with !", node.Tag))
	}
}
