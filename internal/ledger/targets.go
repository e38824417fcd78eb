package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
)

// Resolve returns the keys of the instances that targets name. A target is an id, a path without
// its machine, a for_each's name, or a glob over ids. One that matches nothing is an error.
func Resolve(tx *db.Tx, targets []string) ([]int64, error) {
	const maxErrors = 10
	var keys []int64
	var unmatched []error
	for _, written := range targets {
		target := trimTarget(written)
		matches := matchTarget(tx, target)
		if len(matches) == 0 && len(unmatched) < maxErrors {
			hint := suggest.Hint(target, namesLike(tx, target))
			unmatched = append(unmatched, fmt.Errorf("no unit or composite matches %q%s", written, hint))
		}
		keys = append(keys, matches...)
	}
	slices.Sort(keys)
	return slices.Compact(keys), refusal.Invalid.Wrap(errors.Join(unmatched...))
}

func matchTarget(tx *db.Tx, target string) []int64 {
	// The instances that a target names as it stands. A junction, whose key is negative, has no name.
	const namedSQL = `
		SELECT key FROM instance WHERE id = ?1 AND +key > 0
		UNION -- a path on any machine: 'A' follows '@'
		SELECT key FROM instance WHERE id > ?1 || '@' AND id < ?1 || 'A' AND +key > 0
		UNION -- a for_each
		SELECT key FROM instance WHERE family = ?1`
	matches := db.All[int64](tx.Query(namedSQL, target))
	if len(matches) == 0 && isGlob(target) {
		return db.All[int64](tx.Query(`SELECT key FROM instance WHERE id GLOB ? AND +key > 0`, target))
	}
	return matches
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

func trimTarget(target string) string { return strings.Trim(target, "/") }

func namesExactly(targets []string, id UnitID) bool {
	return slices.ContainsFunc(targets, func(target string) bool { return UnitID(trimTarget(target)) == id })
}

// namesLike lists ids for a target with a machine, and otherwise paths.
func namesLike(tx *db.Tx, target string) []string {
	if strings.Contains(target, "@") {
		return db.All[string](tx.Query(`SELECT id FROM instance WHERE key > 0`))
	}
	const paths = `
		SELECT DISTINCT iif(machine IS NULL, id, substr(id, 1, instr(id, '@') - 1)) FROM instance WHERE key > 0`
	return db.All[string](tx.Query(paths))
}

// Beneath returns the keys, and those of all that is beneath them, in order.
func Beneath(tx *db.Tx, keys []int64) []int64 {
	// The instances with some keys, and all beneath them. That is one range of ids: '0' follows '/'.
	const beneathSQL = `
		SELECT value FROM json_each(?1)
		UNION
		SELECT below.key
		FROM json_each(?1)
		CROSS JOIN instance above ON above.key = value AND NOT above.is_unit
		CROSS JOIN instance below ON below.id > above.id || '/' AND below.id < above.id || '0'`
	found := db.All[int64](tx.Query(beneathSQL, db.JSON(keys)))
	slices.Sort(found)
	return found
}

// CheckTags refuses a tag that nothing has, since a typo would select nothing in silence.
func CheckTags(tx *db.Tx, tags []string) error {
	for _, tag := range tags {
		if !tx.Query(`SELECT 1 FROM instance, json_each(tags) WHERE tags <> '[]' AND value = ?`, tag).Exists() {
			known := db.All[string](tx.Query(`SELECT DISTINCT value FROM instance, json_each(tags)`))
			return refusal.Invalid.Errorf("nothing has the tag %q%s", tag, suggest.Hint(tag, known))
		}
	}
	return nil
}

// Checkable reads the live host units with a check that have one of the keys, are on one of the machines and have one
// of the tags. Nil keys admit any unit, and so does an empty list of machines or tags.
func Checkable(tx *db.Tx, keys []int64, machines, tags []string) []*Unit {
	const query = `
		SELECT i.key
		FROM (SELECT value AS key FROM json_each(:keys) UNION ALL SELECT key FROM instance WHERE :all) chosen
		CROSS JOIN instance i ON i.key = chosen.key
		CROSS JOIN state s ON s.instance = i.key
		WHERE i.checkable AND NOT s.ghost
		  AND (:machines = '[]' OR i.machine IN (SELECT value FROM json_each(:machines)))
		  AND (:tags = '[]' OR EXISTS (
		    SELECT 1 FROM json_each(i.tags) own WHERE own.value IN (SELECT value FROM json_each(:tags))))`
	return UnitsByKey(tx, db.All[int64](tx.Query(query,
		sql.Named("all", keys == nil),
		sql.Named("keys", db.JSON(keys)),
		sql.Named("machines", db.JSON(machines)),
		sql.Named("tags", db.JSON(tags)))))
}
