package ledger

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/journal"
	"github.com/state/state/internal/machine/transport"
)

// JournalSettings say where the project's journals are, and how to read them.
type JournalSettings struct {
	Folder        journal.Folder
	FormerFolders []journal.Folder
	Manifest      journal.Manifest
	moves         Moves
}

// ReadJournalSettings returns nil for a project that keeps no journal.
func ReadJournalSettings(tx *db.Tx) *JournalSettings {
	type row struct {
		Folder          journal.Folder
		FormerFolders   []journal.Folder
		Manifest, Moves []byte
	}
	project := db.One[row](tx.Query(`
		SELECT journal AS folder, former_journals AS former_folders, coalesce(moves, '{}') AS moves,
		       coalesce(journal_manifest, '{}') AS manifest
		FROM project`))
	if project.Folder == "" {
		return nil
	}
	settings := &JournalSettings{Folder: project.Folder, FormerFolders: project.FormerFolders}
	tx.Fail(json.Unmarshal(project.Manifest, &settings.Manifest))
	tx.Fail(json.Unmarshal(project.Moves, &settings.moves))
	return settings
}

// Over returns a machine's journal, to be reached over a connection.
func (s *JournalSettings) Over(connection *transport.Host, machine string) *journal.Journal {
	return &journal.Journal{
		Host:           connection,
		Folder:         s.Folder,
		FormerFolders:  s.FormerFolders,
		Manifest:       s.Manifest,
		Machine:        machine,
		FormerMachines: s.moves.FormerMachines(machine),
	}
}

// markJournalsDue is for records that move without a step on their hosts. Until the next apply has synced a journal,
// such a record is newer than all that is in it.
func markJournalsDue(tx *db.Tx, keys []int64) {
	if !tx.Query(`SELECT 1 FROM project WHERE journal IS NOT NULL`).Exists() {
		return
	}
	markHostsDue(tx, keys)
	tx.Exec(`
		INSERT INTO journal_mark (machine, address, path, serial, changed_at)
		SELECT h.name, h.address, substr(i.id, 1, instr(i.id, '@') - 1), 0, ?2
		FROM json_each(?1) j CROSS JOIN instance i ON i.key = j.value CROSS JOIN host h ON h.key = i.host
		WHERE TRUE
		ON CONFLICT DO UPDATE SET changed_at = ?2`, db.JSON(keys), time.Now().UnixMicro())
}

func markHostsDue(tx *db.Tx, units []int64) {
	tx.Exec(`
		UPDATE host SET journal_due = 1
		WHERE key IN (SELECT i.host FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value) AND NOT journal_due`,
		db.JSON(units))
}

func (h *Host) markDue(tx *db.Tx) {
	tx.Exec(`UPDATE host SET journal_due = 1 WHERE key = ? AND NOT journal_due`, h.Key)
}

// DueHosts reads the machines whose journals lack something that the store knows, but for those that are held.
func DueHosts(tx *db.Tx) []*Host {
	return readHosts(tx, `
		SELECT key, name, endpoint FROM host
		WHERE journal_due AND name NOT IN (SELECT subject FROM internal_held WHERE subject_type = 'machine')
		ORDER BY name`)
}

// MarkJournalSynced clears the host's journal_due flag.
func (h *Host) MarkJournalSynced(tx *db.Tx) {
	tx.Exec(`UPDATE host SET journal_due = 0 WHERE key = ? AND journal_due`, h.Key)
}

// A mark is how far the store and a journal have agreed on one path.
type mark struct {
	Path      string
	Serial    int64  // of the newest entry that the store has taken in or written
	Debt      string // that entry's
	ChangedAt int64  // as a serial: when the record last moved without an entry
}

func (h *Host) marks(tx *db.Tx) map[string]mark {
	const query = `SELECT path, serial, debt, changed_at FROM journal_mark WHERE machine = ? AND address = ?`
	marks := map[string]mark{}
	for m := range db.Rows[mark](tx.Query(query, h.Name, h.Endpoint.Route())) {
		marks[m.Path] = m
	}
	return marks
}

