package load

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
)

// maxCommitsSearched bounds the manifests that are read for one stray.
const maxCommitsSearched = 20

// RecallStrays makes a ghost of each unit that a journal has, that the manifest lacks, and that an earlier commit of
// this same manifest declared. It does the same for parts that an edit has dropped.
// What is to be removed, and how, comes from that commit and never from the host.
func RecallStrays(ctx context.Context, store *db.Store, manifestPath string, options Options) error {
	strays, err := db.Get(ctx, store, wantedStrays)
	if err != nil || len(strays) == 0 {
		return err
	}
	h := newHistory(ctx, manifestPath)
	h.readManifest = newFactSource(ctx, store).readManifest
	strays = slices.DeleteFunc(strays, func(s wanted) bool { return s.Searched == h.Commit })

	var found []recalled
	for _, stray := range strays {
		if r, isFound := h.find(ctx, stray); isFound {
			found = append(found, r)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err = store.Write(ctx, func(tx *db.Tx) error {
		for _, stray := range strays {
			stray.MarkSearched(tx, h.Commit)
		}
		for _, r := range found {
			if spec := r.past.instances[r.index].Spec; r.unit != nil {
				r.unit.LearnSpec(tx, spec.Hash, spec.Spec, r.parts)
			}
		}
		storeGhosts(tx, found)
		return nil
	})
	if err == nil && len(found) > 0 { // a load gives ghosts their composites and depths
		_, err = Load(ctx, store, manifestPath, options)
	}
	return err
}

// A wanted is a stray with the parts for which its declaration is sought.
type wanted struct {
	ledger.Stray
	unit  *ledger.Unit // set if the unit is there, and an edit has dropped those parts
	parts []string
}

func wantedStrays(tx *db.Tx) (all []wanted) {
	for _, stray := range ledger.AllStrays(tx) {
		if stray.Unit == 0 {
			all = append(all, wanted{Stray: stray, parts: ledger.MadeParts(stray.Entry)})
		}
		for _, u := range ledger.UnitsByKey(tx, []int64{stray.Unit}) {
			for _, part := range u.UnknownParts(tx) { // after failed edits, no one commit may have them all
				all = append(all, wanted{stray, u, []string{part}})
			}
		}
	}
	return all
}

// A history reads the manifest as earlier commits had it.
type history struct {
	checkout.Checkout
	trail     checkout.Trail           // the manifest's
	since     map[string][]string      // the commits to search, by that of an entry
	manifests map[string]*pastManifest // by commit; nil for one that can't be read

	readManifest func(path string) (*manifest.Manifest, error)
}

func newHistory(ctx context.Context, manifestPath string) *history {
	return &history{
		Checkout:  checkout.Of(ctx, filepath.Dir(manifestPath)),
		trail:     checkout.TrailOf(ctx, manifestPath),
		since:     map[string][]string{},
		manifests: map[string]*pastManifest{},

		readManifest: manifest.Read,
	}
}

type pastManifest struct {
	machines  map[string]bool
	instances []manifest.Instance
	units     map[ledger.UnitID]int32
	triggers  map[int32][]int32 // for each unit or junction, those that list it in triggers
}

// A recalled is a stray with its declaration.
type recalled struct {
	wanted
	past        *pastManifest
	index       int32
	isProtected bool
}

// find takes the newest declaration that has all which the stray made.
func (h *history) find(ctx context.Context, stray wanted) (r recalled, isFound bool) {
	if stray.Entry.Spec == "" {
		return r, false
	}
	r.wanted = stray
	for _, commit := range h.commitsFor(ctx, stray.Entry) {
		r.past = h.at(ctx, commit)
		if r.past == nil {
			continue
		}
		if r.index, isFound = r.past.units[stray.ID]; !isFound {
			continue
		}
		declared := r.past.instances[r.index]
		r.isProtected = r.isProtected || declared.PreventDestroy
		if hasParts(declared.Spec.Spec, stray.parts) {
			return r, true
		}
	}
	return r, false
}

func hasParts(spec resource.Spec, keys []string) bool {
	return spec.Assert || !slices.ContainsFunc(keys, func(key string) bool { return !spec.HasPart(key) })
}

// commitsFor returns those that may have declared an entry's unit.
func (h *history) commitsFor(ctx context.Context, e journal.Entry) []string {
	switch {
	case e.Source == journal.Source{}: // written by format 10, or before the first commit
		return h.commitsWith(ctx, path.Base(e.Path))
	case slices.Contains(h.trail.Paths, e.Manifest):
		return h.commitsSince(ctx, e.Commit)
	}
	return nil
}

func (h *history) commitsWith(ctx context.Context, name string) []string {
	return h.trail.Having(ctx, name, maxCommitsSearched)
}

func (h *history) commitsSince(ctx context.Context, commit string) []string {
	if _, isKnown := h.since[commit]; !isKnown {
		h.since[commit] = nil
		if commit != "" && h.Contains(ctx, commit) {
			h.since[commit] = h.trail.Since(ctx, commit, maxCommitsSearched)
		}
	}
	return h.since[commit]
}

func (h *history) at(ctx context.Context, commit string) *pastManifest {
	if _, isKnown := h.manifests[commit]; !isKnown {
		h.manifests[commit] = nil
		if m, err := h.read(ctx, commit); err == nil {
			h.manifests[commit] = indexManifest(m)
		}
	}
	return h.manifests[commit]
}

func (h *history) read(ctx context.Context, commit string) (*manifest.Manifest, error) {
	dir, err := os.MkdirTemp("", "state-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tree, err := h.Extract(ctx, commit, dir)
	if err != nil {
		return nil, err
	}
	return h.readManifest(filepath.Join(tree, h.trail.PathAt(ctx, commit)))
}

func indexManifest(m *manifest.Manifest) *pastManifest {
	past := &pastManifest{instances: m.Instances, units: map[ledger.UnitID]int32{}, triggers: map[int32][]int32{}}
	past.machines = map[string]bool{}
	for _, machine := range m.Machines {
		past.machines[machine.Name] = true
	}
	for i, in := range m.Instances {
		if in.Spec != nil {
			past.units[ledger.UnitID(in.ID)] = int32(i)
		}
		for _, e := range in.Needs {
			if e.Triggers {
				past.triggers[e.To] = append(past.triggers[e.To], int32(i))
			}
		}
	}
	return past
}

func (m *pastManifest) needs(index int32) (needed []int32) {
	for _, e := range m.instances[index].Needs {
		needed = append(needed, e.To)
	}
	return needed
}

func (m *pastManifest) triggered(index int32) []int32 { return m.triggers[index] }

// neighbours returns the ids of the units on one side of an instance, through junctions.
func (m *pastManifest) neighbours(index int32, side func(int32) []int32) (ids []ledger.UnitID) {
	for _, next := range side(index) {
		if in := m.instances[next]; in.Type == manifest.Junction {
			ids = append(ids, m.neighbours(next, side)...)
		} else {
			ids = append(ids, ledger.UnitID(in.ID))
		}
	}
	return ids
}

func storeGhosts(tx *db.Tx, found []recalled) {
	found = slices.DeleteFunc(found, func(r recalled) bool { // it has a unit, or a load has just brought one
		return len(ledger.KeysByID(tx, []ledger.UnitID{r.ID})) > 0
	})
	keys := make([]int64, len(found))
	for i, r := range found {
		keys[i] = r.storeGhost(tx)
	}
	for i, r := range found {
		for _, needed := range ledger.KeysByID(tx, r.past.neighbours(r.index, r.past.needs)) {
			tx.Exec(`INSERT INTO dependency (unit, needs, triggers) VALUES (?, ?, 0)`, keys[i], needed)
		}
		tx.Exec(`DELETE FROM input`)
	}
}

func (r recalled) storeGhost(tx *db.Tx) (key int64) {
	declared := &r.past.instances[r.index]
	key = db.One[int64](tx.Query(`UPDATE project SET next_key = next_key + 1 RETURNING next_key - 1`))
	ghost := declaredNode(declared, map[string]int64{declared.Machine: r.Host.Key}).row
	ghost.PreventDestroy = r.isProtected
	// No load saw it go, so a live task with its command is taken for its new name.
	ghost.Kept = db.JSON(resource.FormatClaims(declared.Spec.Claims()))
	if triggered := ledger.KeysByID(tx, r.past.neighbours(r.index, r.past.triggered)); len(triggered) > 0 {
		ghost.Triggered = db.JSON(triggered)
	}
	ledger.StoreSpec(tx, declared.Spec.Hash, declared.Spec.Spec)
	tx.Insert(insertRow, ghost.values(key)...)
	tx.Exec(`INSERT INTO state (instance, ghost, wanted_spec) VALUES (?, 1, ?)`, key, declared.Spec.Hash)
	r.TakeIn(tx, key)
	logEdit(tx, r.ID, declared.Spec.Hash, "", "in the journal, and now a ghost")
	return key
}
