package apply

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// lineEdits are those scripts of a step that add or remove lines: its own, and those for what its edit drops.
func (n *node) lineEdits() []resource.LineEdit {
	var edits []resource.LineEdit
	drop := n.drop
	switch n.action() {
	case ledger.Create, ledger.Update:
		edits = append(edits, resource.LineEdit{
			Spec: n.unit.Spec, Untouched: n.change(n.unit).Untouched, HadSecret: n.recorded.ComparesSecrets(),
		})
	case ledger.Destroy:
		edits = append(edits, resource.LineEdit{Spec: n.recorded, Removal: &n.removal.Removal})
		drop = n.removal.Drop
	case ledger.Forget, ledger.Check, ledger.Wait, ledger.Before, ledger.After:
		return nil
	}
	for _, removal := range drop.Removals {
		edits = append(edits, resource.LineEdit{Spec: removal.Spec, Removal: &removal.Removal})
	}
	return slices.DeleteFunc(edits, func(edit resource.LineEdit) bool { return !edit.Spec.EditsLines() })
}

// diffOnHost returns what the step would change in the host's files.
func (n *node) diffOnHost(ctx context.Context, comparison resource.Comparison) (string, error) {
	content, err := comparison.Diff(ctx, n.lane.host)
	if err != nil {
		return "", err
	}
	lines, err := resource.DiffLines(ctx, n.lane.host, n.lineEdits(), comparison.Secrets)
	return content + lines, err
}

// withDropsRead gives each update what its edit drops, which an apply reads only when the step's turn comes.
func (p *phase) withDropsRead(tx *db.Tx) *phase {
	updates := slices.DeleteFunc(slices.Clone(p.steps), func(n *node) bool { return n.action() != ledger.Update })
	units := make([]*ledger.Unit, len(updates))
	for i, n := range updates {
		units[i] = n.unit
	}
	drops := ledger.Drops(tx, units)
	for _, n := range updates {
		n.drop = drops[n.unit.Key]
	}
	return p
}
