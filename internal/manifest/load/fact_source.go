package load

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/internal/manifest"
)

// A standing says how far a machine's stored facts can be trusted.
type standing string

const (
	// missing is also for those of another address, and for those that a machine which answers has failed to give.
	missing     standing = "missing"
	fresh       standing = "fresh"
	overdue     standing = "overdue"
	unreachable standing = "unreachable"
)

// gathered is what the store has of a machine.
type gathered struct {
	Machine, Address string
	Standing         standing
	Gaps             []fact.Gap

	values map[string]manifest.FactValue
}

// valueOf is nil for a fact that the machine lacks.
func (g *gathered) valueOf(name string) *string {
	if name == manifest.AllFacts {
		return new(strings.Join(slices.Sorted(maps.Keys(g.values)), " "))
	}
	if value, has := g.values[name]; has {
		return &value.Text
	}
	return nil
}

// allGathered is by machine.
type allGathered map[string]*gathered

func (all allGathered) of(machine string) *gathered {
	return cmp.Or(all[machine], &gathered{Standing: missing})
}

func readGathered(tx *db.Tx) allGathered {
	const machines = `
		SELECT h.name AS machine, h.address, l.gaps,
		       CASE WHEN l.outcome = 'unknown' THEN 'unreachable'
		            WHEN s.overdue THEN 'overdue' ELSE 'fresh' END AS standing
		FROM host h
		JOIN fact_machine m ON m.name = h.name
		JOIN fact_poll l ON l.machine = m.key AND l.kind = 'facts'
		JOIN internal_fact_sight s ON s.machine = h.name AND s.kind = 'facts'
		WHERE NOT h.retired AND l.seen_at IS NOT NULL AND instr(l.asked, ?)
		  AND (l.outcome <> 'unknown' OR h.reachable = 0)`
	all := allGathered{}
	for g := range db.Rows[gathered](tx.Query(machines, fact.PlatformMark)) {
		g.values = map[string]manifest.FactValue{}
		all[g.Machine] = &g
	}
	type row struct {
		Machine, Name string
		manifest.FactValue
	}
	const values = `
		SELECT m.name AS machine, i.name, CAST(i.columns ->> 'value' AS TEXT) AS text,
		       json_type(i.columns, '$.value') = 'integer' AS is_number
		FROM fact_item i CROSS JOIN fact f ON f.item = i.item CROSS JOIN fact_machine m ON m.key = f.machine
		WHERE i.kind = 'facts' AND f.last_seen IS NULL`
	for r := range db.Rows[row](tx.Query(values)) {
		if g := all[r.Machine]; g != nil {
			g.values[r.Name] = r.FactValue
		}
	}
	return all
}

// A factSource reads a store's facts when a manifest first asks for one.
type factSource struct {
	read func(func(*db.Tx) error) error // a snapshot of the store
	err  error

	gathered allGathered
	uses     map[string]factUse
	units    map[ledger.UnitID]bool
	given    allGathered // as the manifest had them
}

func newFactSource(ctx context.Context, store *db.Store) *factSource {
	return &factSource{read: func(work func(*db.Tx) error) error { return store.Read(ctx, work) }, given: allGathered{}}
}

// readManifest reads the manifest at a path with the store's facts.
func (s *factSource) readManifest(path string) (*manifest.Manifest, error) {
	m, err := manifest.ReadWithFacts(path, s)
	if err != nil && len(s.given) > 0 {
		err = &ErrorWithFacts{err, slices.Sorted(maps.Keys(s.given))}
	}
	return m, cmp.Or(s.err, err)
}

// An ErrorWithFacts is that of a manifest which was given some machines' facts. Newer ones may end it.
type ErrorWithFacts struct {
	error
	Machines []string
}

func (e *ErrorWithFacts) Unwrap() error { return e.error }

// FactsOf implements manifest.FactSource.
func (s *factSource) FactsOf(machine *manifest.Machine) manifest.StoredFacts {
	if s.gathered == nil && s.err == nil {
		s.err = s.read(func(tx *db.Tx) error {
			s.gathered = readGathered(tx)
			s.uses = readFactUses(tx)
			return nil
		})
	}
	g := s.gathered.of(machine.Name)
	if g.Address != machine.Endpoint.Route() {
		return manifest.StoredFacts{}
	}
	s.given[machine.Name] = g
	stored := manifest.StoredFacts{Values: g.values, IsStale: g.Standing != fresh}
	stored.Changes = s.uses[machine.Name].changesIn(g)
	for _, gap := range g.Gaps {
		stored.Unread = append(stored.Unread, gap.Prefix)
	}
	return stored
}

// HasUnit implements manifest.FactSource.
func (s *factSource) HasUnit(id ledger.UnitID) bool {
	if s.units == nil && s.err == nil {
		s.units = map[ledger.UnitID]bool{}
		s.err = s.read(func(tx *db.Tx) error {
			for id := range db.Rows[ledger.UnitID](tx.Query(`SELECT id FROM instance WHERE is_unit`)) {
				s.units[id] = true
			}
			return nil
		})
	}
	return s.units[id]
}

// isOutdated reports whether another run has stored other facts since the manifest was given these.
func (s *factSource) isOutdated(tx *db.Tx, m *manifest.Manifest) bool {
	if s.gathered == nil {
		return false
	}
	now := readGathered(tx)
	for machine, asked := range m.FactUses {
		if use := newFactUse(machine, asked, s.gathered.of(machine)); !use.holdsFor(now.of(machine)) {
			return true
		}
	}
	return false
}
