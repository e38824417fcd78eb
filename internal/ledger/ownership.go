package ledger

import (
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// An Ownership says whether a part of what a unit claims is ours. Only what a step saw just before our first change
// can make it so, and nothing that happens later does.
type Ownership string

// The kinds of ownership. The first three are final.
const (
	made   Ownership = "made"   // it wasn't there, and our step put it there
	found  Ownership = "found"  // it was there before us
	unsure Ownership = "unsure" // there is no telling
	absent Ownership = "absent" // it wasn't there, and our step didn't put it there either
	begun  Ownership = "begun"  // a step has begun, and hasn't reported what it saw
)

func (s Ownership) isFinal() bool { return s != absent && s != begun }

// A storedClaim is what we know of one part at one place.
type storedClaim struct {
	Part, Place string
	Ownership   Ownership
	Stamp       string
	Spec        string // the hash of the last spec that had the part; empty for that of the record
}

// storedClaims are those of one unit.
type storedClaims []storedClaim

func readClaims(tx *db.Tx, unit int64) storedClaims {
	const query = `SELECT part, place, standing AS ownership, stamp, spec FROM claim WHERE instance = ?`
	return db.All[storedClaim](tx.Query(query, unit))
}

func (all storedClaims) of(part resource.Part) storedClaims {
	key := part.Key()
	return slices.DeleteFunc(slices.Clone(all), func(h storedClaim) bool { return h.Part != key })
}

// at finds the stored claim of a place, or else the one whose place was never learnt.
func (all storedClaims) at(place string) (storedClaim, bool) {
	for _, wanted := range []string{place, ""} {
		if i := slices.IndexFunc(all, func(h storedClaim) bool { return h.Place == wanted }); i >= 0 {
			return all[i], true
		}
	}
	return storedClaim{}, false
}

func (h storedClaim) write(tx *db.Tx, unit int64) {
	tx.Exec(`INSERT OR REPLACE INTO claim (instance, part, place, standing, stamp, spec) VALUES (?, ?, ?, ?, ?, ?)`,
		unit, h.Part, h.Place, h.Ownership, db.Null(h.Stamp), db.Null(h.Spec))
}

func (h storedClaim) delete(tx *db.Tx, unit int64) {
	tx.Exec(`DELETE FROM claim WHERE instance = ? AND part = ? AND place = ?`, unit, h.Part, h.Place)
}

// Disown forgets whose anything of a unit is, as when it may be on another host now.
func Disown(tx *db.Tx, unit int64) { tx.Exec(`DELETE FROM claim WHERE instance = ?`, unit) }

// Stamps tell what a unit last wrote, wherever that was.
func Stamps(tx *db.Tx, unit int64) []string {
	return db.All[string](tx.Query(`SELECT stamp FROM claim WHERE instance = ? AND stamp IS NOT NULL`, unit))
}

// ownershipWithoutEvidence is that of a part which a record has, and which no step has reported.
func (r Record) ownershipWithoutEvidence() Ownership {
	if r.Origin == Observed {
		return found
	}
	return unsure
}

// openClaims stores, before we change anything, what a crash must leave behind: nothing newly ours.
// It returns the stored claims as the step's evidence should be weighed against them.
func (u *Unit) openClaims(tx *db.Tx, record Record) storedClaims {
	var recorded resource.Spec
	if record.Exists() {
		recorded = Spec(tx, record.Spec)
	}
	stored := readClaims(tx, u.Key)
	var opened storedClaims
	for _, part := range u.Spec.Parts() {
		known := stored.of(part)
		if len(known) == 0 {
			known = storedClaims{{Part: part.Key(), Ownership: absent}}
			if !part.IsOptional && slices.Contains(recorded.Parts(), part) {
				known[0].Ownership = record.ownershipWithoutEvidence()
			}
		}
		for _, h := range known {
			opened = append(opened, h.open(tx, u))
		}
	}
	return opened
}

func (h storedClaim) open(tx *db.Tx, u *Unit) storedClaim {
	if h.Ownership == begun && u.Spec.MayVanishMidway() { // so its being away now would prove nothing
		h.Ownership = unsure
	}
	h.Spec = u.Wanted.Spec
	stored := h
	if h.Ownership == absent {
		stored.Ownership = begun
	}
	stored.write(tx, u.Key)
	return h
}

// closeClaims stores what a step's surveys saw, however it ended.
func (u *Unit) closeClaims(tx *db.Tx, opened storedClaims, notes resource.Notes) {
	for _, part := range u.Spec.Parts() {
		before, sawBefore := notes.Before[part.Key()]
		after, sawAfter := notes.After[part.Key()]
		if !sawBefore {
			continue
		}
		place := before.Place
		if sawAfter && after.There {
			place = after.Place
		}
		h, known := opened.of(part).at(place)
		if known {
			h.delete(tx, u.Key)
		} else { // the part is somewhere else than before, as with another login
			h = storedClaim{Part: part.Key(), Ownership: absent}
		}
		h.Place = place
		h.Spec = u.Wanted.Spec
		h.Ownership = h.Ownership.after(before, after, sawAfter)
		if notes.Stamp != "" {
			h.Stamp = notes.Stamp
		}
		h.write(tx, u.Key)
	}
}

// after is the ownership that a step's two surveys leave.
func (s Ownership) after(before, after resource.PartObservation, sawAfter bool) Ownership {
	switch {
	case s.isFinal():
		return s
	case before.There && s == begun: // the step that was cut off may have made it, or anyone since
		return unsure
	case before.There:
		return found
	case !sawAfter:
		return begun
	case after.There:
		return made
	}
	return absent
}

// settleClaims is for when a unit's record takes its wanted spec, with all of that in place. What no step of ours
// made was made by someone else, and what the spec no longer has is forgotten.
func (u *Unit) settleClaims(tx *db.Tx) {
	var keys []string
	for _, part := range u.Spec.Parts() {
		keys = append(keys, part.Key())
	}
	// That something was there before us stays true, in case a later edit claims it again.
	tx.Exec(`
		DELETE FROM claim
		WHERE instance = ? AND standing <> 'found' AND part NOT IN (SELECT value FROM json_each(?))`,
		u.Key, db.JSON(keys))
	tx.Exec(`
		UPDATE claim SET standing = iif(standing = 'absent', 'found', 'unsure')
		WHERE instance = ? AND standing IN ('absent', 'begun')`, u.Key)
	tx.Exec(`UPDATE claim SET spec = NULL WHERE instance = ? AND spec IS NOT NULL`, u.Key)
}
