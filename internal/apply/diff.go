package apply

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/secret"
	"github.com/state/state/observers"
	"github.com/state/state/planner"
)

// A Diff is what the steps of one resource would change, on each machine where that is the same.
type Diff struct {
	Steps  []ledger.UnitID `json:"steps"`
	Action ledger.Action   `json:"action"`
	Edits  []report.Edit   `json:"edits"`
	Diff   *string         `json:"diff"`  // of a file's content
	Error  *string         `json:"error"` // why the host's file couldn't be read

	FromHost bool `json:"-"` // so the lines that it removes are the host's
}

// A differ works out the diff of one step.
type differ struct {
	*node
	comparison resource.Comparison
	diff       Diff
}

// DiffsOf describes the steps that would change something, in the plan's order.
func DiffsOf(ctx context.Context, store *db.Store, plan *planner.Plan, options PreviewOptions) ([]Diff, error) {
	if !options.AskHost {
		return db.Get(ctx, store, func(tx *db.Tx) []Diff { return diffsFromRecords(tx, plan, options.Secrets) })
	}
	differs, err := db.Get(ctx, store, func(tx *db.Tx) []*differ { return readDiffers(tx, plan, options.Secrets) })
	if err != nil {
		return nil, err
	}
	byLane := map[*lane][]*differ{}
	for _, d := range differs {
		if d.comparison.Possible() || len(d.lineEdits()) > 0 {
			byLane[d.lane] = append(byLane[d.lane], d)
		} else {
			d.diff.Diff = new(d.comparison.FromRecord())
		}
	}
	var hosts errgroup.Group
	hosts.SetLimit(observers.Parallelism(options.Parallel))
	for l, ofLane := range byLane {
		hosts.Go(func() error {
			defer l.host.Close()
			for _, d := range ofLane {
				d.diff.FromHost = true
				d.diff.Diff, d.diff.Error = d.askHost(ctx, d.comparison)
			}
			return nil
		})
	}
	_ = hosts.Wait()
	folded := newDiffFolder()
	for _, d := range differs {
		folded.add(d.step.ID, folded.placeOf(d))
	}
	return folded.inOrder(), nil
}

// diffsFromRecords reads one unit for all the steps that are alike, of which a fleet has many, and a few at a time.
func diffsFromRecords(tx *db.Tx, plan *planner.Plan, secrets secret.Values) []Diff {
	const stepsAtOnce = 1000
	folded := newDiffFolder()
	for _, planned := range plan.Phases {
		places := map[likeness]int{}
		unlike := reserveUnlike(planned.Steps, places)
		// So each machine is read once, and not again with each of its resources.
		slices.SortFunc(unlike, func(a, b *planner.Step) int { return cmp.Compare(a.ID.Machine(), b.ID.Machine()) })
		for steps := range slices.Chunk(unlike, stepsAtOnce) {
			some := planner.Phase{Phase: planned.Phase}
			for _, step := range steps {
				some.Steps = append(some.Steps, *step)
			}
			for _, n := range readSteps(tx, some, plan.Operation, newLaneSet()).steps {
				d := newDiffer(tx, n, secrets)
				d.diff.Diff = new(d.comparison.FromRecord())
				places[likenessOf(n.step)] = folded.placeOf(d)
			}
		}
		for i := range planned.Steps {
			step := &planned.Steps[i]
			folded.add(step.ID, places[likenessOf(step)])
		}
	}
	return folded.inOrder()
}

// reserveUnlike returns the first step of each likeness that has no place yet, but for those that change nothing.
func reserveUnlike(steps []planner.Step, places map[likeness]int) (unlike []*planner.Step) {
	for i := range steps {
		step := &steps[i]
		if _, isKnown := places[likenessOf(step)]; isKnown {
			continue
		}
		places[likenessOf(step)] = nowhere
		if step.Action != ledger.Forget {
			unlike = append(unlike, step)
		}
	}
	return unlike
}

// A likeness is all that a step's diff from its record depends on.
type likeness struct {
	name, oldHash, newHash string
	action                 ledger.Action
}

func likenessOf(step *planner.Step) likeness {
	l := likeness{name: step.ID.Path(), action: step.Action}
	if step.Action == ledger.Destroy { // its command is the unit's own
		l.name = step.ID.String()
	}
	if step.OldHash != nil {
		l.oldHash = *step.OldHash
	}
	if step.NewHash != nil {
		l.newHash = *step.NewHash
	}
	return l
}

func readDiffers(tx *db.Tx, plan *planner.Plan, secrets secret.Values) (differs []*differ) {
	lanes := newLaneSet()
	for _, planned := range plan.Phases {
		for _, n := range readPhase(tx, planned, plan.Operation, lanes).withDropsRead(tx).steps {
			if n.action() != ledger.Forget {
				differs = append(differs, newDiffer(tx, n, secrets))
			}
		}
	}
	return differs
}

func newDiffer(tx *db.Tx, n *node, secrets secret.Values) *differ {
	c := resource.Comparison{Wanted: n.unit.Spec, Recorded: n.recorded, Source: n.source, Secrets: secrets}
	if n.action() == ledger.Destroy {
		c.Wanted = resource.Spec{}
	}
	c.RecordedSource, c.HasRecordedSource = ledger.KeptSource(tx, n.recorded)
	edits := slices.DeleteFunc(report.Edits(c.Recorded, c.Wanted), func(e report.Edit) bool {
		return e.Key == "content" // the diff shows it
	})
	if n.action() == ledger.Destroy && n.unit.DestroyCommand != "" { // it is no part of the spec, and is what runs
		edits = append(edits, report.Edit{Key: "destroy", Wanted: &n.unit.DestroyCommand})
	}
	return &differ{node: n, comparison: c, diff: Diff{Action: n.action(), Edits: edits}}
}

// A diffFolder makes one diff of those of a resource that are the same.
type diffFolder struct {
	diffs  []Diff
	places map[[sha256.Size]byte]int
	order  []int // the places, as they got their first step
}

// nowhere is the place of a diff that shows nothing.
const nowhere = -1

func newDiffFolder() *diffFolder {
	return &diffFolder{places: map[[sha256.Size]byte]int{}}
}

func (f *diffFolder) placeOf(d *differ) int {
	if d.diff.Diff != nil && *d.diff.Diff == "" {
		d.diff.Diff = nil
	}
	if len(d.diff.Edits) == 0 && d.diff.Diff == nil && d.diff.Error == nil {
		return nowhere
	}
	whole, _ := json.Marshal(d.diff)
	sum := sha256.Sum256(append(whole, d.step.ID.Path()...))
	place, isKnown := f.places[sum]
	if !isKnown {
		place = len(f.diffs)
		f.places[sum] = place
		f.diffs = append(f.diffs, d.diff)
	}
	return place
}

func (f *diffFolder) add(step ledger.UnitID, place int) {
	if place == nowhere {
		return
	}
	if len(f.diffs[place].Steps) == 0 {
		f.order = append(f.order, place)
	}
	f.diffs[place].Steps = append(f.diffs[place].Steps, step)
}

func (f *diffFolder) inOrder() []Diff {
	diffs := make([]Diff, len(f.order))
	for i, place := range f.order {
		diffs[i] = f.diffs[place]
	}
	return diffs
}
