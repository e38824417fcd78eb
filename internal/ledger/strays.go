package ledger

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/journal"
)

// A Stray is a unit that a machine's journal has, and that the store lacks or has never had with that spec.
type Stray struct {
	ID       UnitID
	Host     *Host
	Entry    journal.Entry
	Unit     int64  // the key of the unit with its id, if there is one
	Searched string // the commit whose history was searched for it in vain
}

// leavesSomething reports whether an entry's unit has made something on the host, or owes a run.
func leavesSomething(e journal.Entry) bool { return e.Owes || len(MadeParts(e)) > 0 }

// MadeParts returns the keys of the parts that an entry says state has made.
func MadeParts(e journal.Entry) (parts []string) {
	for _, claim := range e.Claims {
		if Ownership(claim.Ownership) == made {
			parts = append(parts, claim.Part)
		}
	}
	return parts
}

func (h *Host) storeStrays(tx *db.Tx, entries []journal.Entry) {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
		encoded, err := json.Marshal(e)
		tx.Fail(err)
		tx.Exec(`
			INSERT INTO stray (host, path, entry) SELECT key, ?2, ?3 FROM host WHERE key = ?1
			ON CONFLICT DO UPDATE SET entry = ?3, searched = NULL WHERE entry <> ?3`, h.Key, e.Path, string(encoded))
	}
	tx.Exec(`DELETE FROM stray WHERE host = ? AND path NOT IN (SELECT value FROM json_each(?))`, h.Key, db.JSON(paths))
}

// Strays reads those that have no unit, in order of id.
func Strays(tx *db.Tx) []Stray {
	return slices.DeleteFunc(AllStrays(tx), func(s Stray) bool { return s.Unit != 0 })
}

// AllStrays also reads those that have.
func AllStrays(tx *db.Tx) (strays []Stray) {
	type row struct {
		ID         UnitID
		Host, Unit int64
		Entry      []byte
		Searched   string
	}
	hosts := hostCache{}
	for _, r := range db.All[row](tx.Query(`
		SELECT s.path || '@' || h.name AS id, s.host, s.entry, s.searched, i.key AS unit
		FROM stray s CROSS JOIN host h ON h.key = s.host
		LEFT JOIN instance i ON i.id = s.path || '@' || h.name AND i.is_unit
		ORDER BY 1`)) {
		stray := Stray{ID: r.ID, Host: hosts.get(tx, r.Host), Unit: r.Unit, Searched: r.Searched}
		tx.Fail(json.Unmarshal(r.Entry, &stray.Entry))
		strays = append(strays, stray)
	}
	return strays
}

// MarkSearched stores that a commit's history doesn't have the stray.
func (s Stray) MarkSearched(tx *db.Tx, commit string) {
	tx.Exec(`UPDATE stray SET searched = ? WHERE host = ? AND path = ?`, commit, s.Host.Key, s.Entry.Path)
}

// TakeIn gives the stray's record to a ghost that has just been stored for it.
func (s Stray) TakeIn(tx *db.Tx, ghost int64) {
	db.One[journalled](tx.Query(journalledSQL+` WHERE i.key = ?`, ghost)).takeIn(tx, s.Entry, mark{})
	s.Host.setMark(tx, s.Entry)
	s.drop(tx)
}

func (s Stray) drop(tx *db.Tx) {
	tx.Exec(`DELETE FROM stray WHERE host = ? AND path = ?`, s.Host.Key, s.Entry.Path)
}

// forgetStrays lets go of those that targets name by id, and returns their ids and the other targets.
func forgetStrays(tx *db.Tx, targets []string) (ids []UnitID, others []string) {
	others = slices.Clone(targets)
	for _, stray := range Strays(tx) {
		if i := slices.Index(others, stray.ID.String()); i >= 0 {
			others = slices.Delete(others, i, i+1)
			ids = append(ids, stray.ID)
			stray.markJournalDue(tx)
			stray.drop(tx)
		}
	}
	return ids, others
}

// markJournalDue is markJournalsDue for what has no unit.
func (s Stray) markJournalDue(tx *db.Tx) {
	s.Host.markDue(tx)
	tx.Exec(`
		INSERT INTO journal_mark (machine, address, path, serial, changed_at) VALUES (?1, ?2, ?3, 0, ?4)
		ON CONFLICT DO UPDATE SET changed_at = ?4`,
		s.Host.Name, s.Host.Endpoint.Route(), s.Entry.Path, time.Now().UnixMicro())
}
