package facts

import (
	"slices"

	"github.com/state/state/db"
)

// usedKind is the one that templates and conditions can use.
const usedKind = "facts"

// UsedBy returns the machines whose facts the units of some machines may use, or those of all for none.
func UsedBy(tx *db.Tx, machines []string) []string {
	const query = `
		SELECT machine FROM fact_use
		WHERE ?1 OR shared OR machine IN (SELECT value FROM json_each(?2)) ORDER BY machine`
	return db.All[string](tx.Query(query, len(machines) == 0, db.JSON(machines)))
}

// addUsed adds the used kind for the machines that are asked for, or for a server those on which it is due.
func (g *gatherer) addUsed(tx *db.Tx, o Observer, kinds map[string][]string) {
	machines := o.Used
	if g.request.Scheduled {
		machines = slices.DeleteFunc(UsedBy(tx, nil), func(machine string) bool {
			last, wasPolled := readPolls(tx, machine)[usedKind]
			return wasPolled && !g.isDue(last, tx.Now)
		})
	}
	for _, machine := range machines {
		kinds[machine] = append(kinds[machine], usedKind)
	}
}
