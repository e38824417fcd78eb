package resource

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/transport"
)

const largestDiff = 1 << 20

// ContentDiff returns a unified diff from the host's file to the wanted one, or nothing where the
// spec claims no content. recorded may be the zero Spec.
func ContentDiff(ctx context.Context, host *transport.Host, wanted, recorded Spec, source []byte) (string, error) {
	file, ok := wanted.Fields.(*File)
	if !ok || !file.claimsContent(nil) {
		return "", nil
	}
	script := whyMissing + "path=" + shellPath(file.Path) + `
if [ -f "$path" ]; then head -c 1048577 "$path"
elif [ ! -e "$path" ] && [ "$(why_missing "$path")" != missing ]; then echo "$path: Permission denied"; exit 1
fi`
	job := transport.Job{Script: script, Timeout: defaultCheckTimeout, Keep: 2 * largestDiff}
	result := host.Check(ctx, wanted.UsesSudo(host.Sudo), []transport.Job{job})[0]
	if result.Failure != nil {
		return "", result.Failure
	}
	if result.Code != 0 {
		return "", errors.New(couldNotLook(result).Detail)
	}
	if file.Content != nil {
		source = []byte(*file.Content)
	}
	have, want := result.Output, string(source)
	if have != want && (len(have) > largestDiff || len(want) > largestDiff || !isText([]byte(have)) || !isText(source)) {
		return "the content differs, and is binary or over 1 MiB\n", nil
	}
	old, wasFile := recorded.Fields.(*File)
	if file.Private || wasFile && old.Private {
		if file.Private {
			if revealed, err := reveal(want); err == nil {
				want = revealed
			}
		}
		have = hideUnknownLines(have, want)
	}
	return udiff.Unified(file.Path+" (on the host)", file.Path+" (wanted)", Mask(have), Mask(want)), nil
}

func isText(content []byte) bool { return utf8.Valid(content) && !bytes.Contains(content, []byte{0}) }

// hideUnknownLines hides the host's lines that the wanted text lacks: one may hold an earlier
// value of a secret, which Mask doesn't know.
func hideUnknownLines(have, want string) string {
	known := map[string]bool{}
	for line := range strings.Lines(want) {
		known[line] = true
	}
	lines := slices.Collect(strings.Lines(have))
	for i, line := range lines {
		if !known[line] {
			lines[i] = "(a line that may hold a secret)\n"
		}
	}
	return strings.Join(lines, "")
}
