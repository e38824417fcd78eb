package transport

import (
	"fmt"
	"sync"
)

// maxTimeouts in a row show that a machine hangs. Each of its other checks would only cost its own timeout too.
const maxTimeouts = 3

// timeouts counts the checks of one machine that have timed out in a row. A nil one counts nothing.
type timeouts struct {
	sync.Mutex
	inARow int
}

func (t *timeouts) count(failure *Failure) {
	if t == nil {
		return
	}
	t.Lock()
	defer t.Unlock()
	switch {
	case t.inARow >= maxTimeouts:
	case failure != nil && failure.Cause == Timeout:
		t.inARow++
	default:
		t.inARow = 0
	}
}

// verdict is the failure of each further check, once the machine is taken to hang.
func (t *timeouts) verdict() *Failure {
	if t == nil {
		return nil
	}
	t.Lock()
	defer t.Unlock()
	if t.inARow < maxTimeouts {
		return nil
	}
	return &Failure{Timeout, fmt.Sprintf("not run, since %d checks in a row timed out on this machine", maxTimeouts)}
}

// unlessHung runs one check and counts it.
func (t *timeouts) unlessHung(check func() Result) Result {
	if hung := t.verdict(); hung != nil {
		return Result{Failure: hung}
	}
	result := check()
	t.count(result.Failure)
	return result
}
