// Package load puts a manifest into the store, writing only what differs: new units, edits, ghosts, moves and depths.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
)

// Options say how to load.
type Options struct {
	DryRun bool
	Rename bool // accept another project name, or another file
	Strict bool // refuse what would load with a warning, or as unsupported

	// NamedStore says that the user named the store, so it may serve several checkouts of its manifest.
	NamedStore bool

	// SharedStore says that the manifest named it. So any checkout comes upon it, and takes it over only by Rename.
	SharedStore bool

	// Implicit says that no one asked for this load. It never switches a named store to another folder.
	Implicit bool

	// ValidateQuery, if set, is asked about each assertion of type query.
	ValidateQuery QueryValidator

	// Manifest is the manifest at the path, if the caller has read it already.
	Manifest *manifest.Manifest

	identity projectIdentity
	facts    *factSource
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

var errEdited = errors.New("the manifest keeps changing while it is being loaded")

// Load makes the store hold the manifest at an absolute path, in one transaction, unless it does already.
func Load(ctx context.Context, store *db.Store, path string, options Options) (result Result, err error) {
	const attempts = 5
	for range attempts {
		result, err = attempt(ctx, store, path, options)
		if !errors.Is(err, errEdited) {
			break
		}
		options.Manifest = nil
	}
	return result, err
}

func attempt(ctx context.Context, store *db.Store, path string, options Options) (Result, error) {
	result := Result{Manifest: path, DryRun: options.DryRun, Warnings: []string{}}
	before, err := db.Get(ctx, store, readSourceAndFacts)
	if err != nil {
		return result, err
	}
	file := before.locate(path)
	if before.file.is(file) && !options.Rename && !options.Strict && before.factsHold &&
		before.unchanged(ctx, store, !options.DryRun) {
		result.Unchanged = true
		before.noteOutcome(ctx, store, path, options, nil)
		return result, nil
	}
	options.facts = newFactSource(ctx, store)
	if options.Manifest == nil || len(options.Manifest.FactUses) > 0 { // the caller had no facts to give it
		options.Manifest, err = options.facts.readManifest(path)
		if err != nil {
			before.noteOutcome(ctx, store, path, options, err)
			return result, err
		}
	}
	if options.NamedStore {
		file = file.withLineage(ctx)
	}
	if err := before.admit(ctx, store, options.Manifest, file, options); err != nil {
		before.noteOutcome(ctx, store, path, options, err)
		return result, err
	}
	if options.Manifest.Journal != nil {
		options.identity = identify(ctx, path)
	}
	write := store.Write
	if options.DryRun {
		write = store.Rehearse
	}
	err = write(ctx, func(tx *db.Tx) error { return storeManifest(tx, before, file, options, &result) })
	return result, err
}

// noteOutcome stores why the store's own manifest can't be loaded, or that it is loaded.
func (s source) noteOutcome(ctx context.Context, store *db.Store, path string, options Options, failure error) {
	var fault Fault
	if failure != nil {
		fault = Fault{Detail: failure.Error(), Broken: true}
	}
	if path == s.path && !options.DryRun {
		s.storeFault(ctx, store, fault)
	}
}

func storeManifest(tx *db.Tx, before source, file manifestFile, options Options, result *Result) error {
	m := options.Manifest
	path := result.Manifest
	// Another load may have stored another file, or a later edit, while this one was reading.
	now := readSource(tx)
	if !now.file.is(before.file) && !now.file.is(file) {
		return errEdited
	}
	if !slices.Equal(now.inputs, before.inputs) {
		if same, _ := recheck(slices.Clone(m.Inputs)); now.path == path && !same {
			return errEdited
		}
	}
	if options.facts.isOutdated(tx, m) {
		return errEdited
	}
	if err := storeProject(tx, path, m.Name, options.Rename); err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, m.Warnings...)
	storeFile(tx, file)
	storeUnenforced(tx, m.Unenforced)
	storeInputs(tx, m.Inputs)
	storeGraph(tx, m, result)
	storeClusters(tx, m.Clusters)
	storeFactUses(tx, m, options.facts.given)
	storeFacts(tx, m)
	storeAdvisories(tx, m.Advisories)
	storeJournal(tx, m, options.identity)
	storeReceivers(tx, m.Receivers)
	storeHeartbeat(tx, m.Heartbeat)
	storeSecretSources(tx, m.Secrets)
	ledger.ExtendHolds(tx)
	ledger.JudgeApplications(tx, 0, "", nil)
	ledger.EndFailures(tx)
	ledger.MarkCoverage(tx, ledger.OfChecks)
	if options.Strict {
		return refuseWarnings(m, result.Warnings)
	}
	return nil
}

func storeProject(tx *db.Tx, path, name string, rename bool) error {
	stored := db.One[string](tx.Query(`SELECT name FROM project`))
	if err := checkName(stored, name); err != nil && !rename {
		return err
	}
	if name == "" && !rename {
		name = stored
	}
	tx.Exec(`UPDATE project SET name = ?, manifest = ?, loaded_at = ?`, db.Null(name), path, tx.Now)
	writeFault(tx, Fault{})
	return nil
}

// admit refuses a manifest that reads well, and is wrong for this store or for the saved queries beside it.
func (s source) admit(
	ctx context.Context, store *db.Store, m *manifest.Manifest, file manifestFile, options Options,
) error {
	if m.MayBeCutShort != nil && s.hasUnits {
		return m.MayBeCutShort
	}
	if !options.Rename {
		if err := checkName(s.name, m.Name); err != nil {
			return err
		}
		if err := s.checkFile(ctx, store, m, file, options); err != nil {
			return err
		}
	}
	return checkQueries(m, file.Path, options.ValidateQuery)
}

func checkName(stored, name string) error {
	if stored != "" && name != "" && stored != name {
		return fmt.Errorf("this store holds the project %q, and the manifest is %q: "+
			"name another store with --db, or run `state load --rename` if it is the same project", stored, name)
	}
	return nil
}
