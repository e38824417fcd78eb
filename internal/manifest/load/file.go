package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
)

// A manifestFile says which file a manifest is. A store belongs to one, since another would clean up its units.
type manifestFile struct {
	Path    string           `json:"path"`
	Target  string           `json:"target"`  // where the path leads through symlinks
	Lineage checkout.Lineage `json:"lineage"` // kept for a named store only, which alone may change checkouts
}

func (f manifestFile) is(other manifestFile) bool {
	return f.Path == other.Path && f.Target == other.Target
}
func (f manifestFile) folder() string { return filepath.Dir(f.Path) }

// name is the file that the path leads to, from the manifest's folder.
func (f manifestFile) name() string {
	name, _ := filepath.Rel(f.folder(), f.Target) // both are absolute
	return name
}

func (f manifestFile) String() string {
	if f.Target == f.Path {
		return f.Path
	}
	return f.Path + " (a link to " + f.name() + ")"
}

func targetOf(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// readFile goes by the disk where the store has nothing on that path, as after an upgrade or in a scratch copy.
func readFile(tx *db.Tx, path string) (file manifestFile) {
	encoded := db.One[string](tx.Query(`SELECT coalesce(manifest_file, '{}') FROM project`))
	tx.Fail(json.Unmarshal([]byte(encoded), &file))
	if file.Path != path {
		return manifestFile{Path: path, Target: targetOf(path)}
	}
	return file
}

func storeFile(tx *db.Tx, file manifestFile) {
	encoded, err := json.Marshal(file)
	tx.Fail(err)
	tx.Exec(`UPDATE project SET manifest_file = ?1 WHERE manifest_file IS NOT ?1`, string(encoded))
}

// locate describes the file at a path, without asking git.
func (s source) locate(path string) manifestFile {
	file := manifestFile{Path: path, Target: targetOf(path)}
	if file.folder() == s.file.folder() {
		file.Lineage = s.file.Lineage
	}
	return file
}

// withLineage asks git, unless that is known.
func (f manifestFile) withLineage(ctx context.Context) manifestFile {
	if len(f.Lineage.Marks) == 0 {
		f.Lineage = checkout.LineageOf(ctx, f.folder())
	}
	return f
}

// checkFile refuses any file but the store's own, where that is now or in another checkout.
func (s source) checkFile(
	ctx context.Context, store *db.Store, m *manifest.Manifest, file manifestFile, options Options,
) error {
	old := s.file
	switch {
	case s.path == "":
		return nil
	case !old.hasNameOf(file):
		return anotherFile("the store "+store.Path(), old, file)
	case old.folder() == file.folder():
		return nil
	case !options.NamedStore: // it came along with the folder, which was either moved or copied
		if isGone(old.Path) || targetOf(old.folder()) == file.folder() {
			return nil
		}
		return anotherFile("the store "+store.Path(), old, file)
	}
	isSame, err := isCheckoutOf(ctx, store, old.withLineage(ctx), file, m)
	switch {
	case err != nil:
		return err
	case !isSame:
		return anotherFile("the store "+store.Path(), old, file)
	case options.SharedStore && !options.DryRun && !isGone(old.Path):
		return fmt.Errorf("the store %s serves the checkout of %s: `state plan --scratch` plans this one against it, "+
			"and `state load --rename` switches it to this one", store.Path(), old)
	case options.Implicit:
		return fmt.Errorf("the store %s was loaded from %s, not from %s: run `state load` here to switch it, "+
			"or name another store with --db", store.Path(), old, file)
	}
	return nil
}

// hasNameOf reports whether another file is this one, but for the manifest's folder. A link may also follow a file
// whose own folder was replaced, as a mounted ConfigMap's is at each edit.
func (f manifestFile) hasNameOf(other manifestFile) bool {
	wasReplaced := filepath.Base(f.Target) == filepath.Base(other.Target) && isGone(f.Target)
	return f.name() == other.name() || f.Target == other.Target || wasReplaced && f.Path == other.Path
}

// isCheckoutOf asks git. Where that can't tell, the manifest must still manage all that the store's does.
func isCheckoutOf(ctx context.Context, store *db.Store, old, file manifestFile, m *manifest.Manifest) (bool, error) {
	if old.Lineage.SameRepository(file.Lineage) {
		if isSame := old.Lineage.Folder == file.Lineage.Folder; isSame || !isGone(old.Path) {
			return isSame, nil
		}
	}
	return db.Get(ctx, store, func(tx *db.Tx) bool { return keepsEveryUnit(tx, m) })
}

// keepsEveryUnit reports whether a manifest has each of the store's units, at its address and with its claims.
func keepsEveryUnit(tx *db.Tx, m *manifest.Manifest) bool {
	type placedUnit struct{ id, address string }
	addresses := map[string]string{}
	for _, machine := range m.Machines {
		addresses[machine.Name] = machine.Endpoint.Route()
	}
	specs := map[placedUnit]*manifest.Spec{}
	for _, unit := range m.Instances {
		specs[placedUnit{unit.ID, addresses[unit.Machine]}] = unit.Spec
	}
	type storedUnit struct{ ID, Address, Spec string }
	for _, unit := range db.All[storedUnit](tx.Query(`
		SELECT instance.id, host.address, state.wanted_spec AS spec
		FROM state JOIN instance ON instance.key = state.instance LEFT JOIN host ON host.key = instance.host
		WHERE NOT state.ghost`)) {
		spec := specs[placedUnit{unit.ID, unit.Address}]
		if spec == nil || spec.Hash != unit.Spec && dropsClaim(ledger.Spec(tx, unit.Spec), spec.Spec) {
			return false
		}
	}
	return true
}

func dropsClaim(before, after resource.Spec) bool {
	kept := after.Claims()
	return slices.ContainsFunc(before.Claims(), func(claim resource.Claim) bool {
		return claim.Kind != resource.CommandClaim && !slices.Contains(kept, claim)
	})
}

func anotherFile(store string, old, file manifestFile) error {
	return fmt.Errorf("%s belongs to %s, not to %s: give each manifest its own store with --db, "+
		"or run `state load --rename` if it is the same project, whose next apply cleans up what this one lacks",
		store, old, file)
}