// setMark moves a path's mark on, at least to the entry's serial, and returns it.
func (h *Host) setMark(tx *db.Tx, e journal.Entry) (serial int64) {
	return db.One[int64](tx.Query(`
		INSERT INTO journal_mark (machine, address, path, serial, debt) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET serial = max(serial + 1, ?4), debt = ?5, changed_at = NULL
		RETURNING serial`,
		h.Name, h.Endpoint.Route(), e.Path, e.Serial, db.Null(e.Debt)))
}

// MoveMark gives a unit's mark to its new id.
func MoveMark(tx *db.Tx, from, to UnitID) {
	tx.Exec(`UPDATE OR REPLACE journal_mark SET machine = ?, path = ? WHERE machine = ? AND path = ?`,
		to.Machine(), to.Path(), from.Machine(), from.Path())
}

// A journalled is a unit as far as a journal cares.
type journalled struct {
	Key, Host            int64
	ID                   UnitID
	Assertion, Checkable bool
	Condition            Condition
	Wanted               Hashes
	Record               Record
	Debt, Boot           string
	Owes                 bool
	Claims               []journal.Claim
}

const journalledSQL = `
	SELECT i.key, i.host, i.id, i.assertion OR i.type = 'around' AS assertion, i.checkable,
	       s.condition, s.debt, s.boot, s.owes > 0 AS owes,
	       s.wanted_spec AS "wanted.spec", s.wanted_triggers AS "wanted.triggers",
	       s.recorded_spec AS "record.spec", s.recorded_triggers AS "record.triggers",
	       s.origin AS "record.origin", s.applied_at AS "record.applied_at", s.failed AS "record.failed",
	       (SELECT json_group_array(json_object('part', part, 'place', place, 'standing', standing, 'stamp', stamp))
	        FROM claim WHERE instance = i.key) AS claims
	FROM instance i CROSS JOIN state s ON s.instance = i.key`

// entry has only the debt of an assertion or an around, since a journal is about what state changes.
func (u journalled) entry(path string) journal.Entry {
	e := journal.Entry{Path: path, Debt: u.Debt, Owes: u.Owes}
	if u.Assertion || !u.Record.Exists() {
		return e
	}
	e.Spec = realHash(u.Record.Spec)
	e.Triggers, _ = u.Record.WithoutRotation()
	e.Boot = u.Boot
	e.Origin = string(u.Record.Origin)
	e.AppliedAt = u.Record.AppliedAt
	e.Failed = u.Record.Failed
	e.Ran = u.Record.Origin != Observed && !u.Record.Failed
	e.Claims = slices.SortedFunc(slices.Values(u.Claims), func(a, b journal.Claim) int {
		return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.Place, b.Place))
	})
	return e
}

// Entries returns those of some units of the machine, as newer than the known ones. One that is gone has no record.
func (h *Host) Entries(tx *db.Tx, ids []UnitID, known journal.Entries, source journal.Source) []journal.Entry {
	entries := make([]journal.Entry, len(ids))
	for i, id := range ids {
		u := db.One[journalled](tx.Query(journalledSQL+` WHERE i.id = ? AND i.is_unit AND i.host = ?`, id, h.Key))
		entries[i] = h.issue(tx, u, u.entry(id.Path()), known[id.Path()], source)
	}
	return entries
}

// IDsOn returns the ids of those of some units that are on the machine.
func (h *Host) IDsOn(tx *db.Tx, keys []int64) []UnitID {
	if len(keys) == 0 {
		return nil
	}
	const query = `SELECT i.id FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value WHERE i.host = ? ORDER BY 1`
	return db.All[UnitID](tx.Query(query, db.JSON(keys), h.Key))
}

// issue numbers an entry by the clock, so that two stores which crash can't come to use one serial for two entries.
func (h *Host) issue(tx *db.Tx, u journalled, e, before journal.Entry, source journal.Source) journal.Entry {
	switch {
	case e.Spec == "":
	case u.Condition == Ghost: // this commit lacks it
		e.Source = before.Source
	case u.Record.Spec != u.Wanted.Spec && before.Spec != "" && before.Commit != "": // or lacks the spec of its record
		e.Source = before.Source
	default:
		e.Source = source
	}
	if e.Spec != "" && e.AppliedAt == before.AppliedAt {
		e.Secrets = before.Secrets
	}
	e.Serial = max(time.Now().UnixMicro(), before.Serial+1)
	e.Serial = h.setMark(tx, e)
	return e
}
