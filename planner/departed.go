package planner

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// A Departed is a machine that has left the manifest, and still has ghosts.
type Departed struct {
	Machine string `json:"machine"`
	Units   int    `json:"units"`
}

// unnamedDeparted leaves out those that --machine or a target names. Only those are cleaned up, since a machine is
// often taken out for a while and not for good.
func (s *selection) unnamedDeparted(tx *db.Tx) []Departed {
	all := db.All[Departed](tx.Query(`
		SELECT h.name AS machine, count(*) AS units
		FROM host h CROSS JOIN instance i ON i.host = h.key
		WHERE h.retired AND h.name NOT IN (SELECT name FROM host WHERE NOT retired AND NOT undeclared)
		GROUP BY h.name ORDER BY h.name`))
	return slices.DeleteFunc(all, func(d Departed) bool {
		names := func(target string) bool { return ledger.UnitID(target).Machine() == d.Machine }
		return slices.Contains(s.Machines, d.Machine) || slices.ContainsFunc(s.Targets, names)
	})
}

func (s *selection) departedNames() []string {
	names := make([]string, len(s.departed))
	for i, d := range s.departed {
		names[i] = d.Machine
	}
	return names
}
