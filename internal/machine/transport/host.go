package transport

import (
	"cmp"
	"context"
	"strings"
)

// A Host holds the sessions to one machine: one as the login user and one under sudo, each opened on
// first use. It is not safe for concurrent use.
type Host struct {
	Endpoint
	asUser  login
	asRoot  login
	wasOpen bool // a session, at any time
	reached bool // since the last Reconnect

	timeouts *timeouts // since BeginChecks
}

// A login is one way into a machine.
type login struct {
	session *session // nil unless one is open
	count   int      // of the sessions so far
	refusal *Failure // a failed login isn't tried again
}

// NewHost prepares to reach a machine, and connects to nothing yet.
func NewHost(e Endpoint) *Host {
	return &Host{Endpoint: e}
}

func (h *Host) login(sudo bool) *login {
	if sudo {
		return &h.asRoot
	}
	return &h.asUser
}

// InProcess reports whether this process sees what the machine's shell would.
func (h *Host) InProcess(sudo bool) bool { return h.Kind == Local && !sudo }

// Contact says whether anything was learnt of the machine's reachability, and if it could not be reached, why.
func (h *Host) Contact() (tried bool, failure *Failure) {
	if h.reached || h.Kind == Local {
		return true, nil
	}
	for _, refusal := range []*Failure{h.asUser.refusal, h.asRoot.refusal} {
		if refusal != nil && refusal.Cause != Interrupted {
			return true, refusal
		}
	}
	return false, nil
}

// Connect logs in unless a session is open.
func (h *Host) Connect(ctx context.Context, sudo bool) *Failure {
	login := h.login(sudo)
	if login.session != nil {
		return nil
	}
	if login.refusal != nil {
		return login.refusal
	}
	if h.Kind == Unsupported {
		login.refusal = &Failure{Unsupported, h.Reason}
		return login.refusal
	}
	login.count++
	login.session, login.refusal = openSession(ctx, h.Endpoint, sudo)
	h.wasOpen = h.wasOpen || login.refusal == nil
	if login.refusal == nil || login.refusal.Cause == Sudo {
		h.reached = true
	} else {
		h.login(!sudo).refusal = login.refusal // it would fail in the same way
	}
	return login.refusal
}

// BeginChecks starts a round of checks. Once several of them in a row have timed out, the rest fail at once.
func (h *Host) BeginChecks() { h.timeouts = &timeouts{} }

// CheckInProcess runs a check that needs no shell, as one of the round.
func (h *Host) CheckInProcess(check func() Result) Result { return h.timeouts.unlessHung(check) }

// Check runs jobs that only read, and returns a result for each. Those that a broken session left
// unfinished get one more session, where the job that was running goes last in case it was the cause.
func (h *Host) Check(ctx context.Context, sudo bool, jobs []Job) []Result {
	if h.InProcess(sudo) {
		return runLocally(ctx, h.workingDir(), jobs, h.timeouts)
	}
	results := make([]Result, len(jobs))
	pending := make([]int, len(jobs))
	for i := range pending {
		pending[i] = i
	}
	for attempt := 0; attempt < 2 && len(pending) > 0; attempt++ {
		batch := make([]Job, len(pending))
		for i, number := range pending {
			batch[i] = jobs[number]
		}
		ended, failure := h.run(ctx, sudo, batch, h.timeouts)
		for i, result := range ended {
			results[pending[i]] = result
		}
		pending = pending[len(ended):]
		if len(pending) == 0 {
			break
		}
		for _, number := range pending {
			results[number].Failure = failure
		}
		pending = retryOrder(pending, failure)
	}
	return results
}

// retryOrder moves the job that was running to the end, or drops it if it has had its time.
func retryOrder(unfinished []int, failure *Failure) []int {
	suspect := unfinished[0]
	others := unfinished[1:]
	if failure.Cause == Timeout {
		return others
	}
	return append(others, suspect)
}

// Change runs one job that changes the machine, once.
func (h *Host) Change(ctx context.Context, sudo bool, job Job) Result {
	if refusal := h.Connect(ctx, sudo); refusal != nil {
		return Result{Failure: refusal}
	}
	notes := &h.login(sudo).session.notes
	*notes = tail{keep: maxNotes}
	ended, failure := h.run(ctx, sudo, []Job{job}, nil)
	result := Result{Failure: failure}
	if len(ended) > 0 {
		result = ended[0]
	}
	result.Output = strings.TrimRight(result.Output, " ") // the space that was reserved for it, and not used
	result.Notes = string(notes.bytes)
	return result
}

// Ready makes sure of a working session, in which no earlier run of a Job's Step is alive.
func (h *Host) Ready(ctx context.Context, sudo bool, step string) *Failure {
	login := h.login(sudo)
	var lost *Failure
	for range 2 { // a session may have died while it was idle
		if refusal := h.Connect(ctx, sudo); refusal != nil {
			return refusal
		}
		alive, failure := login.session.alive(ctx, step)
		if alive {
			return &Failure{Busy, "an earlier run of this step is still alive on the host"}
		}
		if failure == nil {
			return nil
		}
		lost = failure
		login.kill()
	}
	return lost
}

func (h *Host) run(ctx context.Context, sudo bool, jobs []Job, timeouts *timeouts) ([]Result, *Failure) {
	if hung := timeouts.verdict(); hung != nil {
		return nil, hung
	}
	if refusal := h.Connect(ctx, sudo); refusal != nil {
		return nil, refusal
	}
	login := h.login(sudo)
	results, failure := login.session.run(ctx, jobs, timeouts)
	if failure == nil {
		return results, nil
	}
	if jobs[0].Step != "" && h.Kind != SSH {
		login.release() // this is the shell that will clean up after the step
	} else {
		login.kill()
	}
	return results, failure
}

// IsLost reports whether a machine that we have been logged in to now refuses us.
func (h *Host) IsLost() bool {
	refusal := cmp.Or(h.asUser.refusal, h.asRoot.refusal)
	return h.wasOpen && refusal != nil && refusal.Cause != Sudo
}

// Reconnect drops the sessions and forgets any refusal, so that the next use logs in again.
func (h *Host) Reconnect() {
	for _, login := range []*login{&h.asUser, &h.asRoot} {
		if login.session != nil {
			login.kill()
		}
		login.refusal = nil
	}
	h.reached = false
}

// Close ends the sessions. The host may be used again.
func (h *Host) Close() {
	h.asUser.release()
	h.asRoot.release()
}

func (l *login) release() {
	if l.session != nil {
		l.session.release()
		l.session = nil
	}
}

func (l *login) kill() {
	l.session.kill()
	l.session = nil
}

// IsConnected reports whether a session is open.
func (h *Host) IsConnected() bool { return h.asUser.session != nil || h.asRoot.session != nil }
