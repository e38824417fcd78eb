package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/refusal"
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
	IncludeHeld  bool
	Machines     []string
	Tags         []string
}

func (o Options) builds() bool  { return o.Operation == Update || o.Operation == Refresh }
func (o Options) removes() bool { return o.Operation == Destroy || o.Operation == Recreate }

// Validate refuses options that conflict, or that aren't for the operation.
func (o Options) Validate() error {
	o.Operation = cmp.Or(o.Operation, Update)
	return refusal.Invalid.Wrap(cmp.Or(o.checkValues(), o.checkFlags(), o.checkTargets()))
}

func (o Options) checkValues() error {
	return errors.Join(
		oneOf("the operation", o.Operation, Update, Destroy, Recreate, Refresh, Preview),
		oneOf("--dependencies", o.Dependencies, "outdated", "all", "broken", "none"),
		oneOf("--children", o.Children, "outdated", "all", "partial"),
		oneOf("--ghosts", o.Ghosts, "last", "first", "only", "ignore"),
	)
}

func (o Options) checkFlags() error {
	onlyFor := func(flag, operations string) error {
		return fmt.Errorf("%s is for %s, not for %s", flag, operations, o.Operation)
	}
	switch {
	case o.Dependencies != "" && !o.builds():
		return onlyFor("--dependencies", "update and refresh")
	case o.Children == "partial" && o.Operation == Preview:
		return onlyFor("--children partial", "update, refresh, destroy and recreate")
	case o.Children != "" && o.Children != "partial" && !o.builds():
		return onlyFor("--children "+o.Children, "update and refresh")
	case o.Ghosts != "" && o.Operation != Update:
		return onlyFor("--ghosts", "update")
	case o.NoCascade && !o.removes():
		return onlyFor("--no-cascade", "destroy and recreate")
	case o.All && !o.removes():
		return onlyFor("--all", "destroy and recreate")
	}
	return nil
}

func (o Options) checkTargets() error {
	switch {
	case len(o.Targets) > 0 && o.All:
		return errors.New("give targets or --all, not both")
	case len(o.Targets) > 0:
		return nil
	case o.Children == "partial":
		return errors.New("--children partial needs targets")
	case o.removes() && !o.All:
		return fmt.Errorf("%s needs targets, or --all for the whole project", o.Operation)
	case o.Operation == Preview:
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
	o.Operation = cmp.Or(o.Operation, Update)
	o.Dependencies = cmp.Or(o.Dependencies, "outdated")
	o.Ghosts = cmp.Or(o.Ghosts, "last")
	if o.Operation == Refresh {
		o.Children = cmp.Or(o.Children, "all")
	}
	o.Children = cmp.Or(o.Children, "outdated")
	return o
}
