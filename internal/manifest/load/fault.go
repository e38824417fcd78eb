package load

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A Fault is why the manifest on disk isn't the one that is stored. The zero value says that it is.
type Fault struct {
	Detail string
	Broken bool // it can't be loaded; otherwise it just hasn't been
}

// A Finding is what Examine found.
type Finding struct {
	Fault
	Stored bool // the view of problems has it
}

const loadHint = ": `state observe` or `state load` loads it"

// Examine compares the manifest at a path, which may be empty, with the store. It loads nothing, but stores what it
// finds if it can, and if that is the store's own manifest.
func Examine(ctx context.Context, store *db.Store, path string, options Options) (Finding, error) {
	before, err := db.Get(ctx, store, readSourceAndFacts)
	if err != nil {
		return Finding{}, err
	}
	isOwn := path != "" && path == before.path
	if !isOwn && (path == "" || options.NamedStore) {
		return before.examineFromElsewhere(ctx, store, options), nil
	}
	found := Finding{Fault: before.examine(ctx, store, path, options)}
	found.Stored = isOwn && before.storeFault(ctx, store, found.Fault)
	return found, nil
}

func (s source) examine(ctx context.Context, store *db.Store, path string, options Options) Fault {
	file := s.locate(path)
	filesHold := s.file.is(file) && s.unchanged(ctx, store, false)
	if filesHold && s.factsHold {
		return Fault{}
	}
	m, err := newFactSource(ctx, store).readManifest(path)
	if err == nil {
		err = s.admit(ctx, store, m, file, options)
	}
	switch {
	case err != nil:
		return Fault{Detail: err.Error(), Broken: true}
	case filesHold:
		return Fault{Detail: "facts that it uses have changed since it was loaded" + loadHint}
	case path != s.path:
		return Fault{Detail: "it isn't loaded yet" + loadHint}
	case len(s.inputs) == 0: // as after an upgrade, there is nothing to compare it with
		return Fault{}
	}
	return Fault{Detail: "it has changed since it was loaded" + loadHint}
}

// examineFromElsewhere looks where the manifest was loaded from. The fault of one that was deleted would never end,
// and one that this account may not read stays as it was last found.
func (s source) examineFromElsewhere(ctx context.Context, store *db.Store, options Options) Finding {
	var fault Fault
	_, err := os.ReadFile(s.path)
	switch {
	case err == nil:
		fault = s.examine(ctx, store, s.path, options)
	case !errors.Is(err, fs.ErrNotExist):
		fault = s.fault
	}
	return Finding{Fault: fault, Stored: s.storeFault(ctx, store, fault)}
}

// storeFault reports whether the store has it now. One that may only be read doesn't.
func (s source) storeFault(ctx context.Context, store *db.Store, fault Fault) bool {
	if fault == s.fault {
		return true
	}
	err := store.Write(ctx, func(tx *db.Tx) error {
		if now := readSource(tx); now.path != s.path || !slices.Equal(now.inputs, s.inputs) {
			return nil // a load has run meanwhile, and its finding is newer
		}
		writeFault(tx, fault)
		return nil
	})
	return err == nil
}

func writeFault(tx *db.Tx, fault Fault) {
	ledger.ExpireCoverage(tx)
	tx.Exec(`
		UPDATE project SET manifest_fault = ?1, manifest_broken = ?2,
		       manifest_fault_since = iif(?1 IS NULL, NULL, coalesce(manifest_fault_since, ?3))
		WHERE manifest_fault IS NOT ?1`,
		db.Null(fault.Detail), fault.Broken, tx.Now)
}
