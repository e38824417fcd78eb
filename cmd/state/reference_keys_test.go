package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/testbed"
)

// A schemaNode is as much of the manifest's JSON Schema as the reference shows.
type schemaNode struct {
	Description             string
	Enum                    []string
	Properties, Definitions map[string]schemaNode
	AnyOf, AllOf            []schemaNode
	Items, If, Then         *schemaNode
	AdditionalProperties    json.RawMessage // a schema, or false
}

// mapping finds the keys of the node, or of each of its items or values.
func (n schemaNode) mapping() map[string]schemaNode {
	var value schemaNode
	switch {
	case n.Properties != nil:
		return n.Properties
	case n.Items != nil:
		return n.Items.mapping()
	case n.AnyOf != nil:
		return n.AnyOf[0].mapping()
	case json.Unmarshal(n.AdditionalProperties, &value) == nil:
		return value.Properties
	}
	return nil
}

func writeManifestKeys(t *testing.T, text *strings.Builder) {
	source, err := manifest.JSONSchema()
	testbed.Must(t, err)
	var top schemaNode
	testbed.Must(t, json.Unmarshal(source, &top))
	text.WriteString("\n## Manifest keys\n")
	writeKeys(text, "the top level", top.Properties)
	for _, part := range []struct{ title, key string }{
		{"a machine", "machines"}, {"a cluster", "clusters"}, {"a receiver", "notify"}, {"a secret", "secrets"},
		{"facts", "facts"}, {"advisories", "advisories"}, {"a check", "checks"},
	} {
		writeKeys(text, part.title, top.Properties[part.key].mapping())
	}
	resource := top.Definitions["resource"]
	writeKeys(text, "any resource", resource.Properties)
	writeKeys(text, "lifecycle", resource.Properties["lifecycle"].mapping())
	for _, rule := range resource.AllOf {
		writeKeys(text, "the type "+rule.If.Properties["type"].Enum[0], rule.Then.Properties)
	}
}

func writeKeys(text *strings.Builder, title string, keys map[string]schemaNode) {
	var rows string
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		key := keys[name]
		meaning := key.Description
		if meaning == "" || meaning == "Ignored." {
			continue
		}
		if key.AnyOf != nil && key.AnyOf[0].Enum != nil {
			meaning += " It takes `" + strings.Join(key.AnyOf[0].Enum, "`, `") + "`."
		}
		rows += fmt.Sprintf("| `%s` | %s |\n", name, meaning)
	}
	if rows != "" {
		fmt.Fprintf(text, "\n### Keys of %s\n\n| Key | Meaning |\n|---|---|\n%s", title, rows)
	}
}
