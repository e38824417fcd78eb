package ledger

import (
	"encoding/json"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

// A Host is a machine at an address.
type Host struct {
	Key      int64
	Name     string
	Endpoint transport.Endpoint
	Roles    []string // only from LiveHosts
}

type hostRow struct {
	Key      int64
	Name     string
	Endpoint []byte
	Roles    []string
}

func readHosts(tx *db.Tx, query string, args ...any) []*Host {
	var hosts []*Host
	for row := range db.Rows[hostRow](tx.Query(query, args...)) {
		host := &Host{Key: row.Key, Name: row.Name, Roles: row.Roles}
		tx.Fail(json.Unmarshal(row.Endpoint, &host.Endpoint))
		hosts = append(hosts, host)
	}
	return hosts
}

// Hosts reads the machines of the manifest. localhost, which always exists, counts only if it has a unit.
func Hosts(tx *db.Tx) []*Host {
	return readHosts(tx, `
		SELECT key, name, endpoint FROM host
		WHERE NOT retired AND name IN (SELECT name FROM machines) ORDER BY name`)
}

// LiveHosts reads the machines of the manifest, localhost too, and those that flags have named.
func LiveHosts(tx *db.Tx) []*Host {
	return readHosts(tx, `SELECT key, name, endpoint, roles FROM host WHERE NOT retired ORDER BY name`)
}

// JournalHosts reads the machines whose journals may have news of some units, or with nil keys of any. An empty
// list of machines admits any. One that has left the manifest counts only where it is named.
func JournalHosts(tx *db.Tx, keys []int64, machines []string) []*Host {
	const query = `
		SELECT key, name, endpoint FROM host h
		WHERE NOT undeclared
		  AND iif(?2 = '[]', NOT ?3 OR name IN (SELECT name FROM host WHERE NOT retired),
		          name IN (SELECT value FROM json_each(?2)))
		  AND (?3 OR key IN (SELECT i.host FROM json_each(?1) j CROSS JOIN instance i ON i.key = j.value))`
	return readHosts(tx, query, db.JSON(keys), db.JSON(machines), keys == nil)
}

// HasManagedUnits reports whether anything on a machine is more than an assertion.
func (h *Host) HasManagedUnits(tx *db.Tx) bool {
	return tx.Query(`SELECT 1 FROM instance WHERE host = ? AND NOT assertion`, h.Key).Exists()
}

// DeclaredHost reads the manifest's machine of that name, or one that has left it and still has ghosts. It may be nil.
func DeclaredHost(tx *db.Tx, name string) *Host {
	const query = `SELECT key, name, endpoint FROM host WHERE name = ? AND NOT undeclared ORDER BY retired LIMIT 1`
	if hosts := readHosts(tx, query, name); len(hosts) > 0 {
		return hosts[0]
	}
	return nil
}

// TroubledHosts reads the keys of the machines that could not be reached, or had a check time out, at the last try.
func TroubledHosts(tx *db.Tx) []int64 {
	return db.All[int64](tx.Query(`
		SELECT key FROM host WHERE NOT reachable
		UNION
		SELECT i.host FROM verdict v INDEXED BY unseen_units CROSS JOIN instance i ON i.key = v.instance
		WHERE (v.verdict = 'unknown' OR v.void = 'address') AND v.detail LIKE 'timeout%'`))
}

// AllHosts reads every machine at every address that the store has, retired ones too.
func AllHosts(tx *db.Tx) []*Host { return readHosts(tx, `SELECT key, name, endpoint FROM host`) }

// A hostCache gives the units of one machine one Host.
type hostCache map[int64]*Host

func (c hostCache) get(tx *db.Tx, key int64) *Host {
	if key != 0 && c[key] == nil {
		for _, host := range readHosts(tx, `SELECT key, name, endpoint FROM host WHERE key = ?`, key) {
			c[key] = host
		}
	}
	return c[key]
}

// A Contact is how the last attempt on a machine or a cluster went.
type Contact struct {
	Reached *bool // nil if there was none
	Detail  string
	At      string
}

// StoreContact stores whether a machine could be reached, if the attempt showed that.
func StoreContact(tx *db.Tx, run int64, host *Host, attempt *transport.Host) {
	tried, failure := attempt.Contact()
	if !tried {
		return
	}
	const lastContact = `SELECT reachable AS reached, detail, last_attempt AS at FROM host WHERE key = ?`
	before, exists := db.First[Contact](tx.Query(lastContact, host.Key))
	if !exists {
		return
	}
	reachable := failure == nil
	var detail string
	if !reachable {
		detail = resource.OneLine(failure.Error())
	}
	tx.Exec(`
		UPDATE host SET reachable = ?1, detail = ?2, last_attempt = ?3, last_contact = iif(?1, ?3, last_contact),
		       down_since = iif(?1, NULL, coalesce(down_since, ?3))
		WHERE key = ?4`, reachable, db.Null(detail), tx.Now, host.Key)
	if before.Reached == nil || *before.Reached != reachable { // the run may be one of facts
		ExpireCoverage(tx, OfChecks)
	}
	LogReachability(tx, Change{Subject: host.Name, Machine: host.Name, Detail: detail, Run: run}, before, reachable)
}

// LogReachability logs that a machine or cluster came or went, or is out of reach for another cause. A first contact
// is no change.
func LogReachability(tx *db.Tx, change Change, before Contact, reachable bool) {
	was := before.Reached == nil || *before.Reached
	// Only our own finding counts here. One outage shows as a refusal, a reset and an EOF in turn.
	if was == reachable && (reachable || resource.SameFinding(before.Detail, change.Detail)) {
		return
	}
	if before.Reached != nil {
		change.Old = reachability(was)
	}
	change.NotBefore = before.At
	change.Kind = "reachability"
	change.New = reachability(reachable)
	Log(tx, change)
}

func reachability(reachable bool) string {
	if reachable {
		return "reachable"
	}
	return "unreachable"
}
