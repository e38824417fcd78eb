package ledger

import (
	_ "embed"

	"github.com/state/state/db"
	"github.com/state/state/migrations"
)

//go:embed sql/problem_news.sql
var problemNewsSQL string

// UnitGapsTable stands for the view internal_unit_gaps after FROM. Most of that is about units that are applications.
func UnitGapsTable(tx *db.Tx) string {
	if tx.Query(`SELECT 1 FROM instance WHERE type = 'application'`).Exists() {
		return "internal_unit_gaps"
	}
	query := migrations.ViewWithout("internal_unit_gaps", "internal_application_units", "internal_unseen_clusters")
	return "(" + query + ")"
}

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
