package ledger

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

// A lockLevel is how firmly live units hold a claim.
type lockLevel int

const (
	// againstGhosts keeps a ghost from removing it, but not a destroy of a live unit that was asked for.
	againstGhosts lockLevel = iota + 1
	againstAll
)

// claimants are what the live units at one address hold. That goes by address, whatever a machine is called now,
// so that cleaning up after a rename deletes nothing.
type claimants struct {
	locks  map[resource.Claim]lockLevel
	byBase map[string]map[string]lockLevel // paths as they were written, by their last name
	heirs  map[resource.Part]heir          // by the part, normalized
}

// An heir is a live unit with a part that another unit may have made.
type heir struct {
	unit  int64
	part  string // its key, as the heir writes it
	route string
}

type holder struct {
	Key      int64
	Deployed bool
	Hash     string
	Stored   storedSpec
}

func readHolders(tx *db.Tx, units []*Unit, leaving []int64) map[string]*claimants {
	// The live units on a host, which may hold what a destroy there would remove.
	const holdersSQL = `
		SELECT i.key, s.origin IS NOT NULL AS deployed, p.hash,
		       p.type AS "stored.type", p.body AS "stored.body", p.content AS "stored.content"
		FROM instance i
		CROSS JOIN state s ON s.instance = i.key AND NOT s.ghost
		CROSS JOIN spec p ON p.hash = s.wanted_spec
		WHERE i.host = ?`
	byAddress := map[string]*claimants{}
	for _, u := range units {
		if u.Host != nil && byAddress[u.Host.Endpoint.Address()] == nil {
			byAddress[u.Host.Endpoint.Address()] = &claimants{
				locks:  map[resource.Claim]lockLevel{},
				byBase: map[string]map[string]lockLevel{},
				heirs:  map[resource.Part]heir{},
			}
		}
	}
	leaves := map[int64]bool{}
	for _, key := range leaving {
		leaves[key] = true
	}
	specs := newSpecCache()
	for _, host := range AllHosts(tx) {
		held := byAddress[host.Endpoint.Address()]
		if held == nil {
			continue
		}
		for h := range db.Rows[holder](tx.Query(holdersSQL, host.Key)) {
			spec := specs.get(tx, h.Hash, h.Stored)
			held.add(spec, host.Endpoint, h.Deployed, leaves[h.Key])
			if !leaves[h.Key] {
				held.addHeir(h.Key, spec, host.Endpoint)
			}
		}
	}
	return byAddress
}

func (c *claimants) add(spec resource.Spec, endpoint transport.Endpoint, deployed, leaving bool) {
	own := againstAll
	if leaving {
		own = againstGhosts
	}
	footprint := spec.Footprint()
	for _, claim := range footprint.Claims {
		if claim.NamesTask() { // two live tasks may well have one check, so that can only mean a rename
			c.lock(claim, againstGhosts, spec, endpoint)
		} else {
			c.lock(claim, own, spec, endpoint)
		}
	}
	for _, claim := range footprint.Indivisible {
		if claim.Kind == resource.LineClaim { // the same line, under another pattern
			c.lock(claim, own, spec, endpoint)
		}
	}
	// What was never deployed, or has been destroyed, is not in its folder.
	above := own
	if !deployed {
		above = againstGhosts
	}
	for _, needed := range footprint.Paths {
		claim := resource.Claim{Kind: resource.PathClaim, Name: needed}
		c.lock(claim, own, spec, endpoint)
		for _, folder := range resource.FoldersAbove(normalize(claim, spec, endpoint).Name) {
			claim := resource.Claim{Kind: resource.FolderClaim, Name: folder}
			c.locks[claim] = max(c.locks[claim], above)
		}
	}
}

func (c *claimants) addHeir(unit int64, spec resource.Spec, endpoint transport.Endpoint) {
	for _, part := range spec.Parts() {
		normalized := resource.Part{Claim: normalize(part.Claim, spec, endpoint), Aspect: part.Aspect}
		c.heirs[normalized] = heir{unit: unit, part: part.Key(), route: endpoint.Route()}
		if line, has := cronLineOf(spec); has {
			c.heirs[resource.Part{Claim: normalize(line, spec, endpoint)}] = c.heirs[normalized]
		}
		if part.Kind == resource.LineClaim {
			c.heirs[wholeLineOf(spec)] = c.heirs[normalized]
		}
	}
}

