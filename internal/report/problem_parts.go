package report

import (
	"github.com/state/state/db"
	"github.com/state/state/migrations"
)

// problemParts are the large views that problems is made of, each with a query that has a row whenever it has one.
var problemParts = []struct{ view, needs string }{
	{"internal_unseen_clusters", `SELECT 1 FROM cluster`},
	{"internal_wrong_applications", `SELECT 1 FROM application`},
	{"internal_unseen_facts", `SELECT 1 FROM fact_poll`},
	{"internal_unseen_advisories", `SELECT 1 FROM advisory_poll`},
	{"internal_unseen_units", `
		SELECT 1 FROM host WHERE NOT reachable UNION ALL SELECT 1 FROM internal_unit_sight WHERE sight <> 'seen'`},
	{"internal_wrong_units", `
		SELECT 1 FROM state WHERE condition <> 'current' UNION ALL SELECT 1 FROM verdict WHERE verdict = 'fail'`},
}

// problemsSQL is the view problems, without the parts that can have no rows.
func problemsSQL(tx *db.Tx) string {
	var empty []string
	for _, part := range problemParts {
		if !tx.Query(part.needs).Exists() {
			empty = append(empty, part.view)
		}
	}
	return migrations.ViewWithout("problems", empty...)
}
