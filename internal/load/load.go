// Package load puts a manifest into the store, writing only what differs: new units, edits, ghosts, moves and depths.
package load

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/txn"
)

// Options say how to load.
type Options struct {
	DryRun bool
	Rename bool // accept another project name

	// SamePathOnly refuses a manifest at another path than the one last loaded.
	SamePathOnly bool

	// Manifest is the manifest at the path, if the caller has read it already.
	Manifest *manifest.Manifest
}

// A Result says what a load did, in units.
type Result struct {
	Manifest  string   `json:"manifest"`
	Unchanged bool     `json:"unchanged"` // no input had changed, so nothing was read
	DryRun    bool     `json:"dry_run"`
	Units     int      `json:"units"`
	Added     int      `json:"added"`
	Edited    int      `json:"edited"`
	Moved     int      `json:"moved"`
	Ghosted   int      `json:"ghosted"`
	Dropped   int      `json:"dropped"`
	Warnings  []string `json:"warnings"`
}

var (
	errDryRun = errors.New("dry run")
	errEdited = errors.New("the manifest keeps changing while it is being loaded")
)

// Load makes the store hold the manifest at an absolute path, in one transaction, unless it does already.
func Load(ctx context.Context, store *db.Store, path string, options Options) (result Result, err error) {
	for range 5 {
		if result, err = attempt(ctx, store, path, options); !errors.Is(err, errEdited) {
			break
		}
		options.Manifest = nil
	}
	return result, err
}

func attempt(ctx context.Context, store *db.Store, path string, options Options) (Result, error) {
	result := Result{Manifest: path, DryRun: options.DryRun, Warnings: []string{}}
	var before source
	if err := txn.Read(ctx, store, func(tx *txn.Tx) error { before = readSource(tx); return nil }); err != nil {
		return result, err
	}
	if options.SamePathOnly && before.path != "" && before.path != path {
		return result, fmt.Errorf("the store %s was loaded from %s, not from %s: run `state load` here to switch it", store.Path(), before.path, path)
	}
	if before.path == path && !options.Rename && before.unchanged(ctx, store, !options.DryRun) {
		result.Unchanged = true
		return result, nil
	}
	m := options.Manifest
	if m == nil {
		var err error
		if m, err = manifest.Read(path); err != nil {
			return result, err
		}
	}
	if len(m.Instances) > 50_000 {
		runtime.GC() // so that what follows reuses the memory of the YAML's tree, and doesn't come on top of it
	}
	err := txn.Write(ctx, store, func(tx *txn.Tx) error {
		// Another load may have stored a later edit while this one was reading.
		if now := readSource(tx); now.path == path && !slices.Equal(now.inputs, before.inputs) {
			if same, _ := recheck(slices.Clone(m.Inputs)); !same {
				return errEdited
			}
		}
		if err := storeProject(tx, path, m, options.Rename); err != nil {
			return err
		}
		result.Warnings = append(result.Warnings, m.Warnings...)
		storeGraph(tx, m, &result)
		if before.path != path && result.Ghosted > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"this store last held %s, whose units become ghosts: if that is another project, give each its own store with --db", before.path))
		}
		storeClusters(tx, m.Clusters)
		ledger.JudgeApplications(tx, 0, "", nil)
		if options.DryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return result, err
}

// A source is where the store's manifest came from.
type source struct {
	path   string
	inputs []manifest.Input
}

func readSource(tx *txn.Tx) (s source) {
	tx.Query(`SELECT manifest FROM project`).First(&s.path)
	var in manifest.Input
	for range tx.Query(`SELECT path, stamp, hash FROM input ORDER BY path`).Each(&in.Path, &in.Stamp, &in.Hash) {
		s.inputs = append(s.inputs, in)
	}
	return s
}

func recheck(inputs []manifest.Input) (same bool, read int) {
	for i := range inputs {
		same, bytes := inputs[i].Recheck()
		if read += bytes; !same {
			return false, read
		}
	}
	return len(inputs) > 0, read
}

// unchanged stores the new stamps of files that were only touched, once hashing them each time costs more than a write.
func (s source) unchanged(ctx context.Context, store *db.Store, mayWrite bool) bool {
	const worthAWrite = 256 << 10
	inputs := slices.Clone(s.inputs)
	same, read := recheck(inputs)
	if same && mayWrite && read > worthAWrite {
		_ = txn.Write(ctx, store, func(tx *txn.Tx) error { // a read-only store just hashes them again
			for _, in := range inputs {
				tx.Exec(`UPDATE input SET stamp = ?1 WHERE path = ?2 AND hash = ?3 AND stamp <> ?1`, in.Stamp, in.Path, in.Hash)
			}
			return nil
		})
	}
	return same
}

func storeProject(tx *txn.Tx, path string, m *manifest.Manifest, rename bool) error {
	var name string
	tx.Query(`SELECT name FROM project`).First(&name)
	if name != "" && m.Name != "" && name != m.Name && !rename {
		return fmt.Errorf("this store holds the project %q, and the manifest is %q: use another store, or `state load --rename` if it is the same project", name, m.Name)
	}
	if m.Name != "" || rename {
		name = m.Name
	}
	tx.Exec(`UPDATE project SET name = ?, manifest = ?, loaded_at = ?`, txn.Null(name), path, tx.Now)
	paths := make([]string, len(m.Inputs))
	for i, in := range m.Inputs {
		paths[i] = in.Path
		tx.Exec(`
			INSERT INTO input (path, stamp, hash) VALUES (?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET stamp = ?2, hash = ?3 WHERE stamp <> ?2 OR hash <> ?3`, in.Path, in.Stamp, in.Hash)
	}
	tx.Exec(`DELETE FROM input WHERE path NOT IN (SELECT value FROM json_each(?))`, txn.JSON(paths))
	return nil
}
