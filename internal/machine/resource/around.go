package resource

import (
	"errors"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// AroundType is the type of the unit that a composite's around has on each machine. No manifest declares one itself.
const AroundType = "around"

// An Around is what runs before a composite changes a machine, and after it.
type Around struct {
	RunOn  []string `json:"run_on,omitempty" doc:"The machines that they run on; by default the one that is changed."`
	Before string   `json:"before,omitempty" is:"secret,shell" doc:"A command that runs ahead of a machine's first change."`
	After  string   `json:"after,omitempty" is:"secret,shell" doc:"A command that runs once its steps and assertions have passed."`
}

func (a *Around) traits() traits { return traits{wantsBash: true} }

// Normalize implements Fields.
func (a *Around) Normalize() []Problem {
	if a.Before == "" && a.After == "" {
		return problem("", "around needs a before or an after")
	}
	return nil
}

// Around is nil for a spec of any other type.
func (s Spec) Around() *Around {
	around, _ := s.Fields.(*Around)
	return around
}

// AroundJobs fails if either can't be run, since what before does must not be begun unless after can end it.
func (s Spec) AroundJobs(secrets secret.Values) (before, after transport.Job, err error) {
	if s.Unsupported != "" {
		return before, after, errors.New(Unsupported(s.Unsupported).Detail)
	}
	revealed, err := s.revealed(secrets, forApply)
	if err != nil {
		return before, after, err
	}
	around := revealed.Around()
	return transport.Job{Script: around.Before, Bash: true}, transport.Job{Script: around.After, Bash: true}, nil
}
