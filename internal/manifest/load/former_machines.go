package load

import (
	"context"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/refusal"
)

// RefuseFormerMachines explains a name that the store doesn't know, and that an earlier commit of the manifest had.
// Such a name is no typo, so a live machine must not be suggested for it.
func RefuseFormerMachines(ctx context.Context, store *db.Store, manifestPath string, names []string) error {
	unknown, err := db.Get(ctx, store, func(tx *db.Tx) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return ledger.IsKnownMachine(tx, name) || name == "all" || strings.ContainsAny(name, ":*?[&!")
		})
	})
	if err != nil || len(unknown) == 0 {
		return err
	}
	h := newHistory(ctx, manifestPath)
	for _, name := range unknown {
		for _, commit := range h.commitsWith(ctx, name) {
			if past := h.at(ctx, commit); past != nil && past.machines[name] {
				return refusal.Invalid.Errorf("the machine %q has left the manifest, and this store doesn't know it: "+
					"use the store that applied to it, or apply to it from commit %s, come back, and run this again",
					name, checkout.Short(commit))
			}
		}
	}
	return nil
}
