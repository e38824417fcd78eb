package transport

import (
	"context"
	"os"
)

// A Host holds the sessions to one machine: one as the login user and one under sudo, each opened on
// first use. It is not safe for concurrent use.
type Host struct {
	Endpoint
	sessions map[bool]*session
	refusals map[bool]*Failure // a failed login isn't tried again
	reached  bool
}

// NewHost prepares to reach a machine, and connects to nothing yet.
func NewHost(e Endpoint) *Host {
	return &Host{Endpoint: e, sessions: map[bool]*session{}, refusals: map[bool]*Failure{}}
}

// InProcess reports whether this process sees what the machine's shell would.
func (h *Host) InProcess(sudo bool) bool { return h.Kind == Local && !sudo }

// Contact says whether anything was learnt of the machine's reachability, and if it could not be reached, why.
func (h *Host) Contact() (tried bool, failure *Failure) {
	if h.reached || h.Kind == Local {
		return true, nil
	}
	for _, sudo := range []bool{false, true} {
		if refusal := h.refusals[sudo]; refusal != nil && refusal.Cause != Interrupted {
			return true, refusal
		}
	}
	return false, nil
}

// Connect logs in unless a session is open.
func (h *Host) Connect(ctx context.Context, sudo bool) *Failure {
	if h.sessions[sudo] != nil {
		return nil
	}
	if refusal := h.refusals[sudo]; refusal != nil {
		return refusal
	}
	s, failure := openSession(ctx, h.Endpoint, sudo)
	if failure != nil {
		h.refusals[sudo] = failure
		if failure.Cause == Sudo {
			h.reached = true
		} else {
			h.refusals[!sudo] = failure
		}
		return failure
	}
	h.sessions[sudo], h.reached = s, true
	return nil
}

// Check runs jobs that only read, and returns a result for each. Those that a broken session left
// unfinished get one more session, where the job that was running goes last in case it was the cause.
func (h *Host) Check(ctx context.Context, sudo bool, jobs []Job) []Result {
	if h.InProcess(sudo) {
		return runLocally(ctx, h.workingDir(), jobs)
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
		ended, failure := h.run(ctx, sudo, batch)
		for i, result := range ended {
			results[pending[i]] = result
		}
		if pending = pending[len(ended):]; len(pending) == 0 {
			break
		}
		for _, number := range pending {
			results[number].Failure = failure
		}
		suspect := pending[0]
		if pending = pending[1:]; failure.Cause != Timeout {
			pending = append(pending, suspect)
		}
	}
	return results
}

// Change runs one job that changes the machine, once.
func (h *Host) Change(ctx context.Context, sudo bool, job Job) Result {
	ended, failure := h.run(ctx, sudo, []Job{job})
	if len(ended) == 0 {
		return Result{Failure: failure}
	}
	return ended[0]
}

// Ready makes sure of a working session, in which no earlier run of the step is alive.
func (h *Host) Ready(ctx context.Context, sudo bool, step string) *Failure {
	var failure *Failure
	for range 2 { // a session may have died while it was idle
		if failure = h.Connect(ctx, sudo); failure != nil {
			return failure
		}
		var alive bool
		if alive, failure = h.sessions[sudo].alive(ctx, step); alive {
			return &Failure{Busy, "an earlier run of this step is still alive on the host"}
		} else if failure == nil {
			return nil
		}
		h.sessions[sudo].kill()
		delete(h.sessions, sudo)
	}
	return failure
}

func (h *Host) run(ctx context.Context, sudo bool, jobs []Job) ([]Result, *Failure) {
	if failure := h.Connect(ctx, sudo); failure != nil {
		return nil, failure
	}
	s := h.sessions[sudo]
	results, failure := s.run(ctx, jobs)
	if failure != nil {
		delete(h.sessions, sudo)
		if jobs[0].Step != "" && h.Kind != SSH {
			s.release() // this is the shell that will clean up after the step
		} else {
			s.kill()
		}
	}
	return results, failure
}

// Close ends the sessions. The host may be used again.
func (h *Host) Close() {
	for sudo, s := range h.sessions {
		s.release()
		delete(h.sessions, sudo)
	}
}

// workingDir is empty where the manifest's folder isn't here, as when a store was copied to another machine.
func (e Endpoint) workingDir() string {
	if _, err := os.Stat(e.Dir); err != nil {
		return ""
	}
	return e.Dir
}
