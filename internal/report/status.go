package report

import (
	_ "embed"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/observers"
)

//go:embed sql/status_shipped.sql
var statusShippedSQL string

// Status is one screen's worth of the store.
type Status struct {
	Now     string  `json:"now"`
	Project *string `json:"project"`
	Counts
	Observers []Observer `json:"observers"`
	Problems  Problems   `json:"problems"`
	Holds     []Hold     `json:"holds"`

	// AddLists derives all of these but Shipped from the problems.
	Unreachable List `json:"unreachable"`
	Attention   List `json:"attention"`
	Behind      List `json:"behind"`
	Unhealthy   List `json:"unhealthy"`
	FailedSyncs List `json:"failed_syncs"`
	Shipped     List `json:"shipped"`
}

// A List is the start of a longer one.
type List struct {
	Total int    `json:"total"`
	Items []Item `json:"items"`
}

// An Item is a machine, a unit, or an application as cluster/namespace/name.
type Item struct {
	Subject string  `json:"subject"`
	State   string  `json:"state"`
	Detail  *string `json:"detail"`
	Since   *string `json:"since"`

	App int64 `json:"-"` // the application's key, for a link
}

// ReadStatus reads the status around the problems, with at most that many of each kind.
func ReadStatus(tx *db.Tx, all []observers.Observer, problems []Problem, limit int) *Status {
	shipped := readShipped(tx, limit)
	return &Status{
		Now:       tx.Now,
		Project:   db.One[*string](tx.Query(`SELECT name FROM project`)),
		Counts:    ReadCounts(tx),
		Observers: ReadObservers(tx, all),
		Problems:  foldProblems(NotHeld(problems), limit),
		Holds:     readHolds(tx, problems, limit),
		Shipped:   List{len(shipped), shipped},
	}
}

func readShipped(tx *db.Tx, limit int) []Item {
	type deploy struct {
		Item
		Revision    string
		InitiatedBy *string
	}
	items := []Item{}
	for d := range db.Rows[deploy](tx.Query(statusShippedSQL, limit)) {
		detail := shortIfOneCommit(d.Revision)
		if d.InitiatedBy != nil {
			detail += " by " + *d.InitiatedBy
		}
		d.Detail = &detail
		items = append(items, d.Item)
	}
	return items
}

// shortIfOneCommit leaves a tag, and the revisions of several sources, as they are.
func shortIfOneCommit(revision string) string {
	if strings.Contains(revision, ",") {
		return revision
	}
	return checkout.Short(revision)
}

// HoldsManifest reports whether a manifest was ever loaded into the store.
func HoldsManifest(tx *db.Tx) bool {
	return tx.Query(`SELECT 1 FROM project WHERE manifest IS NOT NULL`).Exists()
}
