package decode

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"lukechampine.com/blake3"
)

// Settings stand for what an app's sources are rendered with: their paths, parameters and values, but not their
// revisions. They may hold a weak password, so they are never stored without a key. Empty is unknown.
type Settings string

// Keyed returns a digest of the settings that may be stored.
func (s Settings) Keyed(key string) string {
	if s == "" {
		return ""
	}
	sum := blake3.Sum256([]byte(key + string(s)))
	return hex.EncodeToString(sum[:8])
}

func (s objectSources) all() []objectSource {
	if len(s.Sources) == 0 && s.Source != nil {
		return []objectSource{*s.Source}
	}
	return s.Sources
}

// A settingsReader remembers the last that it read, since most of an object's sources are alike.
type settingsReader struct {
	text     []byte
	settings Settings
}

// read returns the settings of the first that has any sources.
func (r *settingsReader) read(choices ...objectSources) Settings {
	for _, choice := range choices {
		text := choice.format(func(holder secretHolder) []byte { return holder })
		if len(text) == 0 {
			continue
		}
		if !bytes.Equal(text, r.text) {
			sum := blake3.Sum256(choice.format(canonical))
			r.text = text
			r.settings = Settings(sum[:16])
		}
		return r.settings
	}
	return ""
}

func (s objectSources) format(formatTool func(secretHolder) []byte) (text []byte) {
	for _, source := range s.all() {
		if source.RepoURL == "" { // CD writes an empty source beside several
			continue
		}
		text = append(text, source.Path+"\x00"+source.Chart...)
		for _, tool := range []secretHolder{source.Helm, source.Kustomize, source.Plugin, source.Directory} {
			text = append(text, 0)
			text = append(text, formatTool(tool)...)
		}
	}
	return text
}

// canonical normalizes JSON, whether kubectl or argocd printed it. The latter writes out members that are empty.
func canonical(holder secretHolder) (text []byte) {
	if len(holder) == 0 {
		return nil
	}
	var members map[string]jsontext.Value
	_ = jsonv2.Unmarshal(holder, &members, lenient) // anything else has no members
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		_ = value.Format(lenient, jsontext.ReorderRawObjects(true))
		if string(value) != "null" && string(value) != "{}" {
			text = append(text, name+"\x01"...)
			text = append(text, value...)
		}
	}
	return text
}

// tools reads what it can. A part of the wrong type is left empty.
func (s objectSource) tools() (tools toolSettings) {
	_ = json.Unmarshal(s.Helm, &tools.Helm)
	_ = json.Unmarshal(s.Kustomize, &tools.Kustomize)
	_ = json.Unmarshal(s.Plugin, &tools.Plugin)
	_ = json.Unmarshal(s.Directory, &tools.Directory)
	return tools
}

// reads lists the paths of its repository that one of several sources is known to read: its folder, its value
// files, and those that the others take from it as $ref/file.
func (s objectSource) reads(all []objectSource) []string {
	var paths []string
	if s.Path != "" {
		paths = append(paths, path.Clean(s.Path))
	}
	for _, file := range s.tools().Helm.ValueFiles {
		switch {
		case strings.HasPrefix(file, "/"):
			paths = append(paths, path.Clean(file[1:]))
		case !strings.HasPrefix(file, "$") && !strings.Contains(file, "://"):
			paths = append(paths, path.Join(s.Path, file))
		}
	}
	for _, other := range all {
		for _, file := range other.tools().Helm.ValueFiles {
			if within, isOurs := strings.CutPrefix(file, "$"+s.Ref+"/"); isOurs {
				paths = append(paths, path.Clean(within))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
