package ledger

import (
	_ "embed"

	"github.com/state/state/db"
)

//go:embed sql/problem_news.sql
var problemNewsSQL string

// LogProblems logs each problem that has begun or ended, of the kinds that no other change covers.
func LogProblems(tx *db.Tx, run int64) {
	type news struct {
		Began                                   bool
		Kind, Subject, Machine, Cluster, Detail string
	}
	for _, p := range db.All[news](tx.Query(problemNewsSQL)) {
		change := Change{Kind: "problem", Subject: p.Subject, Machine: p.Machine, Cluster: p.Cluster, Run: run}
		if p.Began {
			change.New = p.Kind
			change.Detail = p.Detail
			tx.Exec(`INSERT INTO logged_problem (kind, subject, machine, cluster) VALUES (?, ?, ?, ?)`,
				p.Kind, p.Subject, db.Null(p.Machine), db.Null(p.Cluster))
		} else {
			change.Old = p.Kind
			tx.Exec(`DELETE FROM logged_problem WHERE kind = ? AND subject = ?`, p.Kind, p.Subject)
		}
		Log(tx, change)
	}
}
