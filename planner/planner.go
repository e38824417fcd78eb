package planner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strconv"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A Plan is a list of phases. The same store gives the same plan.
type Plan struct {
	Format    int      `json:"format"`
	Operation string   `json:"operation"`
	Targets   []string `json:"targets"`
	Digest    string   `json:"digest"` // over the steps, their specs and the machines' addresses
	Phases    []Phase  `json:"phases"`
	Warnings  []string `json:"warnings"`

	Dependents []Dependent `json:"dependents"`
	Knowledge  Knowledge   `json:"knowledge"`
	Departed   []Departed  `json:"departed"` // machines that it leaves as they are
	Held       []HeldStep  `json:"held"`     // what would be steps, but for a hold

	Arounds []Around        `json:"arounds"`
	Manual  []ledger.UnitID `json:"manual"` // units with work to do, which a plan must name to have

	machines []string // that --machine selects
	aside    map[int64]bool
	unseen   []ledger.UnitID // those that Knowledge counts
}

// A Phase is steps in order of wave, then id. Its composites are their ancestors.
type Phase struct {
	Phase      string   `json:"phase"`
	Composites []string `json:"composites"`
	Steps      []Step   `json:"steps"`
}

// A Step is one unit with what to do to it, and why. Steps of one wave are independent.
type Step struct {
	ID        ledger.UnitID    `json:"id"`
	Parent    *string          `json:"parent"`
	Machine   *string          `json:"machine"`
	Type      string           `json:"type"`
	Wave      int              `json:"wave"`
	Action    ledger.Action    `json:"action"`
	Condition ledger.Condition `json:"condition"`
	Reason    string           `json:"reason"`
	Cause     *string          `json:"cause"`
	Verdict   *string          `json:"verdict"`
	Detail    *string          `json:"detail"`
	CheckedAt *string          `json:"checked_at"`
	OldHash   *string          `json:"old_hash"` // of the recorded spec; nil without a record
	NewHash   *string          `json:"new_hash"` // of the wanted one; nil for a destroy

	Upgrades []string `json:"upgrades,omitempty"` // an upgrade's packages, each with its versions
	Removes  []string `json:"removes,omitempty"`  // what its edit drops, and state made

	ChangedFacts []ledger.FactChange `json:"changed_facts,omitempty"` // those behind its edit

	BlockedBy *HeldUnit `json:"blocked_by,omitempty"` // which it can't go without
}

