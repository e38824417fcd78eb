package ledger

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

// A Removal is what destroying one unit takes away, and what it leaves.
type Removal struct {
	resource.Removal

	Unsure  []resource.Part // left, since there is no telling whether we made them
	Nothing bool            // all of it stays, so the unit is only forgotten
	Drop    Drop            // what a step of a later spec than the record's made, and then failed

	id        UnitID
	claimed   bool // others claim all of it
	transfers []transfer
}

// A transfer passes ownership on to the unit that goes on claiming the thing. So a rename doesn't make what we made
// someone else's.
type transfer struct {
	heir
	storedClaim
}

// A Scope says how much a destroy may take.
type Scope struct {
	Leaving  []int64 // the keys of all that its phase destroys or forgets
	Rebuilds bool    // it is a recreate
	OnlyOurs bool    // it is clean-up, which no one asked for by name
}

// Removals says, by key, what destroying each unit takes away. It is the one rule for that: the plan and the apply
// both ask here. No destroy takes what a unit that stays claims, and clean-up takes only what we made.
func Removals(tx *db.Tx, units []*Unit, scope Scope) map[int64]Removal {
	if len(units) == 0 {
		return nil
	}
	byAddress := readHolders(tx, units, scope.Leaving)
	removals := map[int64]Removal{}
	for _, u := range units {
		if u.Host != nil {
			removals[u.Key] = u.removal(tx, byAddress[u.Host.Endpoint.Address()], scope)
		}
	}
	return removals
}

func (u *Unit) removal(tx *db.Tx, others *claimants, scope Scope) Removal {
	recorded := u.RecordedSpec(tx)
	r := Removal{id: u.ID}
	if u.Spec.Assert { // even if its record is still from when we managed it
		r.Nothing = true
		return r
	}
	r.Command = u.DestroyCommand
	r.Wanted = u.Spec
	r.Kept, r.Aliases = others.claimsOf(u, recorded)
	r.claimed = len(r.Kept) > 0 && len(r.Kept) == len(recorded.Claims())
	stored := readClaims(tx, u.Key)
	for _, part := range recorded.Parts() {
		if slices.Contains(r.Kept, part.Claim) {
			r.addTransfers(u, recorded, others, part, stored)
			continue
		}
		r.addCronLineTransfers(u, recorded, others, stored.of(part))
		if part.IsOptional && len(stored.of(part)) == 0 {
			continue
		}
		r.weighUnclaimed(u, others, part, stored.of(part).orAsRecorded(u.Record), scope)
	}
	r.Drop = u.strandedDrop(tx, others)
	if recorded.UndoneByUser() && u.DestroyCommand == "" {
		r.Unsure = nil // it could not be undone either way
	}
	// A destroy that was asked for goes on to be refused where the spec is unsupported.
	r.Nothing = len(r.Things)+len(r.Drop.Removals) == 0 && (scope.OnlyOurs || r.claimed || recorded.Unsupported == "")
	return r
}

func (all storedClaims) orAsRecorded(record Record) storedClaims {
	if len(all) == 0 {
		return storedClaims{{Ownership: record.ownershipWithoutEvidence()}}
	}
	return all
}

func (r *Removal) addTransfers(
	u *Unit, recorded resource.Spec, others *claimants, part resource.Part, stored storedClaims,
) {
	heir, exists := others.heirOf(u, recorded, part)
	for _, h := range stored.of(part) {
		if exists && h.Ownership == made {
			r.transfers = append(r.transfers, transfer{heir, h})
		}
	}
}

// addCronLineTransfers passes on no stamp: the line loses our label, so its heir must find it as one that was adopted.
func (r *Removal) addCronLineTransfers(u *Unit, recorded resource.Spec, others *claimants, known storedClaims) {
	line, has := cronLineOf(recorded)
	if !has || !slices.Contains(r.Kept, line) {
		return
	}
	heir, exists := others.heirOf(u, recorded, resource.Part{Claim: line})
	for _, h := range known {
		if exists && h.Ownership == made {
			h.Stamp = ""
			r.transfers = append(r.transfers, transfer{heir, h})
		}
	}
}

// Transfer stores the transfers, once the unit's own record has gone. The bytes that an heir wrote stay its own.
func (r Removal) Transfer(tx *db.Tx) {
	for _, b := range r.transfers {
		tx.Exec(`
			INSERT INTO claim (instance, part, place, standing, stamp)
			SELECT key, ?, ?, ?, ? FROM instance WHERE key = ?
			ON CONFLICT DO UPDATE SET standing = excluded.standing, stamp = coalesce(stamp, excluded.stamp)`,
			b.part, b.Place, b.Ownership, db.Null(b.Stamp), b.unit)
	}
}

func (r *Removal) weigh(u *Unit, part resource.Part, h storedClaim, scope Scope) {
	if scope.Rebuilds && (h.Ownership == found || h.Ownership == unsure) { // building it again doesn't make it ours
		r.transfers = append(r.transfers, transfer{heir{unit: u.Key, part: part.Key()}, h})
	}
	switch {
	case h.Ownership == made || !scope.OnlyOurs:
		r.Things = append(r.Things, resource.Thing{Part: part, Place: h.Place, Stamp: h.Stamp})
	case h.Ownership == unsure || h.Ownership == begun:
		r.Unsure = append(r.Unsure, part)
	}
}

// UnsureDetail says what stays because it may not be ours, and is empty if that is nothing.
func (r Removal) UnsureDetail() string {
	if len(r.Unsure) > 0 && r.Unsure[0].NamesTask() {
		return "there is no telling whether state did its work, so its destroy isn't run"
	}
	return unsureDetail(r.unsureKeys())
}

func (r Removal) unsureKeys() (keys []string) {
	for _, part := range r.Unsure {
		keys = append(keys, part.Key())
	}
	return slices.Compact(keys)
}

func unsureDetail(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return "there is no telling whether state made the " + strings.Join(keys, ", ") + ", which stays"
}

// DestroyCommand is what destroys the unit on purpose.
func (r Removal) DestroyCommand() string {
	return "state apply destroy " + transport.Quote(r.id.String())
}

// Detail says why something stays, where that isn't plain.
func (r Removal) Detail() string {
	switch {
	case r.claimed:
		return "another unit manages the " + r.Kept[0].String() + ", which stays"
	case len(r.Unsure) > 0:
		return r.UnsureDetail() + "; to remove that, declare it again, observe it, and run `" + r.DestroyCommand() + "`"
	}
	return ""
}

// Heirs returns the ids of the units on its own machine to which the removal of a unit passes something on.
func (r Removal) Heirs(tx *db.Tx, of *Unit) (ids []UnitID) {
	for _, b := range r.transfers {
		const query = `SELECT id FROM instance WHERE key = ? AND host = ?`
		ids = append(ids, db.All[UnitID](tx.Query(query, b.unit, of.Host.Key))...)
	}
	return ids
}

// weighUnclaimed passes over the places that another unit has.
func (r *Removal) weighUnclaimed(u *Unit, others *claimants, part resource.Part, claims storedClaims, scope Scope) {
	for _, claim := range claims {
		if !others.claimsPlace(u, part, claim.Place) {
			r.weigh(u, part, claim, scope)
		}
	}
}
