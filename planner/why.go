package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/db"
)

// A Link is one rule of a chain: ID is selected, or opened, for Reason by Cause.
type Link struct {
	ID     string  `json:"id"`
	Reason string  `json:"reason"` // a step's, or "opened" for a composite that was reached from outside
	Cause  *string `json:"cause"`
}

// Why returns the shortest chain of rules from a target to a unit. It is empty if the plan has no step for that.
func Why(tx *db.Tx, id string, options Options) ([]Link, error) {
	s, err := newSelection(tx, options)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(db.All[string](s.query(tx, "selected_ids.sql")), id) {
		return []Link{}, nil
	}
	return s.derivations(tx).shortest(fact{id: id}), nil
}

// A fact is that a unit is selected, that one unit pulled in another, or that a composite is open.
// The zero fact is what was asked for.
type fact struct{ id, pulledBy, reason, openFor string }

type derivation struct {
	from fact
	link Link
}

// A reason is a row of all_reasons.sql.
type reason struct {
	Link
	Machine         string
	IsJunction      bool
	CauseIsJunction bool
	CauseIsTarget   bool
	Opens           string // the composite that pulling the unit in opens
}

// A passage is a junction, as one rule passes through it.
type passage struct{ junction, reason string }

// derivations hold the reasons for each fact. Those that come through a junction are expanded only when the search
// gets there, and only once: after that, all the units behind it have been reached.
type derivations struct {
	reasons map[fact][]reason
	causes  map[passage][]*string

	passedToSelect, passedToOpen map[passage]bool
}

func (s *selection) derivations(tx *db.Tx) *derivations {
	d := &derivations{
		reasons:        map[fact][]reason{},
		causes:         map[passage][]*string{},
		passedToSelect: map[passage]bool{},
		passedToOpen:   map[passage]bool{},
	}
	for r := range db.Rows[reason](s.query(tx, "all_reasons.sql")) {
		if r.IsJunction {
			through := passage{r.ID, r.Reason}
			d.causes[through] = append(d.causes[through], r.Cause)
			continue
		}
		selected := fact{id: r.ID}
		d.reasons[selected] = append(d.reasons[selected], r)
		if r.Opens != "" {
			opened := fact{id: r.Opens, openFor: "@" + r.Machine}
			d.reasons[opened] = append(d.reasons[opened], r)
		}
	}
	return d
}

// premise is the fact that the reason follows from.
func (r reason) premise() fact {
	switch {
	case r.Cause == nil:
		return fact{}
	case r.CauseIsTarget:
		return fact{id: *r.Cause, openFor: "all"}
	case r.Reason == "child" || r.Reason == "ghost":
		return fact{id: *r.Cause, openFor: "@" + r.Machine}
	}
	return fact{id: *r.Cause}
}

func compareReasons(a, b reason) int {
	none := ""
	return cmp.Or(
		strings.Compare(*cmp.Or(a.Cause, &none), *cmp.Or(b.Cause, &none)),
		strings.Compare(a.ID, b.ID),
		strings.Compare(a.Reason, b.Reason))
}

// expanded gives a fact's reasons with units for causes, in order.
func (d *derivations) expanded(f fact, passed map[passage]bool) (all []reason) {
	for _, r := range slices.SortedFunc(slices.Values(d.reasons[f]), compareReasons) {
		if !r.CauseIsJunction {
			all = append(all, r)
			continue
		}
		if through := (passage{*r.Cause, r.Reason}); !passed[through] {
			passed[through] = true
			for _, cause := range d.causes[through] {
				r.Cause = cause
				all = append(all, r)
			}
		}
	}
	slices.SortFunc(all, compareReasons)
	return all
}

// of gives the ways in which a fact follows from another.
func (d *derivations) of(f fact) (ways []derivation) {
	switch {
	case f.openFor == "all":
		return []derivation{{link: Link{ID: f.id, Reason: "requested"}}}
	case f.pulledBy != "":
		return []derivation{{fact{id: f.pulledBy}, Link{ID: f.id, Reason: f.reason, Cause: &f.pulledBy}}}
	case f.openFor != "":
		for _, r := range d.expanded(f, d.passedToOpen) {
			pull := fact{id: r.ID, pulledBy: *r.Cause, reason: r.Reason}
			ways = append(ways, derivation{pull, Link{ID: f.id, Reason: "opened", Cause: &r.ID}})
		}
		return ways
	}
	for _, r := range d.expanded(f, d.passedToSelect) {
		ways = append(ways, derivation{r.premise(), r.Link})
	}
	return ways
}

// shortest searches breadth first, since causes can form a loop.
func (d *derivations) shortest(goal fact) []Link {
	leadsTo := map[fact]derivation{goal: {}}
	for queue := []fact{goal}; len(queue) > 0; queue = queue[1:] {
		for _, step := range d.of(queue[0]) {
			if _, seen := leadsTo[step.from]; !seen {
				leadsTo[step.from] = derivation{queue[0], step.link}
				queue = append(queue, step.from)
			}
		}
	}
	chain := []Link{}
	if _, reached := leadsTo[fact{}]; reached {
		for at := (fact{}); at != goal; at = leadsTo[at].from {
			chain = append(chain, leadsTo[at].link)
		}
	}
	return chain
}