// Build plans from one snapshot of the store, and touches no host. It refuses a plan that would
// destroy a protected unit, or that couldn't build again what it destroys.
func Build(tx *db.Tx, options Options) (*Plan, error) {
	s, err := newSelection(tx, options)
	if err != nil {
		return nil, err
	}
	plan := s.plan(tx)
	plan.Knowledge, plan.unseen = s.knowledge(tx, plan)
	plan.Departed = s.departed
	plan.Manual = s.pendingManual(tx)
	plan.machines = s.Machines
	plan.aside = s.aside
	nameChangedFacts(tx, plan)
	plan.Warnings = s.warnings(tx, plan)
	if err := s.refusal(tx, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// Reach returns the ids of the units whose condition could shape the plan: what to observe first.
func Reach(tx *db.Tx, options Options) ([]ledger.UnitID, error) {
	s, err := newSelection(tx, options)
	if err != nil {
		return nil, err
	}
	s.held = nil // what is held is still observed
	return s.reach(tx), nil
}

func (s selection) reach(tx *db.Tx) []ledger.UnitID {
	if s.builds() {
		s.Dependencies = "all"
		s.Children = "all"
		s.toObserve = true
	}
	return db.All[ledger.UnitID](s.query(tx, "selected_ids.sql"))
}

// plan selects the steps. What others claim can be told only once it is known what is destroyed, so where that
// turns a destroy into a forget, it selects again with that bound.
func (s *selection) plan(tx *db.Tx) *Plan {
	plan := &Plan{Format: 1, Operation: s.Operation, Targets: append([]string{}, s.Targets...)}
	var hasher *digester
	plan.Phases, hasher = s.phases(tx)
	s.weighRemovals(tx, plan)
	if len(s.claimed) > 0 {
		plan.Phases, hasher = s.phases(tx)
	}
	s.weighDrops(tx, plan, hasher)
	plan.noteCutOff(tx)
	s.weighHolds(tx, plan, hasher)
	plan.Dependents = s.dependents(tx, plan, hasher)
	plan.Arounds = arounds(tx, plan, hasher)
	listUpgrades(tx, plan, hasher)
	plan.Digest = hex.EncodeToString(hasher.Sum(nil))
	return plan
}

// weighRemovals finds the destroys that would have nothing to remove, and what stays since it may not be ours.
func (s *selection) weighRemovals(tx *db.Tx, plan *Plan) {
	ids := plan.ids(func(_ string, step *Step) bool {
		return step.Action == ledger.Destroy || step.Action == ledger.Forget
	})
	if len(ids) == 0 {
		return
	}
	destroys := map[ledger.UnitID]bool{}
	for _, id := range plan.doing(ledger.Destroy) {
		destroys[id] = true
	}
	units := ledger.UnitsByID(tx, ids)
	removals := ledger.Removals(tx, units, ledger.Scope{Leaving: ledger.Keys(units), OnlyOurs: !s.removes()})
	for _, u := range units {
		removal := removals[u.Key]
		if removal.Nothing && destroys[u.ID] {
			s.claimed = append(s.claimed, u.ID)
		}
		if unsure := removal.UnsureDetail(); unsure != "" {
			s.leftBehind.add("%s: %s; to remove that, run `%s` first", u.ID, unsure, removal.DestroyCommand())
		}
	}
}

// A stepRow is a row of steps.sql.
type stepRow struct {
	Phase   string
	Host    int64
	Setting string
	Step
}

// A digester sums up steps. It leaves out why each is one and when it was checked, so that a poll doesn't move that.
type digester struct {
	hash.Hash
	logins map[int64]string // by host
	line   []byte
}

func (d *digester) add(tx *db.Tx, r *stepRow) {
	const loginSQL = `SELECT json_array(address, endpoint ->> 'user', endpoint ->> 'sudo') FROM host WHERE key = ?`
	login, isKnown := d.logins[r.Host]
	if !isKnown {
		login = db.One[string](tx.Query(loginSQL, r.Host))
		d.logins[r.Host] = login
	}
	none := "none"
	d.line = strconv.AppendInt(d.line[:0], int64(r.Wave), 10)
	for _, part := range []string{
		r.Phase, string(r.Action), r.ID.String(), *cmp.Or(r.OldHash, &none),
		*cmp.Or(r.NewHash, &none), login, r.Setting,
	} {
		d.line = append(append(d.line, part...), 0)
	}
	_, _ = d.Write(d.line)
}

func (s *selection) phases(tx *db.Tx) (phases []Phase, hasher *digester) {
	phases = []Phase{}
	hasher = &digester{Hash: sha256.New(), logins: map[int64]string{}}
	for r := range db.Rows[stepRow](s.query(tx, "steps.sql")) {
		hasher.add(tx, &r)
		if len(phases) == 0 || phases[len(phases)-1].Phase != r.Phase {
			phases = append(phases, Phase{Phase: r.Phase})
		}
		last := &phases[len(phases)-1]
		if len(last.Steps) == cap(last.Steps) { // append alone would copy a long list five times over
			last.Steps = slices.Grow(last.Steps, len(last.Steps))
		}
		last.Steps = append(last.Steps, r.Step)
	}
	for i := range phases {
		phases[i].Composites = ancestors(phases[i].Steps)
	}
	return phases, hasher
}

// ancestors reads them off the ids, which are paths.
func ancestors(steps []Step) []string {
	paths := map[string]bool{}
	for _, step := range steps {
		for above := step.ID.Parent(); above != "" && !paths[above.String()]; above = above.Parent() {
			paths[above.String()] = true
		}
	}
	sorted := slices.AppendSeq([]string{}, maps.Keys(paths))
	slices.Sort(sorted)
	return sorted
}

// ids lists the steps that meet a test.
func (p *Plan) ids(meets func(phase string, step *Step) bool) []ledger.UnitID {
	var ids []ledger.UnitID
	for _, phase := range p.Phases {
		for i := range phase.Steps {
			if meets(phase.Phase, &phase.Steps[i]) {
				ids = append(ids, phase.Steps[i].ID)
			}
		}
	}
	return ids
}

func (p *Plan) doing(action ledger.Action) []ledger.UnitID {
	return p.ids(func(_ string, step *Step) bool { return step.Action == action })
}

func (p *Plan) inPhase(name string) []ledger.UnitID {
	return p.ids(func(phase string, _ *Step) bool { return phase == name })
}

// Admits reports whether a machine is within the plan's --machine.
func (p *Plan) Admits(machine string) bool {
	return p.machines == nil || slices.Contains(p.machines, machine)
}
