package fact

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:embed sh/filesystems.sh
var filesystemsShell string

var filesystems = Kind{Name: "filesystems", script: fixed(filesystemsShell), read: readFilesystems}

type filesystem struct {
	SizeBytes   *int64 `json:"size_bytes,omitempty"`
	Source      string `json:"source,omitempty"`
	Type        string `json:"type,omitempty"`
	UsedPercent *int64 `json:"used_percent,omitempty"`
}

func readFilesystems(l *Listing, all lines) {
	sizes := map[string]filesystem{}
	for fields := range all.each("size", 3) {
		size, _ := strconv.ParseInt(fields[0], 10, 64)
		used, _ := strconv.ParseInt(fields[1], 10, 64)
		sizes[fields[2]] = filesystem{SizeBytes: &size, UsedPercent: &used}
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\043`, "#").Replace
	for fields := range all.each("mount", 3) {
		path := unescape(fields[0])
		measured, isMeasured := sizes[path]
		source := withoutPassword(unescape(fields[1]))
		steady := filesystem{SizeBytes: measured.SizeBytes, Source: source, Type: fields[2]}
		moving := filesystem{UsedPercent: measured.UsedPercent}
		if steady.Type == "zfs" { // its size is its use and what the pool has left
			moving.SizeBytes = steady.SizeBytes
			steady.SizeBytes = nil
		}
		if !isMeasured {
			l.missSize(path, steady.Type)
		}
		l.add(Row{Key: path, Name: path, Columns: columnsOf(steady), Moving: columnsOf(moving)})
	}
}

func (l *Listing) missSize(path, typeName string) {
	var why string
	if !strings.HasPrefix(typeName, "fuse.") { // a user's own mount is closed even to root
		why = "can't measure " + path
	}
	l.Gaps = append(l.Gaps, Gap{Column: "size_bytes", OfThisRow: true, Why: why}, Gap{Column: "used_percent", Why: why})
}

// withoutPassword takes it out of a source such as https://user:password@host.
func withoutPassword(source string) string {
	scheme, rest, isURL := strings.Cut(source, "//")
	at := strings.LastIndexByte(rest, '@')
	if user, _, hasPassword := strings.Cut(rest[:max(at, 0)], ":"); isURL && hasPassword {
		return scheme + "//" + user + rest[at:]
	}
	return source
}
