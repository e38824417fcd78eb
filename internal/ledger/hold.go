package ledger

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/refusal"
)

// A Hold keeps its subject out of applies and alerts for a while.
type Hold struct {
	Key     int64  `json:"-"`
	Subject string `json:"subject"` // as it was typed
	Reason  string `json:"reason"`
	Actor   string `json:"actor"`
	Since   string `json:"since"`
	Until   string `json:"until"`
}

// InWords says how long it lasts, who set it and why.
func (h Hold) InWords() string { return "held until " + h.Until + " by " + h.Actor + ": " + h.Reason }

// ReadHolds reads those that are in force, the first to end first.
func ReadHolds(tx *db.Tx) []Hold {
	return db.All[Hold](tx.Query(`SELECT * FROM internal_holds ORDER BY until, subject`))
}

// SetHold replaces any hold on the same subject, and returns what the new one holds.
func SetHold(tx *db.Tx, subject, reason string, length time.Duration) (Hold, []HeldSubject, error) {
	EndExpiredHolds(tx)
	matches := matchSubject(tx, subject)
	if len(matches) == 0 {
		return Hold{}, nil, noSuchSubject(tx, subject)
	}
	until := time.Unix(Seconds(tx.Now), 0).Add(length).UTC().Format(time.RFC3339)
	hold := Hold{Subject: subject, Reason: reason, Actor: tx.Actor, Since: tx.Now, Until: until}
	tx.Exec(`UPDATE hold SET ended_at = ? WHERE subject = ? AND ended_at IS NULL`, tx.Now, subject)
	hold.Key = db.One[int64](tx.Query(
		`INSERT INTO hold (subject, reason, actor, since, until) VALUES (?, ?, ?, ?, ?) RETURNING key`,
		subject, reason, hold.Actor, hold.Since, until))
	hold.storeMatches(tx, matches)
	LogAction(tx, hold.change(tx, "", "held", "until "+until+": "+reason))
	return hold, matches, nil
}

// LiftHolds ends the holds that were set on these subjects, or on any that a glob matches.
func LiftHolds(tx *db.Tx, subjects []string) (lifted []Hold, err error) {
	EndExpiredHolds(tx)
	const query = `
		SELECT * FROM internal_holds
		WHERE subject = ?1 OR subject GLOB ?1 AND NOT EXISTS (SELECT 1 FROM internal_holds WHERE subject = ?1)`
	for _, subject := range subjects {
		holds := db.All[Hold](tx.Query(query, subject))
		if len(holds) == 0 {
			err = errors.Join(err, noSuchHold(tx, subject))
		}
		lifted = append(lifted, holds...)
	}
	for _, hold := range lifted {
		if tx.Exec(`UPDATE hold SET ended_at = ? WHERE key = ? AND ended_at IS NULL`, tx.Now, hold.Key) > 0 {
			LogAction(tx, hold.change(tx, "held", "lifted", hold.Reason))
		}
	}
	return lifted, err
}

func noSuchHold(tx *db.Tx, subject string) error {
	const maxNamed = 10
	var subjects []string
	for _, hold := range ReadHolds(tx) {
		subjects = append(subjects, hold.Subject)
	}
	if len(subjects) == 0 {
		return refusal.Invalid.Errorf("there is no hold on %q, nor any other", subject)
	}
	slices.Sort(subjects)
	return refusal.Invalid.Errorf("there is no hold on %q; a hold is lifted by the subject that it was set on, "+
		"such as %s", subject, strings.Join(subjects[:min(len(subjects), maxNamed)], ", "))
}

// EndExpiredHolds logs the end of each hold whose time is up. The views take it for ended even before that.
func EndExpiredHolds(tx *db.Tx) {
	const expired = `SELECT key, subject, reason, until FROM hold WHERE ended_at IS NULL AND until <= ?`
	for _, hold := range db.All[Hold](tx.Query(expired, tx.Now)) {
		tx.Exec(`UPDATE hold SET ended_at = until WHERE key = ?`, hold.Key)
		change := hold.change(tx, "held", "expired", hold.Reason)
		change.NotBefore = hold.Until
		change.NotAfter = hold.Until
		Log(tx, change)
	}
}

func (h Hold) change(tx *db.Tx, from, to, detail string) Change {
	const placeSQL = `
		SELECT (SELECT name FROM host WHERE name = ?1) AS machine,
		       (SELECT name FROM cluster WHERE name = ?1 OR instr(?1, name || '/') = 1) AS cluster`
	change := db.One[Change](tx.Query(placeSQL, h.Subject))
	change.Kind = "hold"
	change.Subject = h.Subject
	change.Old = from
	change.New = to
	change.Detail = detail
	return change
}

// Held has the hold on each subject that has one: of several, the last to end.
type Held map[HeldSubject]*Hold

// ReadHeld reads what is held now.
func ReadHeld(tx *db.Tx) Held {
	holds := map[int64]*Hold{}
	for _, hold := range ReadHolds(tx) {
		holds[hold.Key] = &hold
	}
	if len(holds) == 0 {
		return nil
	}
	type row struct {
		HeldSubject
		Hold int64
	}
	held := Held{}
	const query = `SELECT subject_type AS type, subject AS name, hold FROM internal_held ORDER BY until`
	for r := range db.Rows[row](tx.Query(query)) {
		held[r.HeldSubject] = holds[r.Hold]
	}
	return held
}

// Machine is nil for one that isn't held.
func (h Held) Machine(name string) *Hold { return h[HeldSubject{HeldMachine, name}] }

// Cluster is nil for one that isn't held.
func (h Held) Cluster(name string) *Hold { return h[HeldSubject{HeldCluster, name}] }

// Unit is nil unless the unit or its machine is held.
func (h Held) Unit(id UnitID) *Hold {
	return lastToEnd(h[HeldSubject{HeldUnit, id.String()}], h.Machine(id.Machine()))
}

// Application is nil unless the app, as cluster/namespace/name, or its cluster is held.
func (h Held) Application(subject, cluster string) *Hold {
	return lastToEnd(h[HeldSubject{HeldApplication, subject}], h.Cluster(cluster))
}

// Of is for a subject of any type, with the machine or the cluster that it is in.
func (h Held) Of(subject, machine, cluster string) *Hold {
	own := h[HeldSubject{HeldUnit, subject}]
	if machine != "" {
		return lastToEnd(own, h.Machine(machine))
	}
	return lastToEnd(own, h.Application(subject, cluster))
}

func lastToEnd(a, b *Hold) *Hold {
	if a == nil || b != nil && b.Until > a.Until {
		return b
	}
	return a
}

// HoldOn reads the hold on one unit, and is nil if there is none.
func HoldOn(tx *db.Tx, unit int64) *Hold {
	const query = `
		SELECT * FROM internal_holds WHERE key IN (SELECT hold FROM internal_held_units WHERE key = ?)
		ORDER BY until DESC`
	if hold, isHeld := db.First[Hold](tx.Query(query, unit)); isHeld {
		return &hold
	}
	return nil
}
