package load

import (
	"context"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
)

// Relocate has a copy of a store take another checkout of its manifest for its own, and read it at the next load.
// It refuses any other manifest.
func Relocate(ctx context.Context, scratch *db.Store, path string) error {
	return scratch.Write(ctx, func(tx *db.Tx) error {
		before := readSource(tx)
		file := before.locate(path)
		if before.path != "" && !before.file.mayBe(ctx, file, ledger.ReadJournalSettings(tx)) {
			return anotherFile("the store", before.file, file)
		}
		tx.Exec(`UPDATE project SET manifest = ?`, path)
		tx.Exec(`DELETE FROM input`)
		return nil
	})
}

// mayBe reports whether a file may be this one in another checkout. This one may be on a server, and so out of sight.
func (f manifestFile) mayBe(ctx context.Context, file manifestFile, journals *ledger.JournalSettings) bool {
	if !f.hasNameOf(file) {
		return false
	}
	here := journalManifest(file.Path, checkout.TrailOf(ctx, file.Path))
	if journals != nil && here.IsAnother(journals.Manifest.Label()) {
		return false
	}
	old := f.withLineage(ctx).Lineage
	isOneRepository := old.SameRepository(file.withLineage(ctx).Lineage)
	return !isOneRepository || !here.IsAnother(filepath.Join(old.Folder, f.name()))
}
