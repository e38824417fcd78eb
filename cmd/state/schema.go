package main

import (
	"fmt"

	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/suggest"
	"github.com/state/state/queries"
)

type schemaCmd struct {
	View       string `arg:"" optional:"" help:"One view; by default all."`
	JSONSchema bool   `name:"json-schema" help:"Print the manifest's JSON Schema, for an editor."`
}

func (c schemaCmd) Run(e *env) error {
	if c.JSONSchema {
		text, err := manifest.JSONSchema()
		_, _ = e.stdout.Write(text)
		return err
	}
	views, err := chosenViews(c.View)
	if err != nil {
		return err
	}
	return e.report(views, func() { e.stdout.Views(views) })
}

func chosenViews(name string) ([]queries.View, error) {
	views := queries.Views()
	if name == "" {
		return views, nil
	}
	var names []string
	for _, view := range views {
		if names = append(names, view.Name); view.Name == name {
			return []queries.View{view}, nil
		}
	}
	return nil, fmt.Errorf("there is no view %q%s", name, suggest.Hint(name, names))
}
