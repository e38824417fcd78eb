package apply

import (
	"slices"
	"sync"
)

// connections keeps the machines that are connected within --parallel. A lane stays connected between its steps, until
// another needs its slot. It is safe for concurrent use.
type connections struct {
	mutex sync.Mutex
	free  int
	idle  []*lane // connected and between steps, the longest idle first
}

// A slot is the right to one connection. That of a lane which was idle must be cleared before it is used.
type slot struct{ evicted *lane }

// acquire returns false if all slots are in use. The lane is nil for a connection that belongs to none.
func (c *connections) acquire(l *lane) (slot, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := slices.Index(c.idle, l); i >= 0 {
		c.idle = slices.Delete(c.idle, i, i+1)
		l.isParked.Store(false)
		return slot{}, true
	}
	switch {
	case c.free > 0:
		c.free--
		return slot{}, true
	case len(c.idle) == 0:
		return slot{}, false
	}
	evicted := c.idle[0]
	c.idle = c.idle[1:]
	evicted.isParked.Store(false)
	evicted.inUse.Lock() // until clear has hung up
	return slot{evicted}, true
}

func (s slot) clear() {
	if s.evicted != nil {
		s.evicted.hangUp()
		s.evicted.inUse.Unlock()
	}
}

// park keeps a lane's connection open for its next step.
func (c *connections) park(l *lane) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, l)
	l.isParked.Store(true)
}

func (c *connections) release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.free++
}

// close hangs up on all that are idle. It belongs after the last step.
func (c *connections) close() {
	var hangingUp sync.WaitGroup
	for _, l := range c.idle {
		hangingUp.Go(l.hangUp)
	}
	hangingUp.Wait()
	c.free += len(c.idle)
	c.idle = nil
}
