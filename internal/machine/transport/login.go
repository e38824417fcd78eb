package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	loginDeadline = 40 * time.Second
	loginAttempts = 4
	sshOwnFailure = 255 // any other exit code is the remote command's
)

func openSession(ctx context.Context, e Endpoint, sudo bool) (*session, *Failure) {
	if e.Kind != SSH {
		return logIn(ctx, e, sudo)
	}
	for attempt := 1; ; attempt++ {
		release, ok := logins.take(ctx)
		if !ok {
			return nil, &Failure{Cause: Interrupted}
		}
		s, failure := logIn(ctx, e, sudo)
		release(failure == nil)
		if failure == nil || !wasTurnedAway(failure) || !logins.mayHaveCrowded() || attempt == loginAttempts {
			return s, failure
		}
		select {
		case <-ctx.Done():
		case <-time.After(mathrand.N(time.Duration(attempt) * time.Second)):
		}
	}
}

// wasTurnedAway reports whether an sshd hung up before it said who it is, as one does that has too many logins.
func wasTurnedAway(failure *Failure) bool {
	return strings.Contains(failure.Detail, "kex_exchange_identification")
}

func logIn(ctx context.Context, e Endpoint, sudo bool) (*session, *Failure) {
	nonce := rand.Text()
	s, err := startShell(e, sudo, nonce)
	if err != nil {
		if sudo && e.Kind == Local {
			return nil, &Failure{Sudo, err.Error()}
		}
		return nil, &Failure{Unreachable, err.Error()}
	}
	stop := s.interruptOn(ctx)
	defer stop()
	s.send(sessionScript(nonce))
	stdout := tail{keep: 4 << 10}
	_, err = s.readTo("hello", loginDeadline, &stdout)
	if err == nil {
		return s, nil
	}
	code := s.kill()
	switch {
	case ctx.Err() != nil:
		return nil, &Failure{Cause: Interrupted}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &Failure{Unreachable, "no shell answered in " + loginDeadline.String()}
	}
	refusal := refusedLogin{stdout: string(stdout.bytes), stderr: string(s.stderr.bytes), sudo: sudo, code: code}
	refusal.gotIn = e.Kind == SSH && code >= 0 && code != sshOwnFailure
	return nil, refusal.failure()
}

// A refusedLogin is all that ssh, sudo or the exec command left, where no shell answered.
type refusedLogin struct {
	stdout, stderr string
	sudo           bool
	code           int
	gotIn          bool // ssh logged in, and what ended was the account's own shell
}

// loginSigns are what ssh and sudo say when no shell starts. The first that is found decides.
var loginSigns = []struct{ cause, text string }{
	{HostKey, "REMOTE HOST IDENTIFICATION HAS CHANGED"},
	{HostKey, "Host key verification failed"},
	{HostKey, "no matching host key type"},
	{Authentication, "Permission denied ("},
	{Authentication, "Too many authentication failures"},
	{Authentication, "password has expired"},
	{Authentication, "Password change required"},
	{Authentication, "account has expired"},
	{Authentication, "account is currently not available"},
	{Unreachable, "ssh: "},
	{Unreachable, "kex_exchange_identification"},
	{Unreachable, "Connection closed by"},
	{Sudo, "sudo"},
}

func (r refusedLogin) failure() *Failure {
	// nologin speaks on stdout. The latest lines go first, since a banner may say anything.
	lines := lastFirst(r.stdout + "\n" + r.stderr)
	for _, sign := range loginSigns {
		if sign.cause == Sudo && !r.sudo {
			continue
		}
		for _, line := range lines {
			if strings.Contains(line, sign.text) {
				unframed := strings.Trim(line, "@ ")
				return &Failure{sign.cause, strings.TrimPrefix(unframed, "sudo: ")}
			}
		}
	}
	switch {
	case r.gotIn:
		detail := fmt.Sprintf("the account's shell ran no command, and ended with exit %d", r.code)
		return &Failure{Authentication, strings.Join(append([]string{detail}, lines[:min(len(lines), 1)]...), ": ")}
	case len(lines) == 0:
		return &Failure{Unreachable, "no shell answered"}
	}
	return &Failure{Unreachable, lines[0]}
}

// lastFirst leaves out the lines that are blank, and ssh's note of a new host key.
func lastFirst(text string) []string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "Warning: Permanently added")
	})
	slices.Reverse(lines)
	return lines
}

func sessionScript(nonce string) string { return "state_nonce=" + nonce + "\n" + prelude }
