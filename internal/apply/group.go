package apply

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/observers/host"
)

// A group is steps of one machine that share their round trips, syncs and transactions. Most are of one step. A larger
// one is of plain files that are ready at once, so that none depends on another. The first step is its leader.
type group []*execution

const (
	// maxGroup bounds the script's size, and how many steps one crash can cut off.
	maxGroup = 64
	// groupGrace is how long a group may go on after an interrupt, which would otherwise fail all its steps.
	groupGrace = 3 * time.Second
)

// mayShare reports whether two steps may be in one group, as far as the plan shows.
func mayShare(a, b *node) bool {
	sudo := a.lane.host != nil && a.lane.host.Sudo
	return a.writesPlainFile() && b.writesPlainFile() && a.unit.Spec.UsesSudo(sudo) == b.unit.Spec.UsesSudo(sudo)
}

func (n *node) writesPlainFile() bool {
	isUpdate := n.action() == ledger.Create || n.action() == ledger.Update
	hasOwnTimes := n.unit.Timeout != 0 || n.unit.Settle != nil
	return isUpdate && !hasOwnTimes && n.followUp == nil && !n.survived && n.unit.Spec.IsPlainFile(n.source)
}

func (g group) units() []*ledger.Unit {
	units := make([]*ledger.Unit, len(g))
	for i, t := range g {
		units[i] = t.now
	}
	return units
}

func (g group) stepNames() string {
	names := make([]string, len(g))
	for i, t := range g {
		names[i] = t.stepName()
	}
	return strings.Join(names, " ")
}

// runTogether ends those of some steps that it can. One that meets anything unusual before it begins stays pending,
// and is then run alone.
func (r *runner) runTogether(ctx context.Context, nodes []*node) error {
	var g group
	err := r.store.Read(ctx, func(tx *db.Tx) error {
		for _, n := range nodes {
			if t := r.newExecution(n); !t.passOverIfHeld(tx) {
				g = append(g, t)
			}
		}
		return nil
	})
	if err != nil || len(g) == 0 || !g.hasLock(ctx) {
		return err
	}
	g, err = db.Get(ctx, r.store, g.reread)
	if err == nil {
		g, err = g.precheck(ctx)
	}
	if err != nil {
		return err
	}
	if len(g) == 0 || !g.isReady(ctx) || !g.hasLock(ctx) {
		return nil
	}
	g, err = g.clearTheWay(ctx)
	if err != nil || len(g) == 0 || ctx.Err() != nil {
		return err
	}
	ctx, cancel := withGrace(ctx, groupGrace)
	defer cancel()
	return g.carryOut(ctx, func() {
		g.writeFiles(ctx)
		g.checkAgain(ctx)
	})
}

func (g group) hasLock(ctx context.Context) bool {
	if g[0].journals == nil {
		return true
	}
	_, err := g[0].takeLock(ctx)
	return err == nil
}

// isReady reports whether the machine answers, and no earlier run of any of the steps is alive there.
func (g group) isReady(ctx context.Context) bool {
	return g[0].lane.host.Ready(ctx, g[0].usesSudo(), g.stepNames()) == nil
}

func (t *execution) usesSudo() bool { return t.unit.Spec.UsesSudo(t.lane.host.Sudo) }

// reread returns the steps that have only their own file to write.
func (g group) reread(tx *db.Tx) group {
	return slices.DeleteFunc(g, func(t *execution) bool {
		t.reread(tx, t.stage.phase)
		return t.reloaded || t.drop.NeedsStep() || t.skipIfDone()
	})
}

func (g group) check(ctx context.Context) []resource.Judgement {
	leader := g[0]
	return host.Check(ctx, leader.store, leader.lane.host, g.units(), leader.options.Secrets)
}

// precheck returns the steps that have to run.
func (g group) precheck(ctx context.Context) (toRun group, err error) {
	if len(g) == 0 || g[0].isForced() {
		return g, nil
	}
	// What a cut-off run is still doing could pass its check before it is done.
	if slices.ContainsFunc(g, func(t *execution) bool { return t.now.Record.Failed }) && !g.isReady(ctx) {
		return nil, nil
	}
	leader := g[0]
	judgements := g.check(ctx)
	if ctx.Err() != nil {
		return nil, nil //nolint:nilerr // the steps report the interruption
	}
	err = leader.store.Write(ctx, func(tx *db.Tx) error {
		ledger.StoreContact(tx, leader.run, leader.now.Host, leader.lane.host)
		ledger.StoreVerdicts(tx, leader.run, g.units(), judgements)
		return nil
	})
	for i := 0; i < len(g) && err == nil; i++ {
		var needsRun bool
		if needsRun, err = g[i].weighFirstCheck(ctx, judgements[i]); needsRun {
			toRun = append(toRun, g[i])
		}
	}
	return toRun, err
}

func (g group) writeFiles(ctx context.Context) {
	leader := g[0]
	var files resource.FileGroup
	for _, t := range g {
		files = append(files, t.now.Spec.InGroup(t.input()))
	}
	shared := files.Job()
	shared.Timeout = leader.timeout()
	shared.Step = g.stepNames()
	results := files.Results(leader.lane.host.Change(ctx, leader.usesSudo(), shared))
	for i, t := range g {
		t.changedAt = time.Now()
		t.ending = t.endingOf(ctx, []job{{spec: t.now.Spec}}, func(job) transport.Result { return results[i] })
	}
}

func (g group) checkAgain(ctx context.Context) {
	written := slices.DeleteFunc(slices.Clone(g), func(t *execution) bool { return !t.ending.OK })
	if len(written) == 0 {
		return
	}
	for i, judgement := range written.check(ctx) {
		written[i].weighSecondCheck(ctx, judgement)
	}
}

// withGrace returns a context that ends some time after its parent.
func withGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
