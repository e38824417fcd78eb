package service

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/state/state/internal/manifest"
	"github.com/state/state/queries/policy"
)

// findManifest returns the path of the manifest that was named, or else of the nearest one, or else nothing.
func findManifest(named string) (string, error) {
	if named != "" {
		return inRealFolder(named)
	}
	nearest, err := manifest.Find()
	if err != nil || nearest == "" {
		return "", err
	}
	return inRealFolder(nearest)
}

// inRealFolder gives a path by its folder's real one, so that a checkout has one name however it is reached.
func inRealFolder(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	return path, nil
}

// UserFile is the path of a file that belongs to the user, and to no project.
func UserFile(name string) (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "state", name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w, so name a store with --db", err)
	}
	return filepath.Join(home, ".local", "state", "state", name), nil
}

// queriesDir holds the user's own saved queries.
func (s *Service) queriesDir() string { return policy.Folder(s.manifestPath) }
