package ledger

import (
	"time"

	"github.com/state/state/db"
)

// RecordAround gives an around the record that it always has. So it is current unless its after is owed.
func RecordAround(tx *db.Tx, key int64) {
	tx.Exec(`UPDATE state SET origin = 'observed', recorded_spec = wanted_spec WHERE instance = ?`, key)
}

// Members reads the units that an around stands around.
func Members(tx *db.Tx, around int64) []*Unit {
	return UnitsByKey(tx, db.All[int64](tx.Query(`SELECT needs FROM dependency WHERE unit = ?`, around)))
}

// RunsOn reads the machines that an around's commands run on.
func (u *Unit) RunsOn(tx *db.Tx) []*Host {
	names := u.Spec.Around().RunOn
	if len(names) == 0 {
		return []*Host{u.Host}
	}
	const query = `
		SELECT key, name, endpoint FROM host
		WHERE NOT retired AND name IN (SELECT value FROM json_each(?)) ORDER BY name`
	return readHosts(tx, query, db.JSON(names))
}

// NoteBoot stores which boot a reboot has begun to end, so that it isn't repeated after a crash. A new debt clears it.
func NoteBoot(tx *db.Tx, key int64, boot string) {
	tx.Exec(`UPDATE state SET boot = ?1 WHERE instance = ?2 AND boot IS NOT ?1`, db.Null(boot), key)
}

// BeginMaintenance keeps what goes wrong on the machine from now on out of the problems, for at most that long.
func (h *Host) BeginMaintenance(tx *db.Tx, atMost time.Duration) {
	tx.Exec(`
		UPDATE host SET maintenance_since = coalesce(maintenance_since, ?1), maintenance_until = unixepoch(?1) + ?2
		WHERE key = ?3`, tx.Now, int64(atMost.Seconds()), h.Key)
}

// EndMaintenance ends that of every machine. A store has one apply at a time.
func EndMaintenance(tx *db.Tx) {
	tx.Exec(`UPDATE host SET maintenance_since = NULL, maintenance_until = NULL WHERE maintenance_until IS NOT NULL`)
}

// An Interruption is a step of which the host may still be doing the rest.
type Interruption struct {
	Unit    *Unit
	BeganAt time.Time
}

// Interruptions reads the steps that didn't end well, and were an upgrade, a reboot, or on a machine that is drained.
func Interruptions(tx *db.Tx) (all []Interruption) {
	const query = `
		SELECT i.key, max(step.started_at) AS began_at
		FROM state s CROSS JOIN instance i ON i.key = s.instance CROSS JOIN step ON step.id = i.id
		WHERE s.failure IS NOT NULL AND (i.type IN ('upgrade', 'reboot') OR i.machine IN (
		        SELECT machine FROM instance CROSS JOIN state ON instance = key WHERE type = 'around' AND owes))
		GROUP BY i.key
		UNION
		SELECT i.key, max(step.started_at)
		FROM state s CROSS JOIN instance i ON i.key = s.instance CROSS JOIN step ON step.id = i.id
		WHERE s.boot IS NOT NULL OR s.owes AND i.type = 'around'
		GROUP BY i.key`
	type row struct {
		Key     int64
		BeganAt string
	}
	for _, r := range db.All[row](tx.Query(query)) {
		for _, u := range UnitsByKey(tx, []int64{r.Key}) {
			all = append(all, Interruption{Unit: u, BeganAt: time.Unix(Seconds(r.BeganAt), 0)})
		}
	}
	return all
}
