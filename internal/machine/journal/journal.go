// Package journal is the folder on a host in which the stores of one project meet: a lock, a stamp of the last apply,
// and a log of what was applied, and what is owed and owned.
package journal

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
)

// A Folder is a journal's place, as a word of shell.
type Folder string

// FolderOf gives a project its own folder beneath dir, or without one in state's usual place.
func FolderOf(dir, project string) Folder {
	parent := transport.Quote(dir)
	if rest, isInHome := strings.CutPrefix(dir, "~/"); isInHome {
		parent = `"$HOME"/` + transport.Quote(rest)
	}
	if dir == "" {
		parent = `"${XDG_STATE_HOME:-$HOME/.local/state}"/state/journal`
	}
	return Folder(parent + "/" + transport.Quote(fileName(project)))
}

// Siblings keeps those of some folders that stand beside this one, each once.
func (f Folder) Siblings(folders []Folder) (siblings []Folder) {
	parent := func(f Folder) string { return path.Dir(string(f)) }
	for _, other := range folders {
		if other != f && parent(other) == parent(f) && !slices.Contains(siblings, other) {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

func fileName(name string) string {
	escaped := url.PathEscape(name)
	if strings.HasPrefix(escaped, ".") {
		return "%2E" + escaped[1:]
	}
	return escaped
}

// A Stamp records one apply.
type Stamp struct {
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	Actor  string `json:"actor"`
	Time   string `json:"time"`
	Store  string `json:"store"`
	Token  string `json:"token"` // from NewToken

	Manifest string `json:"manifest,omitempty"` // its Label; format 10 wrote none
}

// NewToken names one apply. What comes before its dash is the same for all applies of one store, and not for a copy.
func NewToken(storeID, storePath string) string {
	controller, _ := os.Hostname()
	return resource.Digest([]byte(storeID + controller + storePath))[:12] + "-" + cryptorand.Text()
}

func (s Stamp) encode() string {
	text, _ := json.Marshal(s)
	return string(text)
}

// A Journal is one machine's, over one connection.
type Journal struct {
	Host     *transport.Host
	Folder   Folder
	Manifest Manifest
	Machine  string // has a log of its own, since two may be one host
	Ours     Stamp  // for all but Read

	// What the project and the machine were called before.
	FormerFolders  []Folder
	FormerMachines []string

	session int // the one that holds the lock
}

func (j *Journal) call(ctx context.Context, script string) (output string, err error) {
	result := j.Host.Call(ctx, j.Host.Sudo, script)
	switch {
	case result.Failure != nil:
		return "", result.Failure
	case result.Code != 0:
		return "", fmt.Errorf("the journal can't be used: %s; name another folder with the key journal",
			resource.OneLine(result.Output))
	case result.Cut:
		return "", errors.New("the journal passes the limit of 64 MiB")
	}
	return result.Output, nil
}

// A Log is a journal as one without the lock has read it.
type Log struct {
	Entries  Entries
	IsLocked bool // an apply is at work
}

// Read takes no lock, and writes nothing. It refuses another manifest's journal, and passes over a former folder that
// has become one.
func (j *Journal) Read(ctx context.Context) (Log, error) {
	output, err := j.call(ctx, j.readScript())
	if err != nil {
		return Log{}, err
	}
	first, rest, _ := strings.Cut(output, "\n")
	status, folder, _ := strings.Cut(first, " ")
	stamp, log, _ := strings.Cut(rest, "\n")
	var last Stamp
	_ = json.Unmarshal([]byte(stamp), &last) // Take reports a damaged one
	if err := j.Manifest.admit(last); err != nil {
		if folder != "former" {
			return Log{}, err
		}
		j.FormerFolders = nil
		return Log{Entries: Entries{}}, nil
	}
	return Log{Entries: parseEntries(log), IsLocked: status == "held"}, nil
}

// Take locks the journal, and reads it. last is the zero Stamp where no apply has been.
// After an error, the caller must still call Release.
//
// The lock lasts while this session or a step of this store is alive on the host.
func (j *Journal) Take(ctx context.Context) (last Stamp, entries Entries, err error) {
	mayLink := false
	for attempt := 1; ; attempt++ {
		output, err := j.call(ctx, j.takeScript(mayLink))
		if err != nil {
			return Stamp{}, nil, err
		}
		first, rest, _ := strings.Cut(output, "\n")
		outcome, process, _ := strings.Cut(first, " ")
		stamp, log, _ := strings.Cut(rest, "\n")
		last = Stamp{}
		stampErr := json.Unmarshal([]byte(cmp.Or(stamp, "{}")), &last)
		switch {
		case outcome == "former":
			mayLink = true
			if j.Manifest.IsAnother(last.Manifest) {
				j.FormerFolders = nil
			}
			continue
		case outcome == "taken" && stampErr != nil:
			return Stamp{}, nil, fmt.Errorf("the journal's file stamp is damaged, so remove it: %w", stampErr)
		case outcome == "taken":
			j.session = j.Host.Session(j.Host.Sudo)
			return last, parseEntries(log), j.Manifest.admit(last)
		// A holder may be just leaving. Two that ask at once both step back, and try again at other times.
		case outcome == "held" && attempt >= 3, attempt == 20:
			return Stamp{}, nil, fmt.Errorf("the machine's lock is held by %s, since %s, through its process %s: "+
				"wait for that to end, or if its apply is dead, run `kill %[3]s` on the host",
				cmp.Or(last.Actor, "another apply"), cmp.Or(last.Time, "just now"), process)
		}
		time.Sleep(rand.N(100 * time.Millisecond))
	}
}

// IsHeld is false before Take, and once its session is known to have ended.
func (j *Journal) IsHeld() bool { return j.session != 0 && j.session == j.Host.Session(j.Host.Sudo) }

// Rewrite stamps the journal as ours, and puts the entries in the place of its log.
func (j *Journal) Rewrite(ctx context.Context, entries []Entry) error {
	_, err := j.call(ctx, j.rewriteScript(entries))
	return err
}

// Append returns once the entries are on the host's disk.
func (j *Journal) Append(ctx context.Context, entries []Entry) error {
	_, err := j.call(ctx, j.appendScript(entries, true))
	return err
}

// AppendUnsynced is for entries that a power cut may lose.
func (j *Journal) AppendUnsynced(ctx context.Context, entries []Entry) error {
	_, err := j.call(ctx, j.appendScript(entries, false))
	return err
}

// Release leaves the lock in place if a step whose connection we lost is still running.
func (j *Journal) Release() {
	if j.IsHeld() {
		j.Host.Send(j.Host.Sudo, j.releaseScript())
	}
	j.session = 0
}
