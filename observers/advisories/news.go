package advisories

import (
	"cmp"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

// hittingSQL has the advisories that affect a machine now.
const hittingSQL = `
	SELECT DISTINCT advisory FROM build_match WHERE build IN (
	  SELECT build FROM build_item b WHERE EXISTS (
	    SELECT 1 FROM internal_present_installations WHERE item = b.item AND build = b.build))`

// A news is what the store knew before advisories changed.
type news struct{ hitting, releases string } // as JSON

func newsSince(tx *db.Tx) news {
	return news{
		hitting:  db.JSON(db.All[string](tx.Query(`SELECT id FROM advisory WHERE key IN (` + hittingSQL + `)`))),
		releases: db.JSON(db.All[string](tx.Query(`SELECT DISTINCT release FROM advisory_release`))),
	}
}

// log makes one change of each advisory that has begun to affect the fleet. The first sight of a release is one in all.
func (n news) log(tx *db.Tx, run int64, notBefore string) {
	for _, release := range db.All[string](tx.Query(`
		SELECT DISTINCT release FROM advisory_release
		WHERE release IN (SELECT release FROM machine_release) AND release NOT IN (SELECT value FROM json_each(?))`,
		n.releases)) {
		ledger.Log(tx, ledger.Change{Kind: "advisory", Subject: release, New: "first seen", Run: run})
	}
	type row struct {
		ID, Severity, Summary string
		Machines              int
	}
	for _, a := range db.All[row](tx.Query(`
		WITH hit AS MATERIALIZED (
		  SELECT x.advisory, b.item, b.build FROM build_item b CROSS JOIN build_match x USING (build)
		  WHERE b.release IN (SELECT value FROM json_each(?2))
		    AND x.advisory NOT IN (SELECT key FROM advisory WHERE id IN (SELECT value FROM json_each(?1))))
		SELECT a.id, a.severity, a.summary, count(DISTINCT p.machine) AS machines
		FROM hit
		CROSS JOIN internal_present_installations p ON p.item = hit.item AND p.build = hit.build
		CROSS JOIN advisory a ON a.key = hit.advisory
		GROUP BY a.id`, n.hitting, n.releases)) {
		ledger.Log(tx, ledger.Change{
			Kind: "advisory", Subject: a.ID, NotBefore: notBefore, Run: run, Detail: a.Summary,
			New: fmt.Sprintf("%s, on %d of the machines", cmp.Or(a.Severity, "not rated"), a.Machines),
		})
	}
}
