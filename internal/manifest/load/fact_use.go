package load

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
)

// factsInput is the row of input that stands for the facts which were used, so that they move the load's mark.
const factsInput = "<facts>"

// A factUse is a row of fact_use.
type factUse struct {
	Machine  string
	Standing standing
	Shared   bool
	Facts    map[string]*string
}

func newFactUse(machine string, asked *manifest.FactUse, g *gathered) factUse {
	use := factUse{Machine: machine, Standing: g.Standing, Shared: asked.IsShared, Facts: map[string]*string{}}
	for name := range asked.Names {
		use.Facts[name] = g.valueOf(name)
	}
	return use
}

func readFactUses(tx *db.Tx) map[string]factUse {
	type row struct {
		Machine  string
		Standing standing
		Facts    string
	}
	uses := map[string]factUse{}
	for r := range db.Rows[row](tx.Query(`SELECT machine, standing, facts FROM fact_use`)) {
		use := factUse{Machine: r.Machine, Standing: r.Standing}
		tx.Fail(json.Unmarshal([]byte(r.Facts), &use.Facts))
		uses[r.Machine] = use
	}
	return uses
}

// holdsFor reports whether a load would find what the last one did. Age alone is no reason to load again.
func (u factUse) holdsFor(now *gathered) bool {
	if u.Standing != now.Standing && (u.Standing != fresh || now.Standing != overdue) {
		return false
	}
	return now.Standing == missing || len(u.changesIn(now)) == 0
}

func (u factUse) changesIn(now *gathered) map[string]ledger.FactChange {
	changes := map[string]ledger.FactChange{}
	for name, old := range u.Facts {
		value := now.valueOf(name)
		change := ledger.FactChange{Machine: u.Machine, Fact: name}
		change.Old = *cmp.Or(old, new(""))
		change.New = *cmp.Or(value, new(""))
		if change.Old != change.New || (old == nil) != (value == nil) {
			changes[name] = change
		}
	}
	return changes
}

// usedFactsHold reports whether the facts that the stored manifest used are as they were.
func usedFactsHold(tx *db.Tx) bool {
	uses := readFactUses(tx)
	if len(uses) == 0 {
		return true
	}
	now := readGathered(tx)
	for machine, use := range uses {
		if !use.holdsFor(now.of(machine)) {
			return false
		}
	}
	return true
}

func storeFactUses(tx *db.Tx, m *manifest.Manifest, given allGathered) {
	before := readFactUses(tx)
	if len(before)+len(m.FactUses) == 0 {
		return
	}
	tx.Exec(`DELETE FROM fact_use`)
	var mark []byte
	for _, machine := range slices.Sorted(maps.Keys(m.FactUses)) {
		use := newFactUse(machine, m.FactUses[machine], given.of(machine))
		if use.Standing == missing && before[machine].Facts != nil { // to tell what has changed, once they are back
			use.Facts = before[machine].Facts
		}
		facts, err := json.Marshal(use.Facts)
		tx.Fail(err)
		mark = append(mark, facts...)
		tx.Insert(`INSERT INTO fact_use (machine, standing, shared, facts)`,
			machine, use.Standing, use.Shared, string(facts))
		delete(before, machine)
	}
	tx.Exec(`INSERT OR REPLACE INTO input (path, stamp, hash) VALUES (?, '', ?)`, factsInput, resource.Digest(mark))
	tx.Exec(`
		UPDATE fact_poll SET expected = 0
		WHERE kind = 'facts' AND NOT declared
		  AND machine IN (SELECT key FROM fact_machine WHERE name IN (SELECT value FROM json_each(?)))`,
		db.JSON(slices.Collect(maps.Keys(before))))
}

func (r *row) awaitsFacts() bool { return resource.IsAwaitingFacts(r.Unsupported) }

// noteChangedFacts stores which facts are behind a unit's edit. Those of earlier edits stay until it is applied.
func (n *node) noteChangedFacts(tx *db.Tx) {
	var all []ledger.FactChange
	if n.before != nil {
		all = n.before.ChangedFacts
	}
	if len(all)+len(n.changedFacts) == 0 {
		return
	}
	if n.isGhost() || n.before != nil && n.before.RecordedSpec == n.before.Wanted.Spec && !n.before.Ghost {
		all = nil // they are behind another edit than this one
	}
	for _, change := range n.changedFacts {
		isSame := func(c ledger.FactChange) bool { return c.Machine == change.Machine && c.Fact == change.Fact }
		if i := slices.IndexFunc(all, isSame); i >= 0 {
			all[i].New = change.New
		} else if len(all) < maxChangedFacts {
			all = append(all, change)
		}
	}
	all = slices.DeleteFunc(all, func(c ledger.FactChange) bool {
		return c.Old == c.New || c.Fact == manifest.AllFacts
	})
	var encoded []byte
	if len(all) > 0 {
		encoded, _ = json.Marshal(all)
	}
	tx.Exec(`UPDATE state SET changed_facts = ? WHERE instance = ?`, db.Null(string(encoded)), n.key)
}

// maxChangedFacts bounds what is kept for a unit that uses the facts of a whole fleet.
const maxChangedFacts = 20

func (g *graph) takeChangedFacts(m *manifest.Manifest) {
	if len(m.ChangedFacts) == 0 {
		return
	}
	for n := range g.all() {
		n.changedFacts = slices.SortedFunc(slices.Values(m.ChangedFacts[n.ID]), func(a, b ledger.FactChange) int {
			return cmp.Or(strings.Compare(a.Machine, b.Machine), strings.Compare(a.Fact, b.Fact))
		})
	}
}
