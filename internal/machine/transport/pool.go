package transport

import (
	"strings"
	"sync"
	"time"
)

// maxIdle is short, since a session that has died unseen would cost its next user a step.
const maxIdle = 2 * time.Second

// A Pool keeps some connections open for the next part of a command, which then needn't log in again. A nil Pool keeps
// none. It is safe for concurrent use.
type Pool struct {
	mutex sync.Mutex
	idle  map[string][]idleHost // by login
}

type idleHost struct {
	*Host
	since time.Time
}

func (e Endpoint) loginKey() string {
	return strings.Join(append(e.shellCommand(e.Sudo), e.Dir), "\x00")
}

// Put takes the place of Host.Close.
func (p *Pool) Put(h *Host) {
	if p == nil || !h.IsConnected() || h.asUser.refusal != nil || h.asRoot.refusal != nil {
		h.Close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.idle == nil {
		p.idle = map[string][]idleHost{}
	}
	p.idle[h.loginKey()] = append(p.idle[h.loginKey()], idleHost{h, time.Now()})
}

// Resume gives a host that is yet to connect the sessions of one that was just put here.
func (p *Pool) Resume(h *Host) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	idle := p.idle[h.loginKey()]
	last := len(idle) - 1
	if last < 0 || time.Since(idle[last].since) > maxIdle {
		return
	}
	p.idle[h.loginKey()] = idle[:last]
	h.asUser = idle[last].asUser
	h.asRoot = idle[last].asRoot
	h.wasOpen = true
	h.reached = true
}

// Close hangs up on those that no one has resumed.
func (p *Pool) Close() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var hangingUp sync.WaitGroup
	for _, idle := range p.idle {
		for _, h := range idle {
			hangingUp.Go(h.Close)
		}
	}
	hangingUp.Wait()
	p.idle = nil
}
