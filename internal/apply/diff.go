package apply

import (
	"cmp"
	"context"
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
	differs, err := db.Get(ctx, store, func(tx *db.Tx) []*differ { return readDiffers(tx, plan, options.Secrets) })
	if err != nil {
		return nil, err
	}
	type specs struct{ recorded, wanted string }
	known := map[specs]*string{} // a fleet has few of them
	byLane := map[*lane][]*differ{}
	for _, d := range differs {
		if options.AskHost && (d.comparison.Possible() || len(d.lineEdits()) > 0) {
			byLane[d.lane] = append(byLane[d.lane], d)
			continue
		}
		key := specs{*cmp.Or(d.step.OldHash, new("")), *cmp.Or(d.step.NewHash, new(""))}
		if known[key] == nil {
			known[key] = new(d.comparison.FromRecord())
		}
		d.diff.Diff = known[key]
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
	return foldDiffs(differs), nil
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

func foldDiffs(differs []*differ) []Diff {
	diffs := []Diff{}
	places := map[string]int{}
	for _, d := range differs {
		if d.diff.Diff != nil && *d.diff.Diff == "" {
			d.diff.Diff = nil
		}
		if len(d.diff.Edits) == 0 && d.diff.Diff == nil && d.diff.Error == nil {
			continue
		}
		whole, _ := json.Marshal(d.diff)
		likeness := d.step.ID.Path() + string(whole)
		place, isKnown := places[likeness]
		if !isKnown {
			place = len(diffs)
			places[likeness] = place
			diffs = append(diffs, d.diff)
		}
		diffs[place].Steps = append(diffs[place].Steps, d.step.ID)
	}
	return diffs
}
