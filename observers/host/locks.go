package host

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/observers"
)

// maxStall is how long a run may fail to get to its next machine before it lets other runs past.
const maxStall = 5 * time.Second

// A selectionLock keeps later runs of a selection away until this one has started on all its machines. Then it holds
// only the machines that it is still checking, so one that hangs keeps no run from the others.
type selectionLock struct {
	store   *db.Store
	subject string
	release func()
	stall   *time.Timer
}

// lockSelection returns observers.ErrBusy if another run has the lock, or is checking every one of the machines.
func lockSelection(store *db.Store, subject string, machines []*machine) (*selectionLock, error) {
	lock, err := observers.Lock(store, kind, subject)
	if err != nil {
		return nil, err
	}
	l := &selectionLock{store: store, subject: subject, release: sync.OnceFunc(lock.Release)}
	l.stall = time.AfterFunc(maxStall, l.release)
	if len(machines) > 0 && !slices.ContainsFunc(machines, l.isFree) {
		l.end()
		return nil, fmt.Errorf("%w on %s (%s)", observers.ErrBusy, kind, subject)
	}
	return l, nil
}

func (l *selectionLock) isFree(m *machine) bool {
	lock, err := l.lockMachine(m)
	if err == nil {
		lock.Release()
	}
	return !errors.Is(err, observers.ErrBusy)
}

func (l *selectionLock) lockMachine(m *machine) (*db.Lock, error) {
	l.stall.Reset(maxStall)
	return observers.Lock(l.store, kind, fmt.Sprint(l.subject, " on ", m.host.Key))
}

// end may be called again, and on nil.
func (l *selectionLock) end() {
	if l != nil {
		l.stall.Stop()
		l.release()
	}
}
