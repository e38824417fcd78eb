package load

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/refusal"
)

// errShallow is for a project whose journal could only be guessed at.
var errShallow = refusal.Invalid.Errorf("the manifest has no name and this clone is shallow, so its journal can't be " +
	"found: give the project a name, or run `git fetch --unshallow`")

// A projectIdentity stands in for the name of a project that has none.
type projectIdentity struct {
	ofRepository string // the same in each clone; empty outside a repository, and in a shallow clone
	ofFolder     string // for a project that can have no clones; empty in a shallow one

	manifest journal.Manifest
}

func identify(ctx context.Context, manifestPath string) projectIdentity {
	digest := func(parts ...string) string {
		return "unnamed-" + resource.Digest([]byte(strings.Join(parts, "\x00")))[:16]
	}
	trail := checkout.TrailOf(ctx, manifestPath)
	id := projectIdentity{manifest: journalManifest(manifestPath, trail)}
	root, err := checkout.Root(ctx, filepath.Dir(manifestPath))
	switch {
	case err != nil:
	case root != "" && trail.Top != "":
		id.ofRepository = digest(root, trail.Origin(ctx))
	default:
		controller, _ := os.Hostname()
		id.ofFolder = digest(controller, manifestPath)
	}
	return id
}

func journalManifest(path string, trail checkout.Trail) journal.Manifest {
	return journal.Manifest{File: targetOf(path), Top: trail.Top, Paths: trail.Paths}
}

// PlaceJournal brings the journal's folder up to date with the repository, which may have got its first commit with no
// edit of the manifest. It refuses a project whose journal can't be found.
func PlaceJournal(ctx context.Context, store *db.Store, manifestPath string) error {
	id := identify(ctx, manifestPath)
	return store.Write(ctx, func(tx *db.Tx) error {
		placeJournal(tx, id)
		if tx.Query(`SELECT 1 FROM project WHERE journal IS NULL AND journal_setting IS NOT NULL`).Exists() {
			return errShallow
		}
		return nil
	})
}

func storeJournal(tx *db.Tx, m *manifest.Manifest, id projectIdentity) {
	var setting []byte
	if m.Journal != nil {
		setting, _ = json.Marshal(m.Journal)
	}
	moves, err := json.Marshal(withItemMoves(m))
	tx.Fail(err)
	tx.Exec(`UPDATE project SET journal_setting = ?1, moves = ?2 WHERE (journal_setting, moves) IS NOT (?1, ?2)`,
		db.Null(string(setting)), string(moves))
	placeJournal(tx, id)
}

// withItemMoves adds to the move of a for_each's name that of each of its items.
func withItemMoves(m *manifest.Manifest) ledger.Moves {
	moves := movesOf(m)
	formerNames := map[string][]ledger.UnitID{}
	for from := range moves {
		to := moves.Follow(from).String()
		formerNames[to] = append(formerNames[to], from)
	}
	for _, in := range m.Instances {
		path := ledger.UnitID(in.ID).Path()
		for _, former := range formerNames[in.Family] {
			item := former + ledger.UnitID(strings.TrimPrefix(path, in.Family))
			moves[item] = cmp.Or(moves[item], ledger.UnitID(path))
		}
	}
	return moves
}

func placeJournal(tx *db.Tx, id projectIdentity) {
	type row struct {
		Name, Identity, Setting string
		Folder                  journal.Folder
		Former                  []journal.Folder
	}
	before := db.One[row](tx.Query(
		`SELECT name, identity, journal_setting AS setting, journal AS folder, former_journals AS former FROM project`))
	// The stored one outlasts a move of the folder, and a run that git is no help to.
	identity := cmp.Or(id.ofRepository, before.Identity, id.ofFolder)

	var folder journal.Folder
	var former []journal.Folder
	if name := cmp.Or(before.Name, identity); name != "" && before.Setting != "" {
		var setting manifest.Journal
		tx.Fail(json.Unmarshal([]byte(before.Setting), &setting))
		folder = journal.FolderOf(setting.Path, name)
		former = append([]journal.Folder{before.Folder}, before.Former...)
		if identity != "" {
			former = append(former, journal.FolderOf(setting.Path, identity))
		}
		if setting.IsGiven && before.Name == "" { // where format 10 kept the journal of each such project
			former = append(former, journal.FolderOf(setting.Path, "unnamed"))
		}
		former = folder.Siblings(former)
	}
	if folder != before.Folder && slices.Contains(former, before.Folder) {
		// Only this store knows the old name, so its next apply links the two even if it has nothing else to do.
		tx.Exec(`
			UPDATE host SET journal_due = 1
			WHERE NOT retired AND (name, address) IN (SELECT machine, address FROM journal_mark)`)
	}
	file, err := json.Marshal(id.manifest)
	tx.Fail(err)
	tx.Exec(`
		UPDATE project SET identity = ?1, journal = ?2, former_journals = ?3, journal_manifest = ?4
		WHERE (identity, journal, former_journals, journal_manifest) IS NOT (?1, ?2, ?3, ?4)`,
		db.Null(identity), db.Null(folder), db.JSON(former), string(file))
}
