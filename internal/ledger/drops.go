package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
)

// A Drop is what a unit's edit no longer claims, and its step is to remove. It is cleaned up as a ghost is.
type Drop struct {
	Removals []SpecRemoval
	Unsure   []string // the keys of parts that stay, since they may not be ours

	// NeedsApply says that the unit's own apply has to take the old thing's place, even if its check passes.
	NeedsApply bool

	replaced  []string // in words: what that takes away
	transfers []transfer
}

// A SpecRemoval removes some parts of an earlier spec.
type SpecRemoval struct {
	Spec resource.Spec
	resource.Removal
}

// NeedsStep reports whether a passing check is not enough to adopt the edit.
func (d Drop) NeedsStep() bool { return d.NeedsApply || len(d.Removals)+len(d.Unsure) > 0 }

// Things are all that is to go.
func (d Drop) Things() (things []resource.Thing) {
	for _, r := range d.Removals {
		things = append(things, r.Things...)
	}
	return things
}

// InWords names the parts that are to go.
func (d Drop) InWords() []string {
	names := slices.Clone(d.replaced)
	for _, r := range d.Removals {
		for _, thing := range r.Things {
			names = append(names, r.Spec.InWords(thing.Part))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// UnsureDetail says what stays, and is empty if that is nothing.
func (d Drop) UnsureDetail() string { return unsureDetail(d.Unsure) }

// Drops says, by key, what each live unit's edit drops. Those that drop nothing are left out.
func Drops(tx *db.Tx, units []*Unit) map[int64]Drop {
	drops := map[int64]Drop{}
	candidates := map[*Unit][]droppedSpec{}
	for _, u := range units {
		if d := u.replacement(tx); d.NeedsApply {
			drops[u.Key] = d
		}
		if specs := u.droppedSpecs(tx); len(specs) > 0 {
			candidates[u] = specs
		}
	}
	if len(candidates) == 0 {
		return drops
	}
	byAddress := readHolders(tx, slices.Collect(maps.Keys(candidates)), nil)
	for u, specs := range candidates {
		d := drops[u.Key]
		for _, dropped := range specs {
			d.add(u, dropped, byAddress[u.Host.Endpoint.Address()])
		}
		drops[u.Key] = d
	}
	return drops
}

// replacement is for a cron entry with a new name or user. Its check passes on the line beneath the old label, which
// only the recorded spec can find, so the edit must not be adopted without a step.
func (u *Unit) replacement(tx *db.Tx) (d Drop) {
	if u.Host == nil || !u.Spec.ReplacesOwn() {
		return d
	}
	recorded := u.RecordedSpec(tx)
	if recorded.Type != u.Spec.Type || len(recorded.Parts()) == 0 {
		return d
	}
	part := recorded.Parts()[0]
	if slices.Contains(u.Spec.Claims(), part.Claim) {
		return d
	}
	d.NeedsApply = true
	old := normalize(part.Claim, recorded, u.Host.Endpoint)
	now := normalize(u.Spec.Claims()[0], u.Spec, u.Host.Endpoint)
	oldLine, _ := cronLineOf(recorded)
	line, _ := cronLineOf(u.Spec)
	if old.User != now.User || old.Name != now.Name && oldLine.Name != line.Name {
		d.replaced = []string{recorded.InWords(part)}
	}
	if old.User == now.User {
		d.passOn(u, readClaims(tx, u.Key).of(part))
	}
	return d
}

// passOn keeps ours what the unit goes on with under another key.
func (d *Drop) passOn(u *Unit, claims storedClaims) {
	for _, part := range u.Spec.Parts() {
		for _, claim := range claims {
			if claim.Ownership == made || claim.Ownership == unsure {
				d.transfers = append(d.transfers, transfer{heir{unit: u.Key, part: part.Key()}, claim})
			}
		}
	}
}

// A droppedSpec is an earlier spec of a unit, with the claims on those of its parts that the unit no longer has.
type droppedSpec struct {
	spec   resource.Spec
	claims storedClaims
}

func (u *Unit) droppedSpecs(tx *db.Tx) (all []droppedSpec) {
	// To make a resource an assertion is to let go of what it made.
	if u.Host == nil || !u.Record.Exists() || u.Spec.Assert || u.Spec.Unsupported != "" {
		return nil
	}
	stored := readClaims(tx, u.Key)
	hashes := []string{u.Record.Spec}
	for _, claim := range stored {
		hashes = append(hashes, cmp.Or(claim.Spec, u.Record.Spec))
	}
	slices.Sort(hashes)
	known := map[string]bool{}
	for _, hash := range slices.Compact(hashes) {
		dropped := droppedSpec{spec: u.Spec}
		if hash != u.Wanted.Spec {
			dropped.spec = Spec(tx, hash)
		}
		for _, part := range dropped.spec.Parts() {
			known[part.Key()] = true
		}
		for _, part := range resource.DroppedParts(dropped.spec, u.Spec) {
			dropped.claims = append(dropped.claims, u.claimsFrom(hash, part, stored)...)
		}
		if len(dropped.claims) > 0 {
			all = append(all, dropped)
		}
	}
	// Another store may have made something by a spec that this one has never seen.
	isKnown := func(claim storedClaim) bool { return known[claim.Part] || u.hasPart(claim.Part) }
	if unknown := slices.DeleteFunc(stored, isKnown); len(unknown) > 0 && u.Record.Spec != realHash(u.Record.Spec) {
		all = append(all, droppedSpec{claims: unknown})
	}
	return all
}

func (u *Unit) hasPart(key string) bool { return u.Spec.HasPart(key) || key == resource.RunPart }

// claimsFrom returns the claims on a part that come from one spec. Those that may be ours are all that matter.
func (u *Unit) claimsFrom(hash string, part resource.Part, stored storedClaims) storedClaims {
	claims := stored.of(part)
	if len(claims) == 0 && hash == u.Record.Spec && !part.IsOptional {
		claims = storedClaims{{Part: part.Key(), Ownership: u.Record.ownershipWithoutEvidence()}}
	}
	return slices.DeleteFunc(claims, func(claim storedClaim) bool {
		return cmp.Or(claim.Spec, u.Record.Spec) != hash || claim.Ownership == found || claim.Ownership == absent
	})
}

func (d *Drop) add(u *Unit, dropped droppedSpec, others *claimants) {
	if dropped.spec.Fields == nil {
		d.Unsure = append(d.Unsure, dropped.claims.madeParts()...)
		return
	}
	if u.Condition != Ghost && u.Spec.TakesOver(dropped.spec) {
		d.passOn(u, dropped.claims)
		return
	}
	ghost := *u
	ghost.Condition = Ghost
	r := Removal{Removal: resource.Removal{Wanted: u.Spec}}
	r.Kept, r.Aliases = others.claimsOf(&ghost, dropped.spec)
	for _, part := range dropped.spec.Parts() {
		if slices.Contains(r.Kept, part.Claim) {
			r.addTransfers(u, dropped.spec, others, part, dropped.claims)
			continue
		}
		r.weighUnclaimed(&ghost, others, part, dropped.claims.of(part), Scope{OnlyOurs: true})
	}
	if len(r.Things) > 0 {
		d.Removals = append(d.Removals, SpecRemoval{dropped.spec, r.Removal})
	}
	d.Unsure = append(d.Unsure, r.unsureKeys()...)
	d.transfers = append(d.transfers, r.transfers...)
}

// strandedDrop is for a unit that is destroyed after a failed edit, whose step may have made things too.
func (u *Unit) strandedDrop(tx *db.Tx, others *claimants) (d Drop) {
	asRecorded := *u
	asRecorded.Spec = u.RecordedSpec(tx)
	asRecorded.Wanted.Spec = u.Record.Spec
	for _, dropped := range asRecorded.droppedSpecs(tx) {
		d.add(&asRecorded, dropped, others)
	}
	return d
}

// Transfer gives what we made to the units that claim it now.
func (d Drop) Transfer(tx *db.Tx) { Removal{transfers: d.transfers}.Transfer(tx) }

// Heirs returns the ids of those units, as far as they are on the unit's own machine.
func (d Drop) Heirs(tx *db.Tx, of *Unit) []UnitID {
	return Removal{transfers: d.transfers}.Heirs(tx, of)
}

// markRemoved keeps a step that fails later on from removing those things again.
func markRemoved(tx *db.Tx, unit int64, things []resource.Thing) {
	for _, thing := range things {
		tx.Exec(`UPDATE claim SET standing = 'absent', stamp = NULL WHERE instance = ? AND part = ? AND place = ?`,
			unit, thing.Key(), thing.Place)
	}
}

// UnknownParts returns the keys of what another store made for a unit, by a spec that this store has never seen.
func (u *Unit) UnknownParts(tx *db.Tx) (keys []string) {
	for _, dropped := range u.droppedSpecs(tx) {
		if dropped.spec.Fields == nil {
			keys = append(keys, dropped.claims.madeParts()...)
		}
	}
	return keys
}

// LearnSpec stores the spec that some of a unit's parts were made by.
func (u *Unit) LearnSpec(tx *db.Tx, hash string, spec resource.Spec, parts []string) {
	StoreSpec(tx, hash, spec)
	tx.Exec(`UPDATE claim SET spec = ? WHERE instance = ? AND part IN (SELECT value FROM json_each(?))`,
		hash, u.Key, db.JSON(parts))
	journalled{Key: u.Key, Record: u.Record}.resolveStandIn(tx)
}

func (all storedClaims) madeParts() (keys []string) {
	for _, claim := range all {
		if claim.Ownership == made {
			keys = append(keys, claim.Part)
		}
	}
	return keys
}
