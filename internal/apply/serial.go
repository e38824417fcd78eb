package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A batcher puts machines in batches, each after those that it waits for.
type batcher struct {
	serial   string // empty where only the arounds make it a rollout: then the other machines take no room
	sizes    batchSizes
	machines int // that a percentage is of

	batches [][]*lane
	sized   int     // how many of the batches have machines
	pending []*lane // which take no room, and join the batch of the first machine after them
	room    int
	mends   bool // the last batch is of machines that an earlier apply left drained
}

// makeBatches takes one drained machine at a time unless --serial says otherwise, since all at once are an outage.
func (w *Work) makeBatches() (err error) {
	b := &batcher{serial: w.options.Serial, sizes: batchSizes{{number: 1}}}
	if b.serial != "" {
		if b.sizes, err = parseSerial(b.serial); err != nil {
			return err
		}
	}
	if !w.isRollout() {
		w.batches = [][]*lane{w.lanes.all}
		return nil
	}
	withSteps := w.lanes.all[:w.lanesWithSteps]
	b.machines = len(machinesOf(withSteps))
	for _, group := range newLaneGraph(w.phases, withSteps).groups(withSteps, b.compare) {
		if err := b.add(group); err != nil {
			return err
		}
	}
	b.endBatch()
	for _, l := range slices.SortedFunc(slices.Values(w.lanes.all[w.lanesWithSteps:]), b.compare) {
		_ = b.add([]*lane{l}) // it has only follow-ups, and one machine always fits
	}
	b.endBatch()
	w.batches = b.batches
	return nil
}

func (w *Work) isRollout() bool {
	hasArounds := func(l *lane) bool { return len(l.arounds) > 0 }
	first := slices.IndexFunc(w.lanes.all, hasArounds)
	return w.options.Serial != "" || first >= 0 && slices.ContainsFunc(w.lanes.all[first+1:], hasArounds)
}

func (b *batcher) takesRoom(l *lane) bool {
	return l.isMachine() && (b.serial != "" || len(l.arounds) > 0)
}

// compare puts the drained machines ahead of the others, so that a broken one stops the rollout before it takes more.
func (b *batcher) compare(one, other *lane) int {
	rank := func(l *lane) int {
		switch {
		case b.serial == "" && l.isMachine() && !b.takesRoom(l):
			return 0
		case l.isDrained():
			return 1
		}
		return 2
	}
	return cmp.Or(rank(one)-rank(other), strings.Compare(one.name, other.name))
}

// add takes machines that wait for each other, and so must share a batch.
func (b *batcher) add(group []*lane) error {
	b.pending = append(b.pending, group...)
	machines := machinesOf(slices.DeleteFunc(slices.Clone(group), func(l *lane) bool { return !b.takesRoom(l) }))
	if len(machines) == 0 {
		return nil
	}
	mends := slices.ContainsFunc(group, (*lane).isDrained)
	if len(machines) > b.room || b.mends && !mends {
		b.batches = append(b.batches, nil)
		b.room = b.sizes.of(b.sized, b.machines)
		b.sized++
	}
	if len(machines) > b.room && b.serial != "" {
		return fmt.Errorf("--serial %s is impossible: the steps on %s depend on each other, "+
			"so these machines can't be done one after another; use --serial %d, or --machine",
			b.serial, strings.Join(machines, ", "), len(machines))
	}
	b.mends = mends
	b.room -= len(machines)
	last := len(b.batches) - 1
	b.batches[last] = append(b.batches[last], b.pending...)
	b.pending = nil
	return nil
}

func (b *batcher) endBatch() {
	if b.pending != nil {
		b.batches = append(b.batches, b.pending)
	}
	b.pending = nil
	b.room = 0
}

func machinesOf(lanes []*lane) []string {
	var names []string
	for _, l := range lanes {
		if l.isMachine() {
			names = append(names, l.name)
		}
	}
	slices.Sort(names)
	return names
}

func (w *Work) rolloutName() string {
	if w.options.Serial == "" {
		return "the rollout"
	}
	return "--serial"
}
