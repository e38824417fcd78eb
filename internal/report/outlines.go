package report

import (
	"database/sql"
	_ "embed"

	"github.com/state/state/db"
)

//go:embed sql/outlines.sql
var outlinesSQL string

// An Outline is a machine's facts in brief. A field is empty where its kind wasn't seen.
type Outline struct {
	Machine           string
	OS, Kernel        string
	Packages, Updates int
}

// ReadOutlines reads those of the machines that a run of the facts has seen.
func ReadOutlines(tx *db.Tx, run int64) []Outline {
	return db.All[Outline](tx.Query(outlinesSQL, sql.Named("run", run)))
}
