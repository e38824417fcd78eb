package resource

import (
	"strings"
	"testing"
)

func TestWhatCountsAsAnotherCause(t *testing.T) {
	same := [][2]string{
		{"exit 1: 1 job is stuck", "exit 1: 1204 jobs is stuck"},
		{"exit 1: pid=311 holds the lock", "exit 1: pid=98001 holds the lock"},
		{"exit 1: Sat Dec 26 23:59:58 UTC 2026: down", "exit 1: Sun Jan  3 00:00:01 UTC 2027: down"},
		{"exit 1: 2026-12-26T10:00:00.5Z lag 59s", "exit 1: 2026-12-27T11:30:02Z lag 1m3s"},
		{"exit 1: it is 59 minutes old", "exit 1: it is 1 hour 2 minutes old"},
		{"exit 1: disk 91% full, 900 MB left", "exit 1: disk 93.5% full, 1.2 GB left"},
		{"exit 1: request c3f1a9e2-4b7d failed", "exit 1: request 0be77a10-f9c2 failed"},
		{"no answer: read tcp 10.0.0.1:40112: reset", "no answer: read tcp 10.0.0.1:51877: reset"},
		{OneLine("exit 1: 9 " + strings.Repeat("words ", 80)), OneLine("exit 1: 1000 " + strings.Repeat("words ", 80))},
	}
	other := [][2]string{
		{"missing", "mode 0644, want 0600"},
		{"mode 0644, want 0600", "mode 0777, want 0600"},
		{"status 500, want 200", "status 404, want 200"},
		{"exit 1", "exit 7"},
		{"exit 1: HTTP/1.1 502", "exit 1: HTTP/1.1 404"},
		{"exit 1: curl: (7) failed", "exit 1: curl: (28) failed"},
		{"exit 1: disk is full", "exit 1: disk is read-only"},
		{"exit 1: web1 is down", "exit 1: web2 is down"},
		{"exit 22: the URL returned error: 503", "exit 22: the URL returned error: 404"},
		{"unreachable: connection refused", "unreachable: no route to host"},
	}
	for want, pairs := range map[bool][][2]string{true: same, false: other} {
		for _, pair := range pairs {
			if SameCause(pair[0], pair[1]) != want {
				t.Errorf("%q and %q: want the same cause to be %t", pair[0], pair[1], want)
			}
		}
	}
}
