package load

import (
	"context"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
)

// A source is where the store's manifest came from.
type source struct {
	path   string
	file   manifestFile
	name   string
	inputs []manifest.Input
	fault  Fault

	hasUnits  bool
	factsHold bool // those that it used are as they were; only readSourceAndFacts finds out
}

func readSourceAndFacts(tx *db.Tx) source {
	s := readSource(tx)
	s.factsHold = usedFactsHold(tx)
	return s
}

func readSource(tx *db.Tx) source {
	type project struct {
		Path, Name string
		Fault
	}
	p := db.One[project](tx.Query(
		`SELECT manifest AS path, name, manifest_fault AS detail, manifest_broken AS broken FROM project`))
	const files = `SELECT path, stamp, hash FROM input WHERE path <> ? ORDER BY path`
	return source{
		path:   p.Path,
		file:   readFile(tx, p.Path),
		name:   p.Name,
		inputs: db.All[manifest.Input](tx.Query(files, factsInput)),
		fault:  p.Fault,

		hasUnits: tx.Query(`SELECT 1 FROM state WHERE NOT ghost`).Exists(),
	}
}

// recheck reports whether the files are as they were, and how many bytes it read to find out. It gives them new stamps.
func recheck(inputs []manifest.Input) (same bool, read int) {
	for i := range inputs {
		same, bytes := inputs[i].Recheck()
		read += bytes
		if !same {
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
		_ = store.Write(ctx, func(tx *db.Tx) error { // a read-only store just hashes them again
			for _, in := range inputs {
				tx.Exec(`UPDATE input SET stamp = ?1 WHERE path = ?2 AND hash = ?3 AND stamp <> ?1`,
					in.Stamp, in.Path, in.Hash)
			}
			return nil
		})
	}
	return same
}

func storeInputs(tx *db.Tx, inputs []manifest.Input) {
	paths := make([]string, len(inputs))
	for i, in := range inputs {
		paths[i] = in.Path
		tx.Exec(`
			INSERT INTO input (path, stamp, hash) VALUES (?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET stamp = ?2, hash = ?3 WHERE stamp <> ?2 OR hash <> ?3`,
			in.Path, in.Stamp, in.Hash)
	}
	tx.Exec(`DELETE FROM input WHERE path NOT IN (SELECT value FROM json_each(?))`, db.JSON(paths))
}
