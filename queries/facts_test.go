package queries_test

import (
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

var factQueries = []string{
	"differences", "expiring-certificates", "exposed-ports", "outliers", "package", "pending-updates", "who-can-log-in",
}

func TestKnownAnswersOnPackages(t *testing.T) {
	p := fixture.New(t)
	var machines []string
	for _, name := range []string{"a", "b", "c", "d"} {
		machines = append(machines, p.DebianMachine(name, "roles: [web]"))
		p.Install(name, map[string]string{"openssl": "3.5.10-1", "curl": "8", "own": "1." + name})
	}
	machines = append(machines, p.DebianMachine("unseen", "roles: [web]"))
	p.Install("c", map[string]string{"openssl": "3.5.9-1", "telnet": "1", "own": "1.c"})
	p.Load("machines: {" + strings.Join(machines, ", ") + "}\nfacts: {kinds: [packages]}")
	p.Gather()

	p.Want("package", "c|openssl|all|3.5.9-1||2026-02-01T00:00:00Z", "name=open*", "below=3.5.10-1")
	p.Want("differences", "packages|curl|8|; packages|openssl|3.5.10-1|3.5.9-1; packages|own|1.a|1.c; "+
		"packages|telnet||1", "a=a", "b=c")
	p.Want("differences", "packages|*|gathered|not gathered", "a=a", "b=unseen")
	p.Want("outliers", "c|web|packages|curl||8|3 of 4; c|web|packages|openssl|3.5.9-1|3.5.10-1|3 of 4; "+
		"c|web|packages|telnet|1||3 of 4")
	p.Want("outliers", "", "machine=a")
}

func TestKnownAnswersOnOtherFacts(t *testing.T) {
	p := fixture.New(t)
	rows := [][3]string{
		{"packages", "old", `{"version": "1", "available": "2"}`},
		{"packages", "new", `{"version": "2"}`},
		{"listeners", "tcp", `{"address": "127.0.0.53", "port": 53}`},
		{"listeners", "tcp", `{"address": "::", "port": 22, "process": "sshd", "user": "root"}`},
		{"certificates", "/expired", `{"not_after": "2026-01-30T00:00:00Z"}`},
		{"certificates", "/soon", `{"not_after": "2026-02-21T00:00:00Z"}`},
		{"certificates", "/later", `{"not_after": "2026-04-01T00:00:00Z"}`},
		{"users", "keyed", `{"shell": "/bin/sh", "locked": 1, "expired": 0}`},
		{"users", "open", `{"shell": "/bin/sh", "locked": 0, "expired": 0}`},
		{"users", "gone", `{"shell": "/bin/sh", "locked": 0, "expired": 1}`},
		{"users", "daemon", `{"shell": "/usr/sbin/nologin"}`},
		{"authorized_keys", "keyed", `{"fingerprint": "F"}`},
		{"authorized_keys", "gone", `{"fingerprint": "G"}`},
	}
	testbed.Must(t, p.Store.Write(t.Context(), func(tx *db.Tx) error {
		tx.Exec(`INSERT INTO fact_machine (key, name) VALUES (1, 'a')`)
		for i, row := range rows {
			tx.Exec(`INSERT INTO fact_item VALUES (?, ?, ?, ?, '', '', 0)`, i, row[0], row[1], row[2])
			tx.Exec(`INSERT INTO fact (item, machine, first_seen) VALUES (?, 1, 0)`, i)
		}
		return nil
	}))
	p.Want("pending-updates", "a|old||1|2")
	p.Want("exposed-ports", "a|tcp|::|22|sshd|root")
	p.Want("expiring-certificates", "a|/expired|2026-01-30T00:00:00Z|-2||; a|/soon|2026-02-21T00:00:00Z|20||")
	p.Want("expiring-certificates", "a|/expired|2026-01-30T00:00:00Z|-2||", "within=1w")
	p.Want("who-can-log-in", "a|keyed|key||F|; a|open|password|||")
}
