package manifest

import (
	"errors"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// A trace is what the Jinja of one variable has asked for, itself or through others.
type trace struct {
	machine bool
	names   map[string]bool
}

func (t *trace) noteName(name string) {
	if t != nil {
		t.names[name] = true
	}
}

// isLocalTo reports whether it has asked for a name that a recipe or a for_each gives, or might give.
func (t *trace) isLocalTo(sc scope) bool {
	for name := range sc.inputs {
		if t.names[name] {
			return true
		}
	}
	return t.names["item"] || t.names["inputs"]
}

type evaluation struct {
	value jinja.Value
	err   error
	trace
}

// An evaluationKey goes by the text, since a listing repeats a group's variables for each of its hosts.
type evaluationKey struct {
	text    string
	machine *Machine // nil for what is the same on every machine
}

// An openEvaluation is one that has begun and not ended.
type openEvaluation struct {
	node    *yamldoc.Node
	machine *Machine
	recipes int
}

// evaluate gives the value of a scalar's Jinja. Whether or not that is cached, the scope learns what it rests on.
func (r *reader) evaluate(v variable, sc scope) (jinja.Value, error) {
	done := r.jinja.evaluations[evaluationKey{v.Node.Value, nil}]
	if done == nil {
		done = r.jinja.evaluations[evaluationKey{v.Node.Value, sc.machine}]
	}
	if done == nil || done.isLocalTo(sc) {
		done = r.evaluateAnew(v, sc)
	}
	if done.machine {
		sc.noteMachine()
	}
	for name := range done.names {
		sc.trace.noteName(name)
	}
	if len(sc.recipes) > 0 {
		r.scopeUses++ // another use of the recipe may give an input for one of those names
	}
	return done.value, done.err
}

func (r *reader) evaluateAnew(v variable, sc scope) *evaluation {
	work := &r.jinja
	open := openEvaluation{v.Node, sc.machine, len(sc.recipes)}
	if work.open[open] {
		work.circles++
		return &evaluation{err: errors.New("it refers to itself")}
	}
	if len(work.open) >= maxNesting {
		refuse(v.Place(), "variables refer to each other past the limit of 64 levels")
	}
	work.open[open] = true
	defer delete(work.open, open)

	done := &evaluation{trace: trace{names: map[string]bool{}}}
	sc.trace = &done.trace
	sc.secrets = true // it is the key that uses the value which may refuse one
	factUses, circles := work.factUses, work.circles
	var template *jinja.Template
	if template, done.err = r.parsed("inline", v.Node.Value, r.engine().Inline); done.err == nil {
		done.value, done.err = template.Evaluate(r.namesInAnsibleFile(sc))
	}
	if failure, ok := errors.AsType[*jinja.Error](done.err); ok && failure.IsLimit {
		refuse(v.Place(), "%s: %s", v.title, failure.Message)
	}
	// What rests on a fact is evaluated for each use, since each unit must note that it needs the fact.
	switch {
	case work.factUses != factUses, work.circles != circles, done.isLocalTo(sc):
	case !done.machine:
		work.evaluations[evaluationKey{v.Node.Value, nil}] = done
	case sc.machine != nil:
		work.evaluations[evaluationKey{v.Node.Value, sc.machine}] = done
	}
	return done
}
