package service

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
)

// The service's folder is configuration, and so no place for a store.
const (
	systemFolder = "/etc/state"
	systemStore  = "/var/lib/state/state.db"
)

// findStore returns the store's path. It opens nothing.
func findStore(config Config, manifestPath string) (string, error) {
	switch {
	case config.DB != "":
		return config.DB, nil
	case manifestPath == "":
		if dir, _ := os.Getwd(); isSystemFolder(dir) {
			return systemStore, nil
		}
		return UserFile("state.db")
	case config.ReadsServer:
		return storeBeside(manifestPath), nil
	}
	return findProjectStore(manifestPath)
}

func findProjectStore(manifestPath string) (string, error) {
	beside := storeBeside(manifestPath)
	named, err := manifest.FindStore(manifestPath)
	switch {
	case errors.Is(err, fs.ErrPermission) && exists(beside): // one who may only query needn't read the manifest
		return beside, nil
	case err != nil:
		return "", fmt.Errorf("%w\nThe manifest may name its store, so fix that or give --db", err)
	}
	usual := defaultStore(manifestPath)
	path := cmp.Or(named, usual)
	if !isMissing(path) {
		return path, nil
	}
	for _, former := range []string{lastNamedStore(manifestPath), usual} {
		if exists(former) { // an empty store would know no hold, and no history
			return "", fmt.Errorf("the manifest's store is now %s, which doesn't exist, while %s does. To move that, "+
				"stop whatever uses it, make the new folder, run `state --db %s backup %s` as the new owner, "+
				"and delete it",
				path, former, transport.Quote(former), transport.Quote(path))
		}
	}
	return path, nil
}

// storeLink leads to the store that a manifest's key has last named. It is the user's, since a project's folder may be
// read-only.
func storeLink(manifestPath string) (string, error) {
	return UserFile(filepath.Join("stores", resource.Digest([]byte(manifestPath))[:16]))
}

// lastNamedStore is empty if there was none.
func lastNamedStore(manifestPath string) string {
	link, _ := storeLink(manifestPath)
	store, _ := os.Readlink(link)
	return store
}

// noteNamedStore fails in silence, since only a later edit of the key needs it.
func (s *Service) noteNamedStore() {
	isNamed := s.config.DB == "" && s.scratchDir == "" && s.storePath != defaultStore(s.manifestPath)
	link, err := storeLink(s.manifestPath)
	if err != nil || !isNamed || lastNamedStore(s.manifestPath) == s.storePath {
		return
	}
	_ = os.MkdirAll(filepath.Dir(link), 0o700)
	_ = os.Remove(link)
	_ = os.Symlink(s.storePath, link)
}

func defaultStore(manifestPath string) string {
	beside := storeBeside(manifestPath)
	hasOnlyItsOwn := exists(beside) && isMissing(systemStore)
	if isSystemFolder(filepath.Dir(manifestPath)) && !hasOnlyItsOwn {
		return systemStore
	}
	return beside
}

func storeBeside(manifestPath string) string {
	return filepath.Join(filepath.Dir(manifestPath), ".state", "state.db")
}

func isSystemFolder(dir string) bool { return isSameFile(dir, systemFolder) }

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// A path in a folder that this user may not enter neither exists nor is missing.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// isSharedStore reports whether a store that no flag named is outside the project, so that each checkout leads to it.
func isSharedStore(config Config, manifestPath, storePath string) bool {
	if config.DB != "" || manifestPath == "" {
		return config.DB == "" && storePath == systemStore
	}
	inner, err := filepath.Rel(filepath.Dir(manifestPath), storePath)
	return err != nil || !filepath.IsLocal(inner)
}

// refuseRoot keeps root from observing for the service. Root sees what the service can't, so problems would end and
// begin again. And it would run commands from a store that another user can write.
func (s *Service) refuseRoot() error {
	isOfService := s.storePath == systemStore || isSystemFolder(filepath.Dir(s.manifestPath))
	if s.config.DB != "" || s.scratchDir != "" || !isOfService || !db.IsAnothersForRoot(filepath.Dir(s.storePath)) {
		return nil
	}
	return fmt.Errorf("%s is the service's store, so run this as its user, as with `sudo -u state`", s.storePath)
}

func (s *Service) warnOfUnusedStore() {
	if s.config.DB != "" || s.manifestPath == "" {
		return
	}
	beside := storeBeside(s.manifestPath)
	if exists(beside) && exists(s.storePath) && !isSameFile(beside, s.storePath) {
		s.warn(fmt.Sprintf("the store is %s, so %s is unused: delete it, or move it away", s.storePath, beside))
	}
}

// makeStoreFolder has git ignore .state, or a folder that it makes in the project. Any other isn't ours to mark.
func (s *Service) makeStoreFolder() error {
	dir := filepath.Dir(s.storePath)
	isOurs := s.storePath == storeBeside(s.manifestPath) || !s.storeIsShared && isMissing(dir)
	if s.config.DB != "" || !isOurs {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}
