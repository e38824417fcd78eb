package report

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// A Change is a row of the changes view.
type Change struct {
	NotBefore *string `json:"not_before"`
	SeenAt    string  `json:"seen_at"`
	Kind      string  `json:"kind"`
	Subject   string  `json:"subject"`
	Old       *string `json:"old"`
	New       *string `json:"new"`
	Actor     *string `json:"actor"`
	Run       *int64  `json:"run"`
	Detail    *string `json:"detail"`
	NotAfter  string  `json:"not_after"`
	Machine   *string `json:"machine"`
	Cluster   *string `json:"cluster"`

	Key int64 `json:"-"`

	// CausedBy is the subject of the root cause of the problem that a verdict shows, or has just stopped showing.
	CausedBy string `json:"-"`
}

// LastChange is the key of the latest change, to pass to a later ChangesOf. No key is ever used again.
func LastChange(tx *db.Tx) int64 { return db.One[int64](tx.Query(`SELECT max(key) FROM change`)) }

// What some runs found different, after a key and in the order that it was stored.
const changesOfRunsSQL = `
	SELECT key, not_before, not_after, seen_at, kind, subject, old, new, actor, run, detail, machine, cluster
	FROM change
	WHERE key > ? AND run IN (SELECT value FROM json_each(?))
	ORDER BY key`

// ChangesOf returns what some runs found different.
func ChangesOf(tx *db.Tx, runs []int64, afterKey int64) []Change {
	changes := db.All[Change](tx.Query(changesOfRunsSQL, afterKey, db.JSON(runs)))
	if len(changes) > 1 && slices.ContainsFunc(changes, Change.isVerdict) {
		findCauses(changes, ReadProblems(tx))
	}
	return changes
}

func (c Change) isVerdict() bool { return c.Kind == "verdict" }

func findCauses(changes []Change, problems []Problem) {
	type key struct {
		unit   string
		unseen bool
	}
	causes := map[key]string{}
	tree := newCauseTree(problems)
	for i, problem := range problems {
		if root := tree.rootOf(i); root != i && problem.SubjectType == OfUnit {
			causes[key{problem.Subject, problem.Unseen}] = problems[root].Subject
		}
	}
	cameBack := map[string]bool{}
	for i, c := range changes {
		switch {
		case c.Kind == "reachability":
			cameBack[c.Subject] = *c.New == "reachable"
		case !c.isVerdict():
		case *c.New != string(resource.Pass):
			changes[i].CausedBy = causes[key{c.Subject, *c.New == string(resource.Unknown)}]
		case c.Machine != nil && cameBack[*c.Machine]:
			changes[i].CausedBy = *c.Machine
		}
	}
}
