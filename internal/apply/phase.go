package apply

import (
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/planner"
)

// A phase is its steps, and between them the units that aren't in the plan, through which order also holds.
type phase struct {
	name  string
	steps []*node
	nodes []*node
	byKey map[int64]*node
	scope ledger.Scope // of its destroys

	watchers *watchers // nil unless it updates
	guards   []guard
}

func (p *phase) destroys() bool { return p.name == planner.Destroy }

type node struct {
	step     *planner.Step // nil for a unit that order only passes through
	unit     *ledger.Unit
	recorded resource.Spec
	source   []byte
	removal  ledger.Removal // what its destroy takes, and leaves
	drop     ledger.Drop    // what its edit no longer claims
	stamps   []string       // of what it last wrote
	survived bool           // a recreate didn't destroy it
	isHeldUp bool           // by a hold, on it or on what it needs
	isBarred bool           // by its machine's journal, as every later step there would be
	lane     *lane
	stage    *stage

	formerlyTriggered []ledger.Target // the units that owe a run once this ghost is destroyed

	gate      *ledger.Unit // a unit that order only passes through, if it is an assertion
	followUp  *followUp    // or if it depends on a step, and is no assertion
	around    *around      // or if it is one, whether or not its after is in the plan
	isRecheck bool         // it isn't in the plan
	changedAt time.Time    // when it, or the last step that it depends on, ran; zero if none has

	waitsFor, unblocks []*node
	waiting            int
	hasEdges           bool
	blocker            *node // the failure that it is behind
	result             Result
	warning            string
}

// action is the one that was planned.
func (n *node) action() ledger.Action { return n.step.Action }

func (n *node) isPending() bool { return n.result.Outcome == "" }

func (n *node) end(outcome Outcome, detail string) {
	n.result.Outcome = outcome
	if detail != "" {
		n.result.Detail = &detail
	}
}

// endUnseen blocks a step that only something which we couldn't see stands in the way of.
func (n *node) endUnseen(detail string) {
	n.end(Blocked, detail)
	n.result.unobserved = true
}

func (n *node) explain() string {
	var detail string
	if n.result.Detail != nil {
		detail = *n.result.Detail
	}
	return n.step.ID.String() + " (" + string(n.result.Outcome) + ": " + detail + ")"
}

// cleansUp reports whether an operation destroys only ghosts, and only because they left the manifest.
func cleansUp(operation string) bool {
	return operation == planner.Update || operation == planner.Preview
}

func readPhase(tx *db.Tx, planned planner.Phase, operation string, lanes *laneSet) *phase {
	p := readSteps(tx, planned, operation, lanes)
	p.readRemovals(tx)
	p.nodes = slices.Clone(p.steps)
	p.byKey = map[int64]*node{}
	for _, n := range p.steps {
		p.byKey[n.unit.Key] = n
	}
	p.readOrder(tx, p.scope.Leaving)
	if p.name == planner.Update {
		p.listChanges()
	}
	return p
}

// readSteps reads a phase without its order, and without what its destroys would remove.
func readSteps(tx *db.Tx, planned planner.Phase, operation string, lanes *laneSet) *phase {
	p := &phase{name: planned.Phase}
	ids := make([]ledger.UnitID, len(planned.Steps))
	for i, step := range planned.Steps {
		ids[i] = step.ID
	}
	units := ledger.UnitsByID(tx, ids)
	p.scope = ledger.Scope{
		Leaving:  ledger.Keys(units),
		Rebuilds: operation == planner.Recreate,
		OnlyOurs: cleansUp(operation),
	}
	byID := map[ledger.UnitID]*node{}
	for _, u := range units {
		byID[u.ID] = &node{unit: u, recorded: u.RecordedSpec(tx), lane: lanes.of(u)}
	}
	for i := range planned.Steps {
		step := &planned.Steps[i]
		n := byID[step.ID]
		if n == nil { // the transaction has failed, or a preview's unit has left since it was planned
			continue
		}
		n.step = step
		n.result = Result{Phase: p.name, ID: step.ID, Action: n.action()}
		p.steps = append(p.steps, n)
	}
	p.readSources(tx)
	return p
}

func (p *phase) listChanges() {
	for _, n := range p.steps {
		if n.action() != ledger.Check && n.action() != ledger.After {
			n.lane.changes = append(n.lane.changes, n)
		}
	}
}

func (p *phase) readSources(tx *db.Tx) {
	byDigest := map[string][]byte{}
	for _, n := range p.steps {
		digest := n.unit.Spec.SourceDigest()
		if digest == "" || p.destroys() || n.unit.Condition == ledger.Ghost {
			continue
		}
		if byDigest[digest] == nil {
			byDigest[digest] = ledger.Source(tx, n.unit.Spec)
		}
		n.source = byDigest[digest]
	}
}

func (p *phase) readRemovals(tx *db.Tx) {
	var units []*ledger.Unit
	for _, n := range p.steps {
		if p.destroys() && n.action() != ledger.After || n.action() == ledger.Destroy {
			units = append(units, n.unit)
		}
	}
	removals := ledger.Removals(tx, units, p.scope)
	for _, n := range p.steps {
		n.removal = removals[n.unit.Key]
		if n.action() == ledger.Destroy && n.unit.Condition == ledger.Ghost {
			const query = `SELECT triggered FROM instance WHERE key = ?`
			n.formerlyTriggered = db.One[[]ledger.Target](tx.Query(query, n.unit.Key))
		}
	}
}

// readOrder adds nodes for some units and all that they depend on, and the edges between those.
func (p *phase) readOrder(tx *db.Tx, units []int64) {
	// Every edge that some units depend on, directly or not. Order holds through units that aren't in a plan too.
	const edgesBelowSQL = `
		WITH RECURSIVE below(key) AS (
		  SELECT value FROM json_each(?)
		  UNION
		  SELECT needs FROM below CROSS JOIN dependency ON unit = key
		)
		SELECT unit, needs
		FROM below
		CROSS JOIN dependency ON unit = below.key`
	byKey := p.byKey
	nodeOf := func(key int64) *node {
		if byKey[key] == nil {
			byKey[key] = &node{}
			p.nodes = append(p.nodes, byKey[key])
		}
		return byKey[key]
	}
	type edge struct{ Unit, Needs int64 }
	for e := range db.Rows[edge](tx.Query(edgesBelowSQL, db.JSON(units))) {
		if then := byKey[e.Unit]; then != nil && then.hasEdges {
			continue
		}
		first := nodeOf(e.Needs)
		then := nodeOf(e.Unit)
		if p.destroys() {
			first, then = then, first
		}
		first.unblocks = append(first.unblocks, then)
		then.waitsFor = append(then.waitsFor, first)
		then.waiting++
	}
	for _, n := range p.nodes {
		n.hasEdges = true
	}
}
