package notify

import (
	"cmp"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
)

// A spanKey is what stays the same for as long as one row of problem_history lasts.
type spanKey struct {
	Kind        problemkind.Kind
	SubjectType report.SubjectType
	Subject     string
	health      string
}

func spanKeyOf(p report.Problem) spanKey {
	key := spanKey{Kind: p.Kind, SubjectType: p.SubjectType, Subject: p.Subject}
	if p.Kind == problemkind.Unhealthy {
		key.health = stateInDetail(p.BareDetail())
	}
	return key
}

type openSpan struct {
	report.Problem
	Key int64
}

// recordHistory ends the spans of the problems that are over, and begins those of the new ones.
func recordHistory(tx *db.Tx, problems []*problem) {
	current := make(map[spanKey]*problem, len(problems))
	for _, p := range problems {
		current[spanKeyOf(p.Problem)] = p
	}
	const openSQL = `
		SELECT rowid AS key, kind, subject_type, subject, iif(kind = 'unhealthy', detail, NULL) AS detail, held_until
		FROM problem_span WHERE ended_at IS NULL`
	var over []int64
	heldUntil := map[int64]string{}
	for span := range db.Rows[openSpan](tx.Query(openSQL)) {
		key := spanKeyOf(span.Problem)
		p, lasts := current[key]
		delete(current, key)
		if !lasts {
			over = append(over, span.Key)
		} else if p.HeldUntil != nil && (span.HeldUntil == nil || *span.HeldUntil != *p.HeldUntil) {
			heldUntil[span.Key] = *p.HeldUntil
		}
	}
	for key, until := range heldUntil {
		tx.Exec(`UPDATE problem_span SET held_until = ? WHERE rowid = ?`, until, key)
	}
	if len(over) > 0 {
		const endSQL = `
			UPDATE problem_span SET ended_at = max(began_at, ?) WHERE rowid IN (SELECT value FROM json_each(?))`
		tx.Exec(endSQL, tx.Now, db.JSON(over))
	}
	for _, p := range problems {
		// The run that ends a quiet spell is the only one to see it.
		if current[spanKeyOf(p.Problem)] == p && (!p.isTransient && !p.awaitsRun || p.Kind == problemkind.Quiet) {
			beginSpan(tx, p.Problem)
		}
	}
}

func beginSpan(tx *db.Tx, p report.Problem) {
	since := min(*cmp.Or(p.Since, &tx.Now), tx.Now)
	beganAt := since
	if p.Kind.HasGrace() {
		beganAt = tx.Now
	}
	tx.Exec(`
		INSERT INTO problem_span (kind, subject, machine, cluster, since, detail, caused_by, unseen, subject_type,
		                          held_until, began_at)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, max(?11, coalesce(max(ended_at), ''))
		FROM problem_span WHERE subject = ?2 AND kind = ?1`,
		p.Kind, p.Subject, p.Machine, p.Cluster, since, p.Detail, p.CausedBy, p.Unseen, p.SubjectType,
		p.HeldUntil, beganAt)
}
