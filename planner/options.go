package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The operations. Each but recreate is also the name of a phase.
const (
	Update   = "update"
	Destroy  = "destroy"
	Recreate = "recreate"
	Refresh  = "refresh"
	Preview  = "preview"
)

// Options say what to plan. A field left empty takes the operation's default.
type Options struct {
	Operation    string
	Targets      []string
	Dependencies string // outdated, all, broken or none
	Children     string // outdated, all or partial
	Ghosts       string // last, first, only or ignore
	NoCascade    bool
	All          bool // destroy or recreate the whole project
	Machines     []string
	Tags         []string
}

// Validate refuses options that conflict, or that aren't for the operation.
func (o Options) Validate() error {
	operation := cmp.Or(o.Operation, Update)
	removes := operation == Destroy || operation == Recreate
	builds := operation == Update || operation == Refresh
	notFor := func(flag, which string) error { return fmt.Errorf("%s is for %s, not for %s", flag, which, operation) }
	err := errors.Join(
		oneOf("the operation", operation, Update, Destroy, Recreate, Refresh, Preview),
		oneOf("--dependencies", o.Dependencies, "outdated", "all", "broken", "none"),
		oneOf("--children", o.Children, "outdated", "all", "partial"),
		oneOf("--ghosts", o.Ghosts, "last", "first", "only", "ignore"),
	)
	switch {
	case err != nil:
		return err
	case o.Dependencies != "" && !builds:
		return notFor("--dependencies", "update and refresh")
	case o.Children == "partial" && operation == Preview:
		return notFor("--children partial", "update, refresh, destroy and recreate")
	case o.Children != "" && o.Children != "partial" && !builds:
		return notFor("--children "+o.Children, "update and refresh")
	case o.Ghosts != "" && operation != Update:
		return notFor("--ghosts", "update")
	case o.NoCascade && !removes:
		return notFor("--no-cascade", "destroy and recreate")
	case o.All && !removes:
		return notFor("--all", "destroy and recreate")
	case o.All && len(o.Targets) > 0:
		return errors.New("give targets or --all, not both")
	case o.Children == "partial" && len(o.Targets) == 0:
		return errors.New("--children partial needs targets")
	case removes && len(o.Targets) == 0 && !o.All:
		return fmt.Errorf("%s needs targets, or --all for the whole project", operation)
	case operation == Preview && len(o.Targets) == 0:
		return errors.New("preview takes exactly one unit")
	}
	return nil
}

func oneOf(name, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s can't be %q: it is one of %s", name, value, strings.Join(allowed, ", "))
}

func (o Options) withDefaults() Options {
	o.Operation, o.Dependencies, o.Ghosts = cmp.Or(o.Operation, Update), cmp.Or(o.Dependencies, "outdated"), cmp.Or(o.Ghosts, "last")
	if o.Operation == Refresh {
		o.Children = cmp.Or(o.Children, "all")
	}
	o.Children = cmp.Or(o.Children, "outdated")
	return o
}
