package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// readConditions adds a resource's when to those of its composites. A list holds only if each of it does.
func (r *reader) readConditions(d *declaration, keys []yamldoc.Entry) {
	d.conditions = d.parent.conditions
	for _, e := range keys {
		if e.Key != "when" {
			continue
		}
		if e.IsBlank() { // it may have been commented out, and must not come to mean everywhere
			d.unsupported = cmp.Or(d.unsupported, "when")
		}
		for _, condition := range e.Items() {
			d.conditions = append(slices.Clip(d.conditions), binding{condition, d.scope})
		}
	}
}

// narrow takes from a resource the machines on which it has no unit.
func (r *reader) narrow(d *declaration) {
	for _, condition := range d.conditions {
		used := usage{machine: true}
		holds := false
		var needs factNeeds
		var kept []*Machine
		for _, machine := range d.machines {
			if r.facts.undecided[placement{d, machine}] != "" { // this condition may make sense only after that one
				kept = append(kept, machine)
				continue
			}
			if used.machine { // otherwise it is the same on every machine
				used = usage{}
				condition.scope.machine = machine
				condition.scope.usage = &used
				needs = r.watchingFacts(condition.scope, func() { holds = r.holds(d, condition) })
			}
			if r.keeps(placement{d, machine}, holds, needs) {
				kept = append(kept, machine)
			}
		}
		d.keepOnly(kept)
	}
}

// keepOnly remembers where it would have been, so that what depends on it there depends on nothing.
func (d *declaration) keepOnly(machines []*Machine) {
	if d.candidates == nil {
		d.candidates = d.machines
	}
	d.machines = machines
}

func (r *reader) holds(d *declaration, condition binding) bool {
	at := condition.Place()
	text := strings.TrimSpace(r.text(condition.Value, asGiven))
	if _, _, _, isForjars := condition.scope.nextTemplate(text); isForjars {
		return r.holdsForForjar(text, at, condition.scope)
	}
	if literal, isBool := jinja.Plain(text).(jinja.Bool); isBool {
		return bool(literal)
	}
	parse := r.engine().Expression
	if strings.HasPrefix(text, "{{") {
		parse = r.engine().Inline
	}
	template, err := r.parsed("when", text, parse)
	var result jinja.Value
	if err == nil {
		result, err = template.Evaluate(r.namesIn(condition.scope))
	}
	switch _, isText := result.(jinja.Text); {
	case err != nil:
		r.jinjaFailed("the when of "+d.path, at, err, condition.scope)
		return false
	case isText:
		r.Errorf(at, `when gives text, and even "false" would count as true: compare it, or add | bool`)
	}
	return jinja.IsTrue(result)
}

// holdsForForjar reads {{A}} == "B", with != or contains in place of ==, or a lone {{A}}.
func (r *reader) holdsForForjar(text string, at yamldoc.Place, sc scope) bool {
	for _, operator := range []string{"==", "!=", " contains "} {
		leftText, rightText, found := strings.Cut(text, operator)
		if !found {
			continue
		}
		left := r.forjarOperand(leftText, at, sc)
		right := strings.Join(r.forjarOperand(rightText, at, sc), ",")
		if operator != " contains " {
			return (strings.Join(left, ",") == right) == (operator == "==")
		}
		if strings.Contains(leftText, "machine.roles") {
			return slices.Contains(left, right)
		}
		return strings.Contains(left[0], right)
	}
	return r.boolean(word{r.expand(text, at, sc), at})
}

func (r *reader) forjarOperand(text string, at yamldoc.Place, sc scope) []string {
	text = strings.TrimSpace(text)
	if len(text) >= 2 && strings.ContainsAny(text[:1], `"'`) && text[0] == text[len(text)-1] {
		text = text[1 : len(text)-1]
	}
	before, name, after, _ := sc.nextTemplate(text)
	switch {
	case strings.ContainsAny(before+after, `"'`):
		r.Errorf(at, "a when with {{ }} is forjar's, and holds one comparison: for Jinja, leave the braces out")
	case name == "machine.roles" && r.needMachine(name, at, sc):
		return sc.machine.Roles
	case name == "machine.arch" && r.needMachine(name, at, sc):
		return []string{cmp.Or(sc.machine.Arch, "x86_64")} // as forjar assumes
	}
	return []string{r.expand(text, at, sc)}
}
