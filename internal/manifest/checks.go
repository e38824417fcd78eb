package manifest

import (
	"time"

	"github.com/state/state/internal/manifest/yamldoc"
)

type checkKeys struct {
	Machine     []word        `json:"machine" doc:"As for a resource."`
	Command     yamldoc.Value `json:"command" is:"required" doc:"The assertion."`
	ExpectExit  int           `json:"expect_exit" doc:"The exit code that passes; by default 0."`
	Description yamldoc.Value `json:"description" doc:"Free text."`
	Timeout     time.Duration `json:"timeout" doc:"Seconds, or a duration such as 90s."`
}

// declareChecks makes each entry of checks a task without a command, in a composite of that name.
func (r *reader) declareChecks(checks []yamldoc.Entry) {
	if len(checks) == 0 {
		return
	}
	group := &declaration{at: checks[0].At, name: "checks", typeName: Composite, parent: &declaration{}}
	if !r.register(group) {
		return
	}
	for _, e := range checks {
		var keys checkKeys
		r.decodeAll(e.Value, &keys)
		d := &declaration{
			at:         e.At,
			name:       e.Key,
			typeName:   "task",
			parent:     group,
			expectExit: keys.ExpectExit,
			machines:   []*Machine{r.machines[localhost]},
			options:    Options{Description: freeText(keys.Description), Timeout: keys.Timeout},
			keys:       []yamldoc.Entry{{Key: "completion_check", At: e.At, Value: keys.Command}},
		}
		if keys.Machine != nil {
			d.machines = r.selectMachines(keys.Machine, e.At)
		}
		if !keys.Command.IsNull() && r.validName(e.Key, e.At) {
			r.register(d)
		}
	}
	group.end = len(r.declarations)
	r.makeUnits(r.subtree(group))
}
