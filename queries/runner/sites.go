package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal"
)

// What SQLite, state and Litestream keep beside a store.
var besideAStore = []string{"-wal", "-shm", "-journal", "-locks", ".token", ".signed-out", "-litestream", "-txid"}

// findSites keeps a plain path whose file is missing, so that it is named as a site that can't be read.
func findSites(patterns []string) ([]reader.Site, error) {
	var paths []string
	for _, pattern := range patterns {
		matches, err := matchStores(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range matches {
			path, err := filepath.Abs(path)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return nameSites(slices.Compact(paths)), nil
}

func matchStores(pattern string) ([]string, error) {
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{pattern}, nil
	}
	matches, err := filepath.Glob(pattern)
	if err != nil {
		return nil, refusal.Invalid.Errorf("--across %s: %w", pattern, err)
	}
	matches = slices.DeleteFunc(matches, func(path string) bool {
		return slices.ContainsFunc(besideAStore, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
	})
	if len(matches) == 0 {
		return nil, refusal.Unavailable.Errorf("--across %s matches no file", pattern)
	}
	return matches, nil
}

// nameSites names each after its file, without the extension. Where two would have one name, as with sites/*/state.db,
// all are named by the part of their paths that differs.
func nameSites(paths []string) []reader.Site {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		names = differingParts(paths)
	}
	sites := make([]reader.Site, len(paths))
	for i, path := range paths {
		sites[i] = reader.Site{Name: names[i], Path: path}
	}
	slices.SortFunc(sites, func(a, b reader.Site) int { return strings.Compare(a.Name, b.Name) })
	return sites
}

func differingParts(paths []string) []string {
	parts := make([][]string, len(paths))
	for i, path := range paths {
		parts[i] = strings.Split(path, "/")
	}
	for range 2 { // from the front, and then from the back
		for !slices.ContainsFunc(parts, func(p []string) bool { return len(p) == 1 || p[0] != parts[0][0] }) {
			for i := range parts {
				parts[i] = parts[i][1:]
			}
		}
		for _, p := range parts {
			slices.Reverse(p)
		}
	}
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = strings.Join(p, "/")
	}
	return names
}
