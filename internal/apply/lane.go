package apply

import (
	"sync"
	"sync/atomic"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/transport"
)

// A lane runs one group of steps at a time: a machine, over one connection, or the wait for one application.
type lane struct {
	name  string
	host  *transport.Host // nil for an application
	ready map[*stage]*[]*node
	left  int // steps, in all phases
	busy  bool
	open  bool // its batch is running, or has run

	isParked atomic.Bool      // it is connected, and between steps
	inUse    sync.Mutex       // held by whoever uses the connection
	journal  *journal.Journal // nil until a step needs it
	barred   *node            // the step that the journal refused

	rechecks []*node        // which wait for no batch or stage
	changes  []*node        // its updates, but for the checks
	affects  map[int64]bool // the units that depend on those; nil until it is needed

	arounds     []*around // the outermost first
	hasRebooted bool
	wasPatched  bool // by an upgrade or a reboot, so its facts are old

	loginChanges []loginChange // to sshd's config in this run, in case a reload locks us out
	changedSSHD  bool          // since the units that ask sshd were last checked
}

func (l *lane) isMachine() bool { return l.host != nil }

// queueFor returns the queue whose first step the lane may start now, or nil.
func (l *lane) queueFor(s *stage) *[]*node {
	switch {
	case l.busy:
	case len(l.rechecks) > 0:
		return &l.rechecks
	case l.open && l.ready[s] != nil && len(*l.ready[s]) > 0:
		return l.ready[s]
	}
	return nil
}

func (l *lane) enqueue(n *node) {
	if l.ready[n.stage] == nil {
		l.ready[n.stage] = new([]*node)
	}
	*l.ready[n.stage] = append(*l.ready[n.stage], n)
}

// hangUp ends the lane's connection and its lock. Its next step takes both again.
func (l *lane) hangUp() {
	if l.journal != nil {
		l.journal.Release()
	}
	l.host.Close()
}

type laneSet struct {
	all   []*lane
	byKey map[laneKey]*lane
}

type laneKey struct {
	host        int64
	application ledger.UnitID
}

func newLaneSet() *laneSet { return &laneSet{byKey: map[laneKey]*lane{}} }

// of returns the unit's lane, and counts one more step in it.
func (s *laneSet) of(u *ledger.Unit) *lane {
	key := laneKey{application: u.ID}
	if u.Host != nil {
		key = laneKey{host: u.Host.Key}
	}
	l := s.byKey[key]
	if l == nil {
		l = newLane(u)
		s.byKey[key] = l
		s.all = append(s.all, l)
	}
	l.left++
	return l
}

func newLane(u *ledger.Unit) *lane {
	l := &lane{name: u.ID.String(), ready: map[*stage]*[]*node{}}
	if u.Host != nil {
		l.name = u.Machine
		l.host = transport.NewHost(u.Host.Endpoint)
	}
	return l
}

// A laneQueue holds the lanes that may have a step to start. One may stand in it twice. Those that are connected go
// first, so that a machine is done before the next is logged in to.
type laneQueue struct{ connected, others []*lane }

func (q *laneQueue) push(l *lane) {
	if l.busy {
		return // it is pushed when its step ends
	}
	if !l.isMachine() || l.isParked.Load() {
		q.connected = append(q.connected, l)
	} else {
		q.others = append(q.others, l)
	}
}

// first returns the list whose first lane is next, or nil.
func (q *laneQueue) first() *[]*lane {
	switch {
	case len(q.connected) > 0:
		return &q.connected
	case len(q.others) > 0:
		return &q.others
	}
	return nil
}
