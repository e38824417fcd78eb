package resource

import (
	"errors"
	"fmt"
	"slices"
)

// A Change is what applying a spec needs beyond the spec.
type Change struct {
	Source    []byte  // the bytes of a file's source
	Triggered bool    // it is paying for something that came through triggers
	Untouched Ignored // keys that an existing file keeps as they are
	Preview   bool    // the script is for reading: secrets and content stay out of it
}

// A Removal is what destroying a recorded spec needs beyond the spec.
type Removal struct {
	Command string   // a task's destroy, as the manifest last had it
	Kept    []string // claims that live units hold
	Aliases []string // their paths that may be the same file, which only the host can tell
	Preview bool
}

// A script's last words when it found its subject there, and so didn't make that ours.
const (
	foundThere = "it was there already, and was only adjusted"
	endAsFound = "echo '" + foundThere + "'; exit 0\n"
)

// OnlyAdjusted reports from an apply's output that it changed the attributes of something that was there.
func OnlyAdjusted(output string) bool { return lastLine(output) == foundThere }

type applier interface{ applyScript(Change) string }

type remover interface {
	present() bool
	removeScript(Removal) string
}

// ApplyScript returns the script that brings a host to the spec.
func (s Spec) ApplyScript(change Change) (string, error) {
	fields, err := s.runnable(change.Preview)
	if err != nil {
		return "", err
	}
	if a, ok := fields.(applier); ok && !s.Assertion() {
		return a.applyScript(change), nil
	}
	return "", fmt.Errorf("this %s has nothing to run", s.Type)
}

// DestroyScript returns the script that undoes the spec.
func (s Spec) DestroyScript(removal Removal) (string, error) {
	if _, err := s.runnable(true); err != nil {
		return "", err
	}
	if task, ok := s.Fields.(*Task); ok {
		if removal.Preview {
			return task.inWorkingDir(removal.Command), nil
		}
		command, err := reveal(removal.Command)
		return task.inWorkingDir(command), err
	}
	if r, ok := s.Fields.(remover); ok {
		return r.removeScript(removal), nil
	}
	return "", fmt.Errorf("this %s has nothing to undo", s.Type)
}

// RunsUsersCommand reports whether the spec's scripts hold a user's own text, and so want bash.
func (s Spec) RunsUsersCommand() bool {
	file, isFile := s.Fields.(*File)
	return s.Type == "task" || isFile && file.Validate != ""
}

func (s Spec) runnable(keepSecrets bool) (Fields, error) {
	if s.Unsupported != "" {
		return nil, errors.New(Unsupported(s.Unsupported).Detail)
	}
	if keepSecrets {
		return s.Fields, nil
	}
	return s.revealed()
}

// sortedSet spells a list whose order means nothing one way.
func sortedSet(words []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// isWord reports whether a name can be passed to a tool without being taken for an option or a pattern.
func isWord(name string) bool {
	for i, r := range name {
		if r <= ' ' || r == 0x7f || i == 0 && r == '-' || slices.Contains([]rune("*?[]/,"), r) {
			return false
		}
	}
	return name != ""
}
