package load

import (
	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
)

// markRenamedTasks marks each ghost whose command a new unit has at the same address. Two tasks without a check
// may share a command, so it counts as a rename only when one load both removes the old task and adds the new.
func (g *graph) markRenamedTasks(tx *db.Tx) {
	var ghosts []*node
	for n := range g.all() {
		if n.isGhost() && n.Host != 0 && n.Kept == "" {
			ghosts = append(ghosts, n)
		}
	}
	if len(ghosts) == 0 {
		return
	}
	addresses := map[int64]string{}
	for _, host := range ledger.AllHosts(tx) {
		addresses[host.Key] = host.Endpoint.Address()
	}
	arrived := g.newCommands(addresses)
	for _, n := range ghosts {
		for _, claim := range ledger.Spec(tx, n.before.RecordedSpec).Claims() {
			if arrived[placedClaim{addresses[n.Host], claim}] {
				n.Kept = db.JSON([]string{claim.String()})
			}
		}
	}
}

type placedClaim struct {
	address string
	claim   resource.Claim
}

func (g *graph) newCommands(addresses map[int64]string) map[placedClaim]bool {
	commands := map[placedClaim]bool{}
	for n := range g.all() {
		if !n.isLiveUnit() || !n.isNew() {
			continue
		}
		for _, claim := range n.declared.Spec.Claims() {
			if claim.Kind == resource.CommandClaim {
				commands[placedClaim{addresses[n.Host], claim}] = true
			}
		}
	}
	return commands
}
