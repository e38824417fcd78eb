package resource

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/transport"
)

const filesPerJob = 200

// addFileJobs checks files in batches. When a batch hangs, each of its files gets a job of its
// own in the retries, so that one dead mount doesn't cost the others their verdicts.
func addFileJobs(first, retries *round, files []pendingCheck) {
	for batch := range slices.Chunk(files, filesPerJob) {
		job := transport.Job{Script: fileScript(batch), Timeout: longestTimeout(batch), Keep: mostFacts}
		first.add(job, func(result transport.Result) {
			if result.Failure != nil && result.Failure.Cause == transport.Timeout && len(batch) > 1 {
				for i := range batch {
					addFileJobs(retries, nil, batch[i:i+1])
				}
				return
			}
			judgeFiles(batch, result)
		})
	}
}

// fileLabel is the name that a path's facts are printed under. Tools differ in how they print an odd
// name, so such a path is looked at on its own, under its number.
func fileLabel(number int, path string) (label string, plain bool) {
	if strings.HasPrefix(path, "~") || strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r == '\\' || r > '~' }) {
		return "#" + strconv.Itoa(number), false
	}
	return anchored(path), true
}

const statFormat = "stat %f:%u:%g:%U:%G:"

// fileScript prints lines of "stat MODE:UID:GID:OWNER:GROUP:LABEL", "DIGEST  LABEL", "link NUMBER HEX" and "why NUMBER WORD".
func fileScript(batch []pendingCheck) string {
	var script strings.Builder
	var plainPaths []string
	tools := []string{"stat"}
	for number, check := range batch {
		file := check.Spec.Fields.(*File)
		path := shellPath(file.Path)
		label, plain := fileLabel(number, file.Path)
		fmt.Fprintf(&script, "there %d %s", number, path)
		if plain {
			plainPaths = append(plainPaths, path)
		} else {
			fmt.Fprintf(&script, " && stat -c '%s%s' %s", statFormat, label, path)
		}
		switch {
		case file.State == "symlink":
			tools = append(tools, "readlink", "od")
			fmt.Fprintf(&script, " && echo link %d $(readlink %s | od -An -v -tx1)", number, path)
		case file.claimsContent(check.Ignored) && plain:
			tools = append(tools, "sha256sum")
			fmt.Fprintf(&script, ` && regular %s && set -- "$@" %[1]s`, path)
		case file.claimsContent(check.Ignored):
			tools = append(tools, "sha256sum")
			fmt.Fprintf(&script, ` && regular %s && sum=$(sha256sum <%[1]s) && echo "${sum%%%% *}  %s"`, path, label)
		}
		script.WriteByte('\n')
	}
	if len(plainPaths) > 0 {
		fmt.Fprintf(&script, "stat -c '%s%%n' %s\n", statFormat, strings.Join(plainPaths, " "))
	}
	return "for tool in " + strings.Join(sortedSet(tools), " ") + `; do
	command -v "$tool" >/dev/null || { echo "$tool"; exit 127; }
done
exec 2>/dev/null
` + whyMissing + `there() { [ -e "$2" ] || [ -L "$2" ] || { echo "why $1 $(why_missing "$2")"; false; }; }
regular() { [ -f "$1" ] && [ ! -L "$1" ]; }
` + script.String() + `[ $# = 0 ] || sha256sum "$@"
exit 0
`
}

func judgeFiles(batch []pendingCheck, result transport.Result) {
	stats, digests, notes := map[string]fileFacts{}, map[string]string{}, map[string]string{}
	for line := range strings.Lines(result.Output) {
		word, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch parts := strings.SplitN(rest, ":", 6); {
		case word == "stat" && len(parts) == 6:
			if mode, err := strconv.ParseUint(parts[0], 16, 32); err == nil {
				named := func(name string) string { return strings.TrimPrefix(name, "UNKNOWN") }
				stats[parts[5]] = fileFacts{
					kind: fileKind(uint32(mode)), mode: uint32(mode),
					uid: parts[1], gid: parts[2], owner: named(parts[3]), group: named(parts[4]),
				}
			}
		case word == "why", word == "link":
			number, note, _ := strings.Cut(rest, " ")
			notes[word+number] = note
		case len(word) == 64:
			digests[strings.TrimPrefix(rest, " ")] = word
		}
	}
	for number, check := range batch {
		if result.Failure != nil {
			*check.verdict = unknown("%v", result.Failure)
			continue
		}
		if result.Code != 0 {
			*check.verdict = couldNotLook(result)
			continue
		}
		file := check.Spec.Fields.(*File)
		label, _ := fileLabel(number, file.Path)
		seen, found := stats[label]
		switch why := notes["why"+strconv.Itoa(number)]; {
		case why == "missing":
			seen = fileFacts{}
		case why != "":
			seen.obstacle = why
		case !found:
			seen.obstacle = "unreadable"
		}
		target, _ := hex.DecodeString(strings.ReplaceAll(notes["link"+strconv.Itoa(number)], " ", ""))
		seen.digest, seen.target = digests[label], strings.TrimSuffix(string(target), "\n")
		*check.verdict = file.judge(seen, check.Ignored)
	}
}
