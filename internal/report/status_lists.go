package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/resource"
)

// AddLists adds the lists that only the JSON has. The problems decide what is in each, and the queries here only
// describe those subjects.
func (s *Status) AddLists(tx *db.Tx, problems []Problem, limit int) {
	problems = NotHeld(problems)
	apps := readTroubledApps(tx, problems)
	s.Unreachable = listUnreachable(tx, problems, limit)
	s.Attention = listAttention(tx, problems, limit)
	s.Behind = listBehind(problems, limit)
	s.Unhealthy = listUnhealthy(problems, apps, limit)
	s.FailedSyncs = listFailedSyncs(problems, apps, limit)
}

func listUnreachable(tx *db.Tx, problems []Problem, limit int) List {
	var items []Item
	for _, p := range ofKind(problems, problemkind.Unreachable) {
		if p.SubjectType == OfMachine {
			lastContact := db.One[*string](tx.Query(`SELECT last_contact FROM machines WHERE name = ?`, p.Subject))
			items = append(items, newItem(p.Subject, "unreachable", orNil(p.BareDetail()), lastContact))
		}
	}
	return firstItems(items, limit)
}

// listAttention has the failed units first, and then the drifted. It leaves out those that have only yet to be
// checked, and those that are unknown only because their machine is unreachable.
func listAttention(tx *db.Tx, problems []Problem, limit int) List {
	listed, unseen, isDown := map[string]*Problem{}, map[string]*Problem{}, map[string]bool{}
	for i := range problems {
		switch p := &problems[i]; {
		case p.SubjectType == OfMachine && p.Kind == problemkind.Unreachable:
			isDown[p.Subject] = true
		case p.SubjectType == OfUnit && p.Unseen:
			unseen[p.Subject] = p
		case p.SubjectType == OfUnit:
			listed[p.Subject] = p
		}
	}
	const unknownSQL = `
		SELECT id, machine FROM verdict INDEXED BY unseen_units CROSS JOIN instance ON key = instance
		WHERE (verdict = 'unknown' OR void = 'address') AND void IS NULL`
	for unit := range db.Rows[struct{ ID, Machine string }](tx.Query(unknownSQL)) {
		_, isWrong := listed[unit.ID]
		if p, isUnseen := unseen[unit.ID]; isUnseen && (isWrong || !isDown[unit.Machine]) {
			listed[unit.ID] = p
		}
	}
	const worstFirst = unitListSQL + `
		WHERE i.id IN (SELECT value FROM json_each(?))
		ORDER BY s.condition <> 'failed', s.condition <> 'drifted', v.verdict, i.id LIMIT ?`
	ids := db.JSON(slices.Sorted(maps.Keys(listed))) // SQLite indexes them much faster in order
	items := []Item{}
	for unit := range db.Rows[ListedUnit](tx.Query(worstFirst, ids, limit)) {
		id, state := unit.ID.String(), string(unit.Condition)
		if unit.Verdict == resource.Unknown {
			state += ", unknown"
		}
		items = append(items, newItem(id, state, listed[id].Detail, listed[id].Since))
	}
	return List{Total: len(listed), Items: items}
}

// listBehind has those that have waited longest first.
func listBehind(problems []Problem, limit int) List {
	var items []Item
	for _, p := range ofKind(problems, problemkind.Behind) {
		items = append(items, newItem(p.Subject, "behind", p.Detail, p.Since))
	}
	slices.SortStableFunc(items, oldestFirst)
	return firstItems(items, limit)
}

// A troubledApp is CD's own words on an application that has a problem.
type troubledApp struct {
	Subject, Health, SyncPhase string
	Message, SyncMessage       *string
}

func readTroubledApps(tx *db.Tx, problems []Problem) map[string]troubledApp {
	var subjects []string
	for _, p := range problems {
		if p.SubjectType == OfApplication {
			subjects = append(subjects, p.Subject)
		}
	}
	const query = `
		SELECT w.subject, a.health, a.message, s.phase AS sync_phase, s.message AS sync_message
		FROM internal_watched_applications w
		CROSS JOIN application a ON a.key = w.key
		LEFT JOIN sync s ON s.application = a.key AND s.started_at = a.last_sync AND s.ordinal = a.last_sync_ordinal
		WHERE w.subject IN (SELECT value FROM json_each(?))`
	apps := map[string]troubledApp{}
	for app := range db.Rows[troubledApp](tx.Query(query, db.JSON(subjects))) {
		apps[app.Subject] = app
	}
	return apps
}

// listUnhealthy has the Degraded ones first.
func listUnhealthy(problems []Problem, apps map[string]troubledApp, limit int) List {
	var degraded, others []Item
	for _, p := range ofKind(problems, problemkind.Unhealthy) {
		app := apps[p.Subject]
		item := newItem(p.Subject, cmp.Or(app.Health, "no health"), app.Message, p.Since)
		if app.Health == "Degraded" {
			degraded = append(degraded, item)
		} else {
			others = append(others, item)
		}
	}
	return firstItems(append(degraded, others...), limit)
}

// listFailedSyncs has the latest first.
func listFailedSyncs(problems []Problem, apps map[string]troubledApp, limit int) List {
	var items []Item
	for _, p := range ofKind(problems, problemkind.FailedSync) {
		app := apps[p.Subject]
		items = append(items, newItem(p.Subject, "sync "+app.SyncPhase, app.SyncMessage, p.Since))
	}
	slices.SortStableFunc(items, func(a, b Item) int { return oldestFirst(b, a) })
	return firstItems(items, limit)
}

// ofKind returns the problems of one kind, in order of subject.
func ofKind(problems []Problem, kind problemkind.Kind) []Problem {
	var found []Problem
	for _, p := range problems {
		if p.Kind == kind {
			found = append(found, p)
		}
	}
	SortProblems(found)
	return found
}

func newItem(subject, state string, detail, since *string) Item {
	return Item{Subject: subject, State: state, Detail: detail, Since: since}
}

func oldestFirst(a, b Item) int {
	return cmp.Compare(*cmp.Or(a.Since, new("")), *cmp.Or(b.Since, new("")))
}

func firstItems(items []Item, limit int) List {
	return List{Total: len(items), Items: append([]Item{}, items[:min(len(items), limit)]...)}
}
