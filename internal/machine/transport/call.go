package transport

import (
	"context"
	"io"
)

// Session numbers the session that is open, so that a new one can be told from it. It is 0 while there is none.
func (h *Host) Session(sudo bool) int {
	login := h.login(sudo)
	if login.session == nil {
		return 0
	}
	return login.count
}

// Call runs a short script of our own in the session's shell, which costs far less than a job. There $$ is that shell,
// which lives as long as the session, and the functions of session.sh are at hand. It is never retried.
func (h *Host) Call(ctx context.Context, sudo bool, script string) Result {
	const maxOutput = 64 << 20
	if refusal := h.Connect(ctx, sudo); refusal != nil {
		return Result{Failure: refusal}
	}
	login := h.login(sudo)
	stop := login.session.interruptOn(ctx)
	defer stop()
	login.session.send("(" + script + "\n) </dev/null 2>&1; state_mark end 0 $?")
	output := tail{keep: maxOutput}
	end, err := login.session.readTo("end", loginDeadline, &output)
	if err == nil {
		return output.result(end.code)
	}
	login.kill()
	if ctx.Err() != nil {
		return Result{Failure: &Failure{Cause: Interrupted}}
	}
	return Result{Failure: &Failure{Cause: Lost}}
}

// Send is Call without the wait for an answer. The script runs before whatever is sent next, if the session lasts.
func (h *Host) Send(sudo bool, script string) {
	if s := h.login(sudo).session; s != nil {
		_, _ = io.WriteString(s.stdin, "("+script+"\n) </dev/null >/dev/null 2>&1\n")
	}
}
