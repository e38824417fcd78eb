package resource

import (
	"errors"
	"fmt"
	"slices"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// An ApplyInput is what applying a spec needs beyond the spec.
type ApplyInput struct {
	Recorded  Spec     // the zero Spec if there is no record
	Source    []byte   // the bytes of a file's source
	Triggered bool     // it runs because of a trigger
	Untouched Ignored  // keys that what is there keeps as they are
	Stamps    []string // of what the unit last wrote, wherever that was
	Dropped   []Thing  // what the edit no longer claims, and the same step removes
	Secrets   secret.Values
	Preview   bool // the script is for reading: secrets and content stay out of it
}

// A Removal is what destroying a recorded spec needs beyond the spec.
type Removal struct {
	Things  []Thing  // all that is to go, and nothing else may
	Kept    []Claim  // those that units which stay hold; none of the things is a part of one
	Aliases []string // their paths that may be the same file, which only the host can tell
	Command string   // a task's destroy, as the manifest last had it
	Wanted  Spec     // as the manifest last had it
	Secrets secret.Values
	Preview bool

	Surveyed bool // its notes are to say which of the things were there
}

// takes reports whether the things with that aspect are to go.
func (r Removal) takes(aspect string) bool {
	return slices.ContainsFunc(r.Things, func(thing Thing) bool { return thing.Aspect == aspect })
}

// An applier is a type with something to run.
type applier interface{ applyScript(ApplyInput) string }

// A remover is a type with something to undo.
type remover interface{ removeScript(Removal) string }

// ApplyJob returns what brings a host to the spec.
func (s Spec) ApplyJob(change ApplyInput) (transport.Job, error) {
	if s.Unsupported != "" {
		return transport.Job{}, errors.New(Unsupported(s.Unsupported).Detail)
	}
	if !change.Preview {
		revealed, err := s.revealed(change.Secrets, forApply)
		if err != nil {
			return transport.Job{}, err
		}
		s = revealed
	}
	can := s.traits()
	if can.applier == nil {
		return transport.Job{}, fmt.Errorf("this %s has nothing to run", s.Type)
	}
	job := transport.Job{Script: can.applier.applyScript(change), Bash: can.wantsBash, Notes: can.notesItsStart}
	if change.Preview {
		return job, nil
	}
	if can.file != nil && can.applier == can.file {
		job.Feed = can.file.feed(change)
		job.Light = job.Feed == nil && !can.wantsBash
	}
	return can.withNotes(job, can.surveyor), nil
}

// DestroyJob returns what undoes the spec.
func (s Spec) DestroyJob(removal Removal) (transport.Job, error) {
	if s.Unsupported != "" {
		return transport.Job{}, errors.New(Unsupported(s.Unsupported).Detail)
	}
	if catchUp := s.traits().catchUp; catchUp != nil {
		s.Fields = catchUp(removal.Wanted)
	}
	can := s.traits()
	if can.remover == nil {
		return transport.Job{}, fmt.Errorf("this %s has nothing to undo", s.Type)
	}
	if removal.Preview {
		return transport.Job{Script: can.remover.removeScript(removal)}, nil
	}
	command, err := removal.Secrets.RevealInCommand(removal.Command)
	if err != nil {
		return transport.Job{}, err
	}
	removal.Command = command
	s, err = s.revealed(removal.Secrets, forDestroy)
	if err != nil {
		return transport.Job{}, err
	}
	can = s.traits()
	job := transport.Job{Script: can.remover.removeScript(removal), Bash: can.wantsBash}
	if removal.Surveyed {
		return can.withNotes(job, can.surveyor), nil
	}
	return can.withNotes(job, nil), nil
}

// withNotes gives a job the means to report what it saw and did, if it has any use for them.
func (t traits) withNotes(job transport.Job, surveyor surveyor) transport.Job {
	if surveyor == nil && !t.makesNotes {
		return job
	}
	survey := ":\n"
	if surveyor != nil {
		survey = surveyor.survey()
	}
	job.Script = surveyed(job.Script, survey, t.makesNotes)
	job.Notes = true
	return job
}