// wholeLineOf is what a line keeps under another pattern. Its part goes by the pattern.
func wholeLineOf(spec resource.Spec) resource.Part {
	return resource.Part{Claim: spec.Footprint().Indivisible[0]}
}

// cronLineOf is what a cron entry keeps when it is renamed. Its part goes by its name.
func cronLineOf(spec resource.Spec) (resource.Claim, bool) {
	for _, claim := range spec.Claims() {
		if claim.Kind == resource.CronLineClaim {
			return claim, true
		}
	}
	return resource.Claim{}, false
}

// heirOf finds who goes on with a part that a unit leaves. Another route may lead to another host.
func (c *claimants) heirOf(u *Unit, recorded resource.Spec, part resource.Part) (heir, bool) {
	part.Claim = normalize(part.Claim, recorded, u.Host.Endpoint)
	h, exists := c.heirs[part]
	if !exists && part.Kind == resource.LineClaim {
		h, exists = c.heirs[wholeLineOf(recorded)]
	}
	return h, exists && h.route == u.Host.Endpoint.Route()
}

func (c *claimants) lock(claim resource.Claim, level lockLevel, spec resource.Spec, endpoint transport.Endpoint) {
	normalized := normalize(claim, spec, endpoint)
	c.locks[normalized] = max(c.locks[normalized], level)
	if claim.Kind != resource.PathClaim {
		return
	}
	base := path.Base(claim.Name)
	if c.byBase[base] == nil {
		c.byBase[base] = map[string]lockLevel{}
	}
	c.byBase[base][claim.Name] = max(c.byBase[base][claim.Name], level)
}

// levelAgainst is how firmly a claim must be held to keep a unit's destroy from it.
func levelAgainst(u *Unit) lockLevel {
	if u.Condition == Ghost {
		return againstGhosts
	}
	return againstAll
}

// claimsPlace reports whether others claim what a part turned out to be: its whole path, or a virtual name's provider.
func (c *claimants) claimsPlace(u *Unit, part resource.Part, place string) bool {
	namesThing := part.Kind == resource.PathClaim || part.Kind == resource.PackageClaim
	return namesThing && c.locks[resource.Claim{Kind: part.Kind, Name: place}] >= levelAgainst(u)
}

// claimsOf returns those of a recorded spec that others hold, and others' paths that end in the same name as its own.
func (c *claimants) claimsOf(u *Unit, recorded resource.Spec) (kept []resource.Claim, aliases []string) {
	needed := levelAgainst(u)
	isHeld := func(claim resource.Claim) bool {
		// Two tasks without a check may have one command, so that means a rename only if one came as the other went.
		if claim.Kind == resource.CommandClaim && !u.Renamed {
			return false
		}
		return c.locks[normalize(claim, recorded, u.Host.Endpoint)] >= needed
	}
	footprint := recorded.Footprint()
	indivisible := slices.ContainsFunc(footprint.Indivisible, isHeld)
	for _, claim := range footprint.Claims {
		if indivisible || isHeld(claim) {
			kept = append(kept, claim)
		} else if claim.Kind == resource.PathClaim {
			aliases = c.pathsNamed(path.Base(claim.Name), needed)
		}
	}
	return kept, aliases
}

func (c *claimants) pathsNamed(base string, needed lockLevel) []string {
	var paths []string
	for name, level := range c.byBase[base] {
		if level >= needed {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// normalize adds what a claim leaves to the endpoint: where a relative path starts, and whose crontab.
func normalize(claim resource.Claim, spec resource.Spec, e transport.Endpoint) resource.Claim {
	switch {
	case claim.Kind == resource.PathClaim, claim.Kind == resource.FolderClaim:
		claim.Name = normalizePath(claim.Name, e)
	case claim.InCrontab() && claim.User == "":
		claim.User = loginOf(e, spec.UsesSudo(e.Sudo))
	}
	return claim
}

func normalizePath(name string, e transport.Endpoint) string {
	rest, inHome := strings.CutPrefix(name, "~/")
	switch {
	case e.Kind != transport.Local: // a login starts in its home
		return rest
	case inHome:
		return path.Join(transport.LocalHome(), rest)
	case !path.IsAbs(name):
		return path.Join(e.Dir, name)
	}
	return name
}

func loginOf(e transport.Endpoint, sudo bool) string {
	switch {
	case sudo:
		return "root"
	case e.Kind == transport.Local:
		return transport.LocalLogin()
	}
	return cmp.Or(e.User, "root")
}
