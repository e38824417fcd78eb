package ledger

import (
	"maps"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/journal"
)

// A Sync compares one machine's journal with the store, path by path. The newer of the two wins.
type Sync struct {
	tx       *db.Tx
	host     *Host
	moves    Moves
	former   []string // the machine's other names
	entries  journal.Entries
	units    map[string]journalled // by path, at any address of the machine
	marks    map[string]mark
	movedTo  map[string]string // the paths that have been renamed since their entries were written
	strays   []journal.Entry
	outdated []int64
}

// TakeIn stores what other stores have written to the machine's journal, and marks the journal as due if it lacks
// something. While another apply holds the lock, a step that it has begun is left for later.
func (h *Host) TakeIn(tx *db.Tx, settings *JournalSettings, log journal.Log) *Sync {
	s := &Sync{
		tx:      tx,
		host:    h,
		moves:   settings.moves,
		former:  settings.moves.FormerMachines(h.Name),
		entries: log.Entries,
		marks:   h.marks(tx),
	}
	s.readUnits()
	s.followMoves()
	anyTaken := false
	for _, path := range s.paths() {
		anyTaken = s.takeIn(path, log.IsLocked) || anyTaken
	}
	h.storeStrays(tx, s.strays)
	if anyTaken {
		EndFailures(tx)
		s.readUnits()
	}
	if len(s.lacking()) > 0 {
		h.markDue(tx)
	}
	return s
}

func (s *Sync) readUnits() {
	s.units = map[string]journalled{}
	for u := range db.Rows[journalled](s.tx.Query(journalledSQL+` WHERE i.machine = ?`, s.host.Name)) {
		s.units[u.ID.Path()] = u
	}
}

// paths leaves out those whose unit is at another address, which may or may not lead to this same journal.
func (s *Sync) paths() []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(s.units)), maps.Keys(s.entries))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		u, exists := s.units[path]
		return exists && u.Host != s.host.Key
	})
}

// followMoves lets the entry of a renamed unit speak for its new name.
func (s *Sync) followMoves() {
	s.movedTo = map[string]string{}
	if len(s.moves) == 0 {
		return
	}
	for _, e := range s.entries.List() {
		to := s.newPathOf(e.Path)
		if to == "" || e.MovedTo != "" || e.Spec == "" && !e.Owes {
			continue
		}
		s.movedTo[e.Path] = to
		there := s.entries[to]
		// A move that is written late finds its unit adopted, which says less than the old entry.
		if there.Serial < e.Serial || there.MovedTo != "" || Origin(there.Origin) == Observed && e.Ran {
			e.Path = to
			e.Serial = max(e.Serial, there.Serial+1)
			s.entries[to] = e
		}
	}
}

// newPathOf is empty unless moved leads from a path that has no unit to one that has.
func (s *Sync) newPathOf(path string) string {
	if _, isInUse := s.units[path]; isInUse {
		return ""
	}
	for _, machine := range append([]string{s.host.Name}, s.former...) {
		to, toMachine := s.moves.Follow(IDOf(path, machine)).Split()
		if _, exists := s.units[to]; exists && toMachine == s.host.Name {
			return to
		}
	}
	return ""
}

// entryFor follows a move for a checkout that still has the old name, and not the new one.
func (s *Sync) entryFor(path string) journal.Entry {
	e := s.entries[path]
	u, exists := s.units[path]
	moved := s.entries.Follow(path)
	if _, hasBoth := s.units[moved.Path]; !exists || u.Condition == Ghost || hasBoth || moved.Serial == 0 {
		return e
	}
	moved.Path = path
	return moved
}

func (s *Sync) isNew(e journal.Entry) bool {
	m := s.marks[e.Path]
	return e.Serial > max(m.Serial, m.ChangedAt)
}

func (s *Sync) takeIn(path string, isLocked bool) (isTaken bool) {
	e := s.entryFor(path)
	u, exists := s.units[path]
	switch {
	case !exists:
		if s.isNew(e) && s.movedTo[path] == "" && leavesSomething(e) && !s.isAlias(path) {
			s.strays = append(s.strays, e)
		}
		return false
	case e.Running && isLocked:
		return false
	case !s.isNew(e):
		s.noteUnknownSpec(u, e)
		return u.resolveStandIn(s.tx)
	}
	s.noteUnknownSpec(u, e)
	before := u.Condition
	u.takeIn(s.tx, e, s.marks[path])
	s.host.setMark(s.tx, e)
	s.marks[path] = mark{Path: path, Serial: e.Serial, Debt: e.Debt}
	s.logTaken(u, before)
	return true
}

// noteUnknownSpec keeps the entry of a unit that has made things by a spec which the store lacks. An edit may have
// dropped some, and only that spec can remove them.
func (s *Sync) noteUnknownSpec(u journalled, e journal.Entry) {
	isUsual := e.Spec == u.Wanted.Spec || e.Spec == u.Record.Spec
	if !isUsual && len(MadeParts(e)) > 0 && !hasSpec(s.tx, e.Spec) {
		s.strays = append(s.strays, e)
	}
}

// isAlias reports whether a unit of ours goes by a name that has moved to the path.
func (s *Sync) isAlias(path string) bool {
	for old, e := range s.entries {
		if e.MovedTo != "" && s.entries.Follow(old).Path == path && s.units[old].Key != 0 {
			return s.units[old].Condition != Ghost
		}
	}
	return false
}

func (s *Sync) logTaken(u journalled, before Condition) {
	now := conditionOf(s.tx, u.Key)
	if now == before {
		return
	}
	if before == Current {
		s.outdated = append(s.outdated, u.Key)
	}
	Log(s.tx,
		Change{Kind: "adoption", Subject: u.ID.String(), Old: string(before), New: string(now), Detail: "journal"})
}

// Outdated returns the units that were current until the journal said otherwise.
func (s *Sync) Outdated() []int64 { return s.outdated }

// lacking returns what the store knows and the journal doesn't.
func (s *Sync) lacking() (entries []journal.Entry) {
	for _, path := range s.paths() {
		known := s.entryFor(path)
		u, exists := s.units[path]
		ours := u.entry(path)
		switch {
		case s.movedTo[path] != "":
			entries = append(entries, journal.Entry{Path: path, MovedTo: s.movedTo[path]})
		case s.isNew(known), !exists && known.MovedTo != "": // a stray, a running step, or a move that is done
		case !ours.Agrees(u.normalized(known)):
			entries = append(entries, ours)
		}
	}
	return entries
}

// Merged returns the journal with all that it lacked. It is for one who holds the lock.
func (s *Sync) Merged(source journal.Source) journal.Entries {
	for _, e := range s.lacking() {
		s.entries.Add(s.host.issue(s.tx, s.units[e.Path], e, s.entries[e.Path], source))
	}
	for path, u := range s.units { // as after an upgrade, or the project's first commit
		if e := s.entries[path]; e.Spec != "" && e.Commit == "" && u.Condition != Ghost {
			e.Source = source
			s.entries[path] = e
		}
	}
	return s.entries
}
