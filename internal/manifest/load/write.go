package load

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
)

func (g *graph) write(tx *db.Tx, m *manifest.Manifest, result *Result) {
	g.writeSpecs(tx)
	for n := range g.all() {
		n.writeInstance(tx)
	}
	for n := range g.all() {
		switch {
		case n.isGhost():
			n.writeGhost(tx, result)
		case n.isLiveUnit():
			n.writeUnit(tx, result)
		}
	}
	g.writeEdges(tx)
	g.dropRest(tx, result)
	ledger.Sweep(tx)
	if result.Edited+result.Dropped > 0 && g.hasManyUnusedSpecs(tx) {
		ledger.DropUnusedSpecs(tx)
	}
	writeSources(tx, m.Sources)
}

// hasManyUnusedSpecs reports whether over 1% of the stored specs are unused, which makes a full scan worthwhile.
func (g *graph) hasManyUnusedSpecs(tx *db.Tx) bool {
	wanted := map[string]struct{}{}
	for n := range g.all() {
		if n.isLiveUnit() {
			wanted[n.declared.Spec.Hash] = struct{}{}
		}
	}
	return db.One[int](tx.Query(`SELECT count(*) FROM spec`))-len(wanted) > len(wanted)/100
}

// writeSpecs goes in order of hash, so that a large load appends to their index and never revisits a page.
func (g *graph) writeSpecs(tx *db.Tx) {
	var specs []*manifest.Spec
	for n := range g.all() {
		if !n.isLiveUnit() || n.isSettled {
			continue
		}
		if n.isNew() || n.before.Wanted.Spec != n.wanted().Spec {
			specs = append(specs, n.declared.Spec)
		}
	}
	slices.SortFunc(specs, func(a, b *manifest.Spec) int { return strings.Compare(a.Hash, b.Hash) })
	for _, spec := range slices.Compact(specs) {
		ledger.StoreSpec(tx, spec.Hash, spec.Spec)
	}
}

func (n *node) writeInstance(tx *db.Tx) {
	switch {
	case n.isNew():
		tx.Insert(insertRow, n.values(n.key)...)
	case n.isSettled || n.row == n.before.row:
	case n.withoutDigest() == n.before.withoutDigest(): // as after an edit of its spec, which touches no index
		tx.Exec(`UPDATE instance SET digest = ? WHERE key = ?`, db.Null(n.Digest), n.key)
	default:
		tx.Exec(updateRow, n.values(n.key)...)
	}
}

// wanted stays as it is stored while it depends on facts that aren't there, so that their lack is no edit.
func (n *node) wanted() ledger.Hashes {
	wanted := ledger.Hashes{Spec: n.declared.Spec.Hash, Triggers: n.declared.TriggerHash}
	if n.before == nil || n.before.Type != n.Type {
		return wanted
	}
	if n.awaitsFacts() {
		return n.before.Wanted
	}
	if n.declared.TriggersAwaitFacts {
		wanted.Triggers = n.before.Wanted.Triggers
	}
	return wanted
}

func (n *node) writeUnit(tx *db.Tx, result *Result) {
	result.Units++
	switch {
	case n.isNew():
		n.addUnit(tx, result)
	case n.isSettled || n.isUnchanged():
		return
	default:
		n.updateUnit(tx, result)
	}
	if n.Type == resource.AroundType {
		ledger.RecordAround(tx, n.key)
	}
	if n.Unsupported != "" {
		ledger.MarkUnsupported(tx, n.key, n.ID, n.Unsupported)
	}
}

// isUnchanged reports whether the unit is unchanged in all that a running check depends on.
func (n *node) isUnchanged() bool {
	before := n.before
	return before.Wanted == n.wanted() && !before.Ghost && before.Host == n.Host &&
		before.IgnoreDrift == n.IgnoreDrift && before.Unsupported == n.Unsupported && before.Latest == n.Latest
}

func (n *node) addUnit(tx *db.Tx, result *Result) {
	var rollout ledger.Condition
	if n.Machine == "" {
		rollout = ledger.Undeployed
	}
	wanted := n.wanted()
	tx.Insert(`INSERT INTO state (instance, wanted_spec, wanted_triggers, rollout)`,
		n.key, wanted.Spec, db.Null(wanted.Triggers), db.Null(rollout))
	result.Added++
	n.noteChangedFacts(tx)
	logEdit(tx, n.ID, "", wanted.Spec, "added")
}

