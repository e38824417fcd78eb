package transport

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A stock sshd starts dropping connections when more than ten have yet to log in. Any two machines may be one sshd,
// or lie behind one, so all logins share these slots.
var logins = loginSlots{taken: make(chan struct{}, 8)}

type loginSlots struct {
	taken    chan struct{}
	slowest  atomic.Int64 // of the logins that succeeded, as a time.Duration
	overstay atomic.Int64 // how often a login has gone on without its slot
}

const (
	minSlotTime = time.Second
	maxSlotTime = 5 * time.Second
)

// take waits for a slot. One that is held far longer than any login has needed is given to the next in line, since
// its machine is probably dead.
func (s *loginSlots) take(ctx context.Context) (release func(loggedIn bool), ok bool) {
	select {
	case s.taken <- struct{}{}:
	case <-ctx.Done():
		return nil, false
	}
	began := time.Now()
	free := sync.OnceFunc(func() { <-s.taken })
	slotTime := min(max(3*time.Duration(s.slowest.Load()), minSlotTime), maxSlotTime)
	timer := time.AfterFunc(slotTime, func() {
		s.overstay.Add(1)
		free()
	})
	return func(loggedIn bool) {
		timer.Stop()
		free()
		if took := int64(time.Since(began)); loggedIn && took > s.slowest.Load() {
			s.slowest.Store(took)
		}
	}, true
}

// mayHaveCrowded reports whether more logins than there are slots have ever been under way.
func (s *loginSlots) mayHaveCrowded() bool { return s.overstay.Load() > 0 }
