package journal

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An Entry is what one store last knew of one unit. The journal is a log of them, one to a line.
// One without a Spec says that the unit has no record.
type Entry struct {
	Path   string `json:"path"`   // the unit's id without its machine
	Serial int64  `json:"serial"` // of two entries for one path, the higher holds

	Spec      string `json:"spec,omitempty"` // the hashes of its record
	Triggers  string `json:"triggers,omitempty"`
	Origin    string `json:"origin,omitempty"` // format 10 wrote none
	AppliedAt string `json:"applied_at,omitempty"`
	Ran       bool   `json:"ran,omitempty"`     // it was applied with those hashes, and didn't just pass
	Failed    bool   `json:"failed,omitempty"`  // its last step failed, or hasn't been seen to end
	Running   bool   `json:"running,omitempty"` // it was written as that step began

	Debt   string  `json:"debt,omitempty"` // names the last run that it owed
	Owes   bool    `json:"owes,omitempty"` // that run is still owed
	Claims []Claim `json:"holdings,omitempty"`

	Secrets string `json:"secrets,omitempty"` // the salted fingerprint of those that a task ran with
	Boot    string `json:"boot,omitempty"`    // the one that a reboot has begun to end

	MovedTo string `json:"moved_to,omitempty"` // the path whose entry has taken this one's place

	Source
}

// A Source is where a unit was declared. It is empty outside a repository.
type Source struct {
	Manifest string `json:"manifest,omitempty"` // its path in the repository
	Commit   string `json:"commit,omitempty"`   // it or a later one has the unit
}

// A Claim says who owns one part of a unit.
type Claim struct {
	Part      string `json:"part"`
	Place     string `json:"place,omitempty"`
	Ownership string `json:"standing"`
	Stamp     string `json:"stamp,omitempty"`
}

// Agrees reports whether two entries say the same of what was applied, and of what is owed and owned.
func (e Entry) Agrees(other Entry) bool {
	sameRecord := e.Spec == other.Spec && e.Triggers == other.Triggers && e.Failed == other.Failed
	sameDebt := e.Owes == other.Owes && (!e.Owes || e.Debt == other.Debt)
	return sameRecord && sameDebt && e.MovedTo == other.MovedTo && slices.Equal(e.Claims, other.Claims)
}

// Entries are the newest of each path.
type Entries map[string]Entry

// Add keeps those that are newer.
func (all Entries) Add(entries ...Entry) {
	for _, e := range entries {
		if e.Serial > all[e.Path].Serial {
			all[e.Path] = e
		}
	}
}

// List has them in order of path.
func (all Entries) List() []Entry {
	return slices.SortedFunc(maps.Values(all), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

// Follow returns a path's entry, or the entry of the path that it has moved to.
func (all Entries) Follow(path string) Entry {
	e := all[path]
	for hops := 0; e.MovedTo != "" && hops < len(all); hops++ {
		e = all[e.MovedTo]
	}
	return e
}

// parseEntries passes over a line that a crash or a full disk has cut. The change that it announced was never made.
func parseEntries(log string) Entries {
	all := Entries{}
	for line := range strings.Lines(log) {
		var e Entry
		if json.Unmarshal([]byte(line), &e) == nil {
			all.Add(e)
		}
	}
	return all
}

// formatEntries starts on a new line, in case the last one was cut.
func formatEntries(entries []Entry) string {
	var log strings.Builder
	log.WriteByte('\n')
	encoder := json.NewEncoder(&log)
	for _, e := range entries {
		_ = encoder.Encode(e)
	}
	return log.String()
}
