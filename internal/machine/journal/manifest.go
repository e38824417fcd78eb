package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A Manifest says which file a project is applied from. A journal serves one, since each of two would take the other's
// entries for its own.
type Manifest struct {
	File  string   `json:"file"`            // absolute, and through symlinks
	Top   string   `json:"top,omitempty"`   // its repository's folder, if it has one
	Paths []string `json:"paths,omitempty"` // those that it has had there, newest first
}

// Label is what a stamp calls the manifest: its path in the repository, or else its whole path.
func (m Manifest) Label() string {
	if path, err := filepath.Rel(m.Top, m.File); err == nil && filepath.IsLocal(path) {
		return path
	}
	return m.File
}

// IsAnother reports whether a label names a second file that is here too. One that is gone has been renamed to this.
// Outside git, a file of the same name is a copy of this one.
func (m Manifest) IsAnother(label string) bool {
	name := filepath.Base(label)
	switch {
	case label == "", slices.Contains(m.Paths, label):
		return false
	case m.Top != "" && !filepath.IsAbs(label):
		return m.differsFrom(filepath.Join(m.Top, label))
	case name == filepath.Base(m.File):
		return false
	}
	return m.differsFrom(filepath.Join(filepath.Dir(m.File), name)) || filepath.IsAbs(label) && m.differsFrom(label)
}

// differsFrom is false unless both files are there.
func (m Manifest) differsFrom(path string) bool {
	ours, ourErr := os.Stat(m.File)
	other, otherErr := os.Stat(path)
	return ourErr == nil && otherErr == nil && !os.SameFile(ours, other)
}

func (m Manifest) admit(last Stamp) error {
	if !m.IsAnother(last.Manifest) {
		return nil
	}
	return fmt.Errorf("refused: the journal belongs to %q, and two manifests can't share one: give each its own name. "+
		"Change it in %q, and run `state load --rename`", last.Manifest, m.Label())
}
