package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

const storeKey = "store"

// FindStore returns the path that a manifest's key `store` names, or "" if it has none. Every command asks, so it
// parses only that key where it can. That also finds the store of a manifest that is broken elsewhere.
func FindStore(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || info.Size() > maxInputBytes) {
		return "", nil // a load says what is wrong with it
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !bytes.Contains(data, []byte(storeKey)) {
		return "", nil
	}
	if entry, isKnown := cutStoreEntry(data); isKnown {
		if store, err := parseStore(path, entry); err == nil {
			return store, nil
		}
	}
	return parseStore(path, data) // also for an error's true place
}

func parseStore(path string, data []byte) (string, error) {
	walker := yamldoc.NewWalker()
	root, failure := walker.Parse(path, data)
	if failure != nil {
		return "", Problems{*failure}
	}
	if !root.IsMapping() {
		return "", nil
	}
	entry, _ := yamldoc.Find(walker.Entries(root), storeKey)
	store, err := storePath(filepath.Dir(path), entry.Value)
	if err != nil {
		return "", Problems{entry.At.Problem(err.Error())}
	}
	return store, nil
}

// storePath checks and resolves the key's value. It returns "" if there is no such key.
func storePath(dir string, value yamldoc.Value) (string, error) {
	if value.Node == nil {
		return "", nil
	}
	text := value.Node.Value
	switch {
	case value.IsNull() || value.Node.IsBool || text == "" || strings.HasSuffix(text, "/"):
		return "", errors.New("store must be the path of a file, such as /var/lib/state/state.db")
	case strings.Contains(text, "{{") || strings.ContainsAny(text, "$\n"):
		return "", errors.New("store is a plain path, without params or variables: for one that varies, set STATE_DB")
	case strings.HasPrefix(text, "~") && (!strings.HasPrefix(text, "~/") || os.Getenv("HOME") == ""):
		return "", errors.New("store may start with ~ only as ~/, and where HOME is set")
	}
	return filepath.Clean(resolvePath(dir, text)), nil
}

var (
	// Comments, directives and the mark of a document's start.
	preamble = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\r?\n|%.*\n|---[ \t]*(?:#.*)?\r?\n)*`)
	// The key at the start of a line, and the lines that continue its value.
	blockStoreEntry = regexp.MustCompile(`\A["']?store["']?[ \t]*:.*(?:\n[ \t]+.*)*`)
	blockKeyStart   = regexp.MustCompile(`\A[\w"'$]`)
)

// cutStoreEntry returns a document with only that key, or an empty one if the key is absent. isKnown is false where
// only a parse of the whole can tell.
func cutStoreEntry(data []byte) (entry []byte, isKnown bool) {
	data = data[len(preamble.Find(data)):]
	if bytes.HasPrefix(data, []byte("{")) {
		return cutJSONStoreEntry(data)
	}
	var entries [][]byte
	for rest := data; len(rest) > 0; _, rest, _ = bytes.Cut(rest, []byte("\n")) {
		if bytes.HasPrefix(bytes.TrimLeft(rest, `"'`), []byte(storeKey)) && blockStoreEntry.Match(rest) {
			entries = append(entries, blockStoreEntry.Find(rest))
		}
	}
	if len(entries) == 1 {
		return entries[0], true
	}
	return nil, len(entries) == 0 && blockKeyStart.Match(data)
}

func cutJSONStoreEntry(data []byte) (entry []byte, isKnown bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil, false
		}
		if key == storeKey {
			return append([]byte(storeKey+": "), value...), true
		}
	}
	_, err := decoder.Token()
	return nil, err == nil
}

// checkStore refuses a manifest whose store is another to a full parse than to FindStore.
func (r *reader) checkStore(path string, value yamldoc.Value) {
	store, err := storePath(r.dir, value)
	if err != nil {
		r.Errorf(value.Place(), "%v", err)
		return
	}
	if found, err := FindStore(path); err == nil && found != store {
		r.Errorf(yamldoc.Place{File: path},
			"write the key store plainly at the start of a line, and start no other line with `store:`")
	}
}
