package report

import (
	"fmt"
	"slices"

	"github.com/state/state/planner"
)

// Operations lists what can be planned.
var Operations = []string{planner.Update, planner.Destroy, planner.Recreate, planner.Refresh, planner.Preview}

// A PlanRequest is a plan's options as a command line or a URL gives them, where one may be repeated.
type PlanRequest struct {
	Options                        planner.Options
	Dependencies, Children, Ghosts []string
}

// Resolve refuses an option that was given two different values, and options that conflict.
func (r PlanRequest) Resolve() (planner.Options, error) {
	o := r.Options
	for _, flag := range []struct {
		name  string
		given []string
		into  *string
	}{{"dependencies", r.Dependencies, &o.Dependencies}, {"children", r.Children, &o.Children}, {"ghosts", r.Ghosts, &o.Ghosts}} {
		switch values := slices.Compact(slices.Clone(flag.given)); len(values) {
		case 0:
		case 1:
			*flag.into = values[0]
		default:
			return o, fmt.Errorf("--%s was given both %s and %s: choose one", flag.name, values[0], values[1])
		}
	}
	return o, o.Validate()
}