func (n *node) updateUnit(tx *db.Tx, result *Result) {
	before := n.before
	wanted := n.wanted()
	tx.Exec(`
		UPDATE state SET wanted_spec = ?, wanted_triggers = ?, ghost = 0, version = version + 1 WHERE instance = ?`,
		wanted.Spec, db.Null(wanted.Triggers), n.key)
	if before.Host != n.Host {
		ledger.VoidVerdict(tx, n.key, ledger.NewAddress)
		ledger.Disown(tx, n.key)
	}
	if before.Latest != n.Latest {
		ledger.VoidVerdict(tx, n.key, ledger.NewSpec)
	}
	if before.Ghost || before.Wanted.Spec != wanted.Spec {
		n.noteChangedFacts(tx)
	}
	if before.Ghost {
		result.Added++
		logEdit(tx, n.ID, "", wanted.Spec, "returned")
	} else if before.Wanted.Spec != wanted.Spec {
		result.Edited++
		logEdit(tx, n.ID, before.Wanted.Spec, wanted.Spec, n.describeEdit(tx))
		ledger.VoidVerdict(tx, n.key, ledger.NewSpec)
	}
	if !n.Checkable && n.Machine != "" || before.awaitsFacts() && !n.awaitsFacts() {
		ledger.EndVerdict(tx, n.key)
	}
}

func (n *node) describeEdit(tx *db.Tx) string {
	old := ledger.Spec(tx, n.before.Wanted.Spec)
	if resource.IsAwaitingFacts(old.Unsupported) {
		return "no longer waiting for facts"
	}
	return "edited: " + strings.Join(resource.EditedKeys(old, n.declared.Spec.Spec), ", ")
}

func (n *node) writeGhost(tx *db.Tx, result *Result) {
	if n.before.Ghost {
		return
	}
	result.Ghosted++
	n.noteChangedFacts(tx)
	tx.Exec(`UPDATE state SET ghost = 1, version = version + 1 WHERE instance = ?`, n.key)
	ledger.EndVerdict(tx, n.key)
	logEdit(tx, n.ID, n.before.Wanted.Spec, "", "removed, and now a ghost")
}

// dropRest drops what left the manifest without a record.
func (g *graph) dropRest(tx *db.Tx, result *Result) {
	// The longest ids go first, so that a composite is empty by its turn.
	longestFirst := func(a, b *stored) int { return cmp.Or(len(b.ID)-len(a.ID), cmp.Compare(a.ID, b.ID)) }
	for _, s := range slices.SortedFunc(maps.Values(g.stored), longestFirst) {
		ledger.DeleteUnit(tx, s.Key)
		if s.IsUnit {
			result.Dropped++
			logEdit(tx, s.ID, s.Wanted.Spec, "", "removed")
		}
	}
}

func logEdit(tx *db.Tx, id ledger.UnitID, oldHash, newHash, detail string) {
	short := func(hash string) string { return hash[:min(len(hash), 12)] }
	ledger.LogAction(tx, ledger.Change{
		Kind: "manifest", Subject: id.String(), Old: short(oldHash), New: short(newHash), Detail: detail,
	})
}

// writeSources keeps the bytes that the manifest names now, and those of a record that are small enough for a diff.
func writeSources(tx *db.Tx, sources map[string][]byte) {
	have := map[string]bool{}
	var former []string
	for _, digest := range db.All[string](tx.Query(`SELECT digest FROM source`)) {
		have[digest] = true
		if _, wanted := sources[digest]; !wanted {
			former = append(former, digest)
		}
	}
	if len(former) > 0 {
		tx.Exec(`
			DELETE FROM source
			WHERE digest IN (SELECT value FROM json_each(?)) AND (length(bytes) > ? OR digest NOT IN (
			  SELECT coalesce(body ->> '$.fields.source_sha256', '') FROM spec
			  WHERE hash IN (SELECT recorded_spec FROM state)))
			  AND digest NOT IN ( -- a unit that waits for facts keeps its spec
			    SELECT coalesce(body ->> '$.fields.source_sha256', '')
			    FROM instance CROSS JOIN state ON instance = key CROSS JOIN spec ON hash = wanted_spec
			    WHERE instance.unsupported IS NOT NULL AND NOT ghost)`,
			db.JSON(former), resource.MaxDiffBytes)
	}
	for digest, bytes := range sources {
		if !have[digest] {
			tx.Exec(`INSERT INTO source (digest, bytes) VALUES (?, coalesce(?, x''))`, digest, bytes)
		}
	}
}
