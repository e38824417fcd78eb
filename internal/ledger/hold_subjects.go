package ledger

import (
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
)

// A HeldType is what can be held.
type HeldType string

// The types, named as in the view problems.
const (
	HeldMachine     HeldType = "machine"
	HeldUnit        HeldType = "unit"
	HeldCluster     HeldType = "cluster"
	HeldApplication HeldType = "application"
)

// A HeldSubject is one thing that a hold's subject matches.
type HeldSubject struct {
	Type HeldType `json:"subject_type"`
	Name string   `json:"subject"`
}

// placesSQL lists all that can be held but for the units. An index finds each by its short name.
const placesSQL = `
	SELECT 'machine' AS type, name, name AS short_name FROM machines
	UNION ALL SELECT 'cluster', name, name FROM cluster WHERE NOT retired
	UNION ALL
	SELECT 'application', cluster || '/' || namespace || '/' || name, name FROM application WHERE gone_at IS NULL`

// matchSubject takes a name for a machine, a cluster or an app before it tries it as a target. A glob matches all four.
func matchSubject(tx *db.Tx, subject string) []HeldSubject {
	const namedSQL = `SELECT type, name FROM (` + placesSQL + `) WHERE name = ?1 AND short_name IN (?1, ?2)`
	places := db.All[HeldSubject](tx.Query(namedSQL, subject, path.Base(subject)))
	if len(places) > 0 {
		return places
	}
	if isGlob(subject) {
		places = db.All[HeldSubject](tx.Query(`SELECT type, name FROM (`+placesSQL+`) WHERE name GLOB ?`, subject))
	}
	const unitsSQL = `
		SELECT 'unit' AS type, id AS name FROM instance WHERE key IN (SELECT value FROM json_each(?)) AND is_unit`
	keys := Beneath(tx, matchTarget(tx, trimTarget(subject)))
	return append(places, db.All[HeldSubject](tx.Query(unitsSQL, db.JSON(keys)))...)
}

func noSuchSubject(tx *db.Tx, subject string) error {
	names := db.All[string](tx.Query(`SELECT name FROM (` + placesSQL + `)`))
	hint := suggest.Hint(subject, slices.Concat(names, namesLike(tx, subject)))
	endsSo := func(name string) bool { return strings.HasSuffix(name, "/"+subject) }
	if i := slices.IndexFunc(names, endsSo); i >= 0 {
		hint = "; did you mean " + names[i] + "?"
	}
	return refusal.Invalid.Errorf("no machine, unit, cluster or application matches %q%s", subject, hint)
}

func (h Hold) storeMatches(tx *db.Tx, matches []HeldSubject) {
	for _, match := range matches {
		tx.Insert(`INSERT OR IGNORE INTO held (subject_type, subject, hold)`, string(match.Type), match.Name, h.Key)
	}
	isOfCD := func(match HeldSubject) bool { return match.Type == HeldApplication || match.Type == HeldCluster }
	if !slices.ContainsFunc(matches, isOfCD) {
		return
	}
	// A unit that stands for an app is held with it.
	tx.Exec(`
		INSERT OR IGNORE INTO held (subject_type, subject, hold)
		SELECT 'unit', i.id, ?1
		FROM internal_application_units app
		CROSS JOIN instance i ON i.key = app.key
		CROSS JOIN held t ON t.hold = ?1 AND (t.subject_type = 'application' AND t.subject = app.app
		                                      OR t.subject_type = 'cluster' AND t.subject = app.cluster)`, h.Key)
}

// ExtendHolds belongs after a write that may have added something which a hold's subject matches.
func ExtendHolds(tx *db.Tx) {
	// A hold on one machine needs nothing, since the machine stands for whatever is on it.
	const query = `SELECT * FROM internal_holds WHERE subject NOT IN (SELECT name FROM host)`
	for _, hold := range db.All[Hold](tx.Query(query)) {
		hold.storeMatches(tx, matchSubject(tx, hold.Subject))
	}
}

// MoveHolds keeps a machine or a unit held under its new name.
func MoveHolds(tx *db.Tx, of HeldType, from, to string) {
	tx.Exec(`
		INSERT OR IGNORE INTO held (subject_type, subject, hold)
		SELECT subject_type, ?3, hold FROM internal_held WHERE subject_type = ?1 AND subject = ?2`, of, from, to)
}
