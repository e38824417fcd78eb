package apply

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/secret"
	"github.com/state/state/planner"
)

// A Preview is what applying one unit would do. Secrets stand in it by name, or masked.
type Preview struct {
	Edits     []report.Edit `json:"edits"`    // the recorded spec against the wanted one
	Commands  *string       `json:"commands"` // nil where nothing would run
	Diff      *string       `json:"diff"`     // from the host's file to the wanted one, if the host was asked
	DiffError *string       `json:"diff_error"`
}

// A PlanWithPreview is a plan as it is shown.
type PlanWithPreview struct {
	*planner.Plan
	Preview *Preview `json:"preview,omitempty"`
	Diffs   []Diff   `json:"diffs,omitzero"` // nil unless they were asked for
}

// PreviewOptions say how far a preview goes.
type PreviewOptions struct {
	AskHost  bool // read the host's file, for a diff
	Parallel int  // how many hosts at once
	Secrets  secret.Values
}

// PreviewOf describes the one step of a preview plan, and is nil for any other.
func PreviewOf(ctx context.Context, store *db.Store, plan *planner.Plan, options PreviewOptions) (*Preview, error) {
	if plan.Operation != planner.Preview || len(plan.Phases) == 0 {
		return nil, nil
	}
	p, err := db.Get(ctx, store, func(tx *db.Tx) *phase {
		return readPhase(tx, plan.Phases[0], plan.Operation, newLaneSet()).withDropsRead(tx)
	})
	if err != nil || len(p.steps) == 0 {
		return nil, err
	}
	n := p.steps[0]
	preview := &Preview{Edits: report.Edits(n.recorded, n.unit.Spec)}
	if n.action() == ledger.Destroy {
		preview.Edits = report.Edits(n.recorded, resource.Spec{})
	}
	if script := n.previewScript(); script != "" {
		preview.Commands = &script
	}
	if options.AskHost && n.unit.Condition != ledger.Ghost {
		preview.compare(ctx, n, options.Secrets)
	}
	return preview, nil
}

// previewScript is empty where nothing would run.
func (n *node) previewScript() string {
	var job transport.Job
	switch n.action() {
	case ledger.Destroy:
		removal := n.removal.Removal
		removal.Preview = true
		job, _ = n.recorded.DestroyJob(removal)
	case ledger.Create, ledger.Update:
		change := n.change(n.unit)
		change.Preview = true
		job, _ = n.unit.Spec.ApplyJob(change)
	case ledger.Forget, ledger.Check, ledger.Wait, ledger.Before, ledger.After:
	}
	return job.Script
}

func (p *Preview) compare(ctx context.Context, n *node, secrets secret.Values) {
	comparison := resource.Comparison{Wanted: n.unit.Spec, Recorded: n.recorded, Source: n.source, Secrets: secrets}
	if !comparison.Possible() && len(n.lineEdits()) == 0 {
		return
	}
	defer n.lane.host.Close()
	p.Diff, p.DiffError = n.askHost(ctx, comparison)
}

// askHost returns the diff from the host's file, or why that couldn't be read.
func (n *node) askHost(ctx context.Context, comparison resource.Comparison) (diff, failure *string) {
	text, err := n.diffOnHost(ctx, comparison)
	if err != nil {
		return nil, new(resource.OneLine(comparison.Secrets.Mask(err.Error())))
	}
	return &text, nil
}
