package resource

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

const filesPerJob = 200

// addFileJobs checks files in batches. When a batch hangs, each of its files gets a job of its
// own in the retries, so that one dead mount doesn't cost the others their verdicts.
func addFileJobs(first, retries *round, files []pendingCheck) {
	for batch := range slices.Chunk(files, filesPerJob) {
		job := transport.Job{Script: fileScript(batch), Timeout: longestTimeout(batch), Keep: maxFacts}
		job.Light = len(batch) == 1
		first.add(job, func(result transport.Result) {
			if result.Failure != nil && result.Failure.Cause == transport.Timeout && len(batch) > 1 {
				for _, i := range scattered(len(batch)) {
					addFileJobs(retries, nil, batch[i:i+1])
				}
				return
			}
			judgeFiles(batch, result)
		})
	}
}

// scattered gives the numbers below count with neighbours far apart, and always in the same order. The files of one
// mount tend to stand together, and their timeouts in a row would be taken for a machine that hangs.
func scattered(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	slices.SortFunc(numbers, func(a, b int) int { return cmp.Compare(bits.Reverse(uint(a)), bits.Reverse(uint(b))) })
	return numbers
}

// fileLabel is the name that a path's facts are printed under. Tools differ in how they print an odd
// name, so such a path is looked at on its own, under its number.
func fileLabel(number int, path string) (label string, plain bool) {
	isOdd := func(r rune) bool { return r < ' ' || r == '\\' || r > '~' }
	if strings.HasPrefix(path, "~") || strings.ContainsFunc(path, isOdd) {
		return "#" + strconv.Itoa(number), false
	}
	return anchored(path), true
}

//go:embed sh/file_check.sh
var fileCheckShell string

var fileCheckFunctions = shell.Compact(shell.Common, shell.WhyMissing, fileCheckShell)

// fileScript runs one stat and one sha256sum for all the plain paths of a batch. See sh/file_check.sh.
func fileScript(batch []pendingCheck) string {
	var calls script
	var toStat, toDigest []string
	tools := []string{"stat"}
	for i, check := range batch {
		file := check.file
		number, path := strconv.Itoa(i), shellPath(file.Path)
		label, plain := fileLabel(i, file.Path)
		switch {
		case !plain:
			calls.add(shell.CallWords("stat_one", number, path, transport.Quote(label)))
		case len(batch) == 1:
			calls.add(shell.CallWords("stat_one", number, path, "%n"))
		default:
			calls.add(shell.CallWords("there", number, path))
			toStat = append(toStat, path)
		}
		switch {
		case file.State == "symlink":
			tools = append(tools, "readlink", "od")
			calls.add(shell.CallWords("print_link", number, path))
		case file.claimsContent(check.ignored) && plain:
			tools = append(tools, "sha256sum")
			toDigest = append(toDigest, path)
		case file.claimsContent(check.ignored):
			tools = append(tools, "sha256sum")
			calls.add(shell.CallWords("digest_one", path, transport.Quote(label)))
		}
	}
	if len(toStat) > 0 {
		calls.add(shell.CallWords("stat_all", toStat...))
	}
	if len(toDigest) > 0 {
		calls.add(shell.CallWords("digest_all", toDigest...))
	}
	calls.call("exit", "0")
	return fileCheckFunctions + shell.Call("start_check", sortedSet(tools)...) + calls.String()
}

func judgeFiles(batch []pendingCheck, result transport.Result) {
	listing := readFileListing(result.Output)
	for number, check := range batch {
		switch {
		case result.Failure != nil:
			*check.judgement = unknown("%v", result.Failure)
		case result.Code != 0:
			*check.judgement = CouldNotLook(result)
		default:
			*check.judgement = check.file.judge(listing.factsOf(number, check.file.Path), check.ignored)
		}
	}
}

// A fileListing is what fileScript printed.
type fileListing struct {
	stats   map[string]fileFacts // by label
	digests map[string]string    // by label
	links   map[string]string    // by number
	whys    map[string]string    // by number
}

func readFileListing(output string) fileListing {
	l := fileListing{
		stats:   map[string]fileFacts{},
		digests: map[string]string{},
		links:   map[string]string{},
		whys:    map[string]string{},
	}
	for line := range strings.Lines(output) {
		word, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		number, note, _ := strings.Cut(rest, " ")
		switch {
		case word == "stat":
			l.addStat(rest)
		case word == "link":
			l.links[number] = note
		case word == "why":
			l.whys[number] = note
		case len(word) == hex.EncodedLen(sha256.Size):
			l.digests[strings.TrimPrefix(rest, " ")] = word
		}
	}
	return l
}

func (l fileListing) addStat(text string) {
	parts := strings.SplitN(text, ":", 6)
	mode, err := strconv.ParseUint(parts[0], 16, 32)
	if len(parts) != 6 || err != nil {
		return
	}
	l.stats[parts[5]] = fileFacts{
		kind:  fileKind(uint32(mode)),
		mode:  uint32(mode),
		uid:   parts[1],
		gid:   parts[2],
		owner: strings.TrimPrefix(parts[3], "UNKNOWN"),
		group: strings.TrimPrefix(parts[4], "UNKNOWN"),
	}
}

func (l fileListing) factsOf(number int, path string) fileFacts {
	label, _ := fileLabel(number, path)
	seen, found := l.stats[label]
	switch why := l.whys[strconv.Itoa(number)]; {
	case why == "missing":
		return fileFacts{}
	case why != "":
		return fileFacts{obstacle: why}
	case !found:
		return fileFacts{obstacle: "unreadable"}
	}
	target, _ := hex.DecodeString(strings.ReplaceAll(l.links[strconv.Itoa(number)], " ", ""))
	seen.target = strings.TrimSuffix(string(target), "\n")
	seen.digest = l.digests[label]
	return seen
}
