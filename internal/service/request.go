package service

import (
	"cmp"
	"slices"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/planner"
)

// Operations lists what can be planned.
var Operations = []string{planner.Update, planner.Destroy, planner.Recreate, planner.Refresh, planner.Preview}

// A PlanRequest says what to plan, as a command line or a URL gives it, where an option may be repeated.
type PlanRequest struct {
	Operation string // update when empty
	Targets   []string
	Machines  []string
	Tags      []string

	Dependencies []string
	Children     []string
	Ghosts       []string
	NoCascade    bool
	All          bool
	IncludeHeld  bool
}

// resolve refuses an empty value, an option that was given two different values, and options that conflict.
func (r PlanRequest) resolve() (planner.Options, error) {
	if err := r.refuseEmptyValues(); err != nil {
		return planner.Options{}, err
	}
	dependencies, dependenciesErr := onlyValue("--dependencies", r.Dependencies)
	children, childrenErr := onlyValue("--children", r.Children)
	ghosts, ghostsErr := onlyValue("--ghosts", r.Ghosts)
	if err := cmp.Or(dependenciesErr, childrenErr, ghostsErr); err != nil {
		return planner.Options{}, err
	}
	options := planner.Options{
		Operation:    r.Operation,
		Targets:      r.Targets,
		Machines:     r.Machines,
		Tags:         r.Tags,
		Dependencies: dependencies,
		Children:     children,
		Ghosts:       ghosts,
		NoCascade:    r.NoCascade,
		All:          r.All,
		IncludeHeld:  r.IncludeHeld,
	}
	return options, refusal.Invalid.Wrap(options.Validate())
}

// refuseEmptyValues keeps an unset variable, as in machine=$HOST, from meaning every machine.
func (r PlanRequest) refuseEmptyValues() error {
	options := []struct {
		name   string
		values []string
	}{
		{"a target", r.Targets},
		{"--machine", r.Machines},
		{"--tag", r.Tags},
		{"--dependencies", r.Dependencies},
		{"--children", r.Children},
		{"--ghosts", r.Ghosts},
	}
	for _, option := range options {
		if slices.Contains(option.values, "") {
			return EmptyValue(option.name)
		}
	}
	return nil
}

// EmptyValue is the refusal of an option that was given, but with nothing in it.
func EmptyValue(option string) error {
	return refusal.Invalid.Errorf("%s was given an empty value", option)
}

// onlyValue returns the value of an option that may be repeated, but not changed.
func onlyValue(option string, given []string) (string, error) {
	values := slices.Compact(slices.Clone(given))
	switch len(values) {
	case 0:
		return "", nil
	case 1:
		return values[0], nil
	}
	return "", refusal.Invalid.Errorf("%s was given both %s and %s: choose one", option, values[0], values[1])
}
