package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/internal/selector"
)

// SelectMachines returns the names that --machine stands for, and nil without any. A machine that has left the
// manifest is selected only by its name.
func SelectMachines(tx *db.Tx, terms []string) ([]string, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	const liveSQL = `
		SELECT key, name, endpoint, roles FROM host WHERE NOT retired AND name IN (SELECT name FROM machines)`
	return SelectAmong(readHosts(tx, liveSQL), db.All[string](tx.Query(`SELECT name FROM host`)), terms)
}

// SelectAmong is SelectMachines for some hosts, and some others that only their names select. It refuses a term that
// matches nothing, since a typo would select nothing in silence.
func SelectAmong(hosts []*Host, others, terms []string) (names []string, err error) {
	known := map[string]bool{}
	for _, name := range others {
		known[name] = true
	}
	fleet := selector.Fleet[string]{
		Named:  func(name string) (string, bool) { return name, known[name] },
		Roles:  map[string][]string{},
		NameOf: func(name string) string { return name },
	}
	byName := func(a, b *Host) int { return strings.Compare(a.Name, b.Name) }
	for _, host := range slices.SortedFunc(slices.Values(hosts), byName) {
		known[host.Name] = true
		fleet.All = append(fleet.All, host.Name)
		for _, role := range host.Roles {
			fleet.Roles[role] = append(fleet.Roles[role], host.Name)
		}
	}
	names = fleet.Select(terms, func(_ int, term string) {
		role, isRole := selector.RoleIn(term)
		switch {
		case err != nil:
		case isRole:
			hint := suggest.Hint(role, slices.Sorted(maps.Keys(fleet.Roles)))
			err = refusal.Invalid.Errorf("there is no machine with the role %q%s", role, hint)
		default:
			hint := suggest.Hint(term, slices.Sorted(maps.Keys(known)))
			err = refusal.Invalid.Errorf("there is no machine %q%s", term, hint)
		}
	})
	if err == nil && len(names) == 0 {
		err = refusal.Invalid.Errorf("--machine %s leaves no machine", strings.Join(terms, ","))
	}
	return names, err
}

// IsKnownMachine reports whether a machine of that very name is in the store.
func IsKnownMachine(tx *db.Tx, name string) bool {
	return tx.Query(`SELECT 1 FROM host WHERE name = ?`, name).Exists()
}
