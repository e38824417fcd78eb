package facts

import (
	"context"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/fact"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/observers"
)

// A target is a machine with the kinds to gather from it.
type target struct {
	host  *ledger.Host
	kinds []*fact.Kind
}

func (g *gatherer) targets(ctx context.Context, o Observer) ([]target, error) {
	if o.Choice != nil {
		return g.chosenTargets(ctx, *o.Choice)
	}
	return db.Get(ctx, g.store, func(tx *db.Tx) []target {
		isWanted := func(p poll) bool { return p.Declared && g.isDue(p, tx.Now) }
		if o.Again {
			isWanted = func(p poll) bool { return o.Machines == nil || slices.Contains(o.Machines, p.Machine) }
		}
		kinds := map[string][]string{}
		for p := range db.Rows[poll](tx.Query(pollsSQL + ` WHERE l.expected AND m.retired_at IS NULL`)) {
			if o.Used == nil && isWanted(p) {
				kinds[p.Machine] = append(kinds[p.Machine], p.Kind)
			}
		}
		for _, machine := range o.Machines {
			kinds[machine] = append(kinds[machine], o.Also...)
		}
		g.addUsed(tx, o, kinds)
		return liveTargets(tx, kinds)
	})
}

// liveTargets takes the names of kinds, by machine.
func liveTargets(tx *db.Tx, kinds map[string][]string) (targets []target) {
	for _, host := range ledger.LiveHosts(tx) {
		if len(kinds[host.Name]) > 0 {
			targets = append(targets, target{host, kindsNamed(kinds[host.Name])})
		}
	}
	return targets
}

// isDue is a little early, since cron never comes at quite the same second. What failed is tried at each run.
func (g *gatherer) isDue(p poll, now string) bool {
	age := ledger.Between(p.TriedAt, now)
	kind := kindsNamed([]string{p.Kind})[0]
	hasNewSettings := !slices.Equal(p.Asked, kind.Asked(g.config.Settings))
	return p.Outcome == "" || p.Outcome == unknown || hasNewSettings || age < 0 || age >= g.config.Every*9/10
}

func kindsNamed(names []string) []*fact.Kind {
	isOther := func(kind *fact.Kind) bool { return len(names) > 0 && !slices.Contains(names, kind.Name) }
	return slices.DeleteFunc(slices.Clone(fact.Kinds), isOther)
}

func (g *gatherer) chosenTargets(ctx context.Context, choice Choice) ([]target, error) {
	for _, name := range choice.Kinds {
		if !fact.IsKind(name) {
			return nil, refusal.Invalid.Errorf("--kind can't be %q: it is one of %s",
				name, strings.Join(fact.KindNames(), ", "))
		}
	}
	kinds := kindsNamed(g.config.Kinds)
	if len(choice.Kinds) > 0 {
		kinds = kindsNamed(choice.Kinds)
	}
	given, err := choice.namedMachines()
	if err != nil {
		return nil, err
	}
	var targets []target
	err = g.store.Write(ctx, func(tx *db.Tx) error {
		hosts, err := choice.hosts(tx, given, g.config)
		for _, host := range hosts {
			targets = append(targets, target{host, kinds})
		}
		return err
	})
	return targets, err
}

// subject is what the runs view calls the selection.
func (o Observer) subject() string {
	if o.Used != nil {
		return "used by the manifest"
	}
	words := slices.Clone(o.Machines)
	if c := o.Choice; c != nil {
		words = slices.Concat(c.Hosts, c.Machines, c.Kinds, strings.Fields(c.Inventory))
	}
	if len(words) == 0 {
		return observers.Everything
	}
	return resource.OneLine(strings.Join(words, " "))
}
