package resource

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

const (
	// MaxDiffBytes is the size past which a file's content isn't compared.
	MaxDiffBytes = 1 << 20

	maxKeptDiff = 16 << 10
)

// A Comparison is of a host's file with a wanted one.
type Comparison struct {
	Wanted   Spec
	Recorded Spec // may be the zero Spec
	Source   []byte
	Secrets  secret.Values

	HidesHost bool // the host may hold a secret that Secrets can't mask

	RecordedSource    []byte
	HasRecordedSource bool // or it needs none
}

// Possible reports whether the wanted spec is of a type that has content to compare.
func (c Comparison) Possible() bool {
	return c.Wanted.traits().file != nil && c.Wanted.Unsupported == ""
}

// Diff returns a unified diff from the host's file to the wanted one, or nothing where no content is wanted.
func (c Comparison) Diff(ctx context.Context, host *transport.Host) (string, error) {
	have, want, err := c.sides(ctx, host)
	return unified(have, want), err
}

// Drift returns a bounded diff the other way: what someone has changed on the host.
func (c Comparison) Drift(ctx context.Context, host *transport.Host) (string, error) {
	have, want, err := c.sides(ctx, host)
	diff := unified(want, have)
	if len(diff) > maxKeptDiff {
		diff = strings.ToValidUTF8(diff[:maxKeptDiff], "") + "\n(cut at 16 KiB)\n"
	}
	return diff, err
}

// FromRecord returns a unified diff from the recorded content, and touches no host. Secrets stand in it by name.
func (c Comparison) FromRecord() string {
	have := sideOf(c.Recorded, c.RecordedSource, "recorded")
	want := sideOf(c.Wanted, c.Source, "wanted")
	switch {
	case c.Wanted.traits().file != nil && want.label == "": // it no longer says what the content is
		return ""
	case !c.HasRecordedSource && c.Recorded.SourceDigest() != c.Wanted.SourceDigest():
		return "the content differs, and the recorded one wasn't kept: --refresh compares the host's\n"
	case !c.HasRecordedSource:
		return ""
	}
	return unified(have.masked(c.Secrets), want.masked(c.Secrets))
}

// A side is one of the two texts of a diff.
type side struct {
	label, text string
	isOpaque    bool // binary, or too large to show
}

// sideOf is the zero side for a spec without content.
func sideOf(spec Spec, source []byte, role string) side {
	file := spec.traits().file
	if file == nil || !file.hasContent() {
		return side{}
	}
	text := string(source)
	if file.Content != nil {
		text = *file.Content
	}
	return side{label: file.Path + " (" + role + ")", text: text, isOpaque: !isShowable(text)}
}

func (s side) masked(secrets secret.Values) side {
	if !s.isOpaque {
		s.text = secrets.Mask(s.text)
	}
	return s
}

func unified(from, to side) string {
	if from.text != to.text && (from.isOpaque || to.isOpaque) {
		return "the content differs, and is binary or over 1 MiB\n"
	}
	return udiff.Unified(cmp.Or(from.label, "/dev/null"), cmp.Or(to.label, "/dev/null"), from.text, to.text)
}

func (c Comparison) sides(ctx context.Context, host *transport.Host) (have, want side, err error) {
	want = sideOf(c.Wanted, c.Source, "wanted")
	if want.label == "" {
		return side{}, side{}, nil
	}
	file := c.Wanted.traits().file
	text, err := readHostFile(ctx, host, c.Wanted.UsesSudo(host.Sudo), file.Path)
	if err != nil {
		return side{}, side{}, err
	}
	have = side{label: file.Path + " (on the host)", text: text, isOpaque: !isShowable(text)}
	if revealed, err := c.Secrets.Reveal(want.text); err == nil && file.Private {
		want.text = revealed
	}
	if old := c.Recorded.traits().file; c.HidesHost || file.Private || old != nil && old.Private {
		have.text = hideUnknownLines(have.text, want.text)
	}
	return have.masked(c.Secrets), want.masked(c.Secrets), nil
}

//go:embed sh/file_read.sh
var fileReadShell string

func readFileScript(path string) string {
	return shell.Common + shell.WhyMissing + fileReadShell +
		shell.CallWords("read_file", shellPath(path), strconv.Itoa(MaxDiffBytes+1))
}

// readHostFile returns a byte more than can be shown, and nothing of a file that is missing. It follows no link,
// by which anyone who may write the folder could have another file shown.
func readHostFile(ctx context.Context, host *transport.Host, sudo bool, path string) (string, error) {
	job := transport.Job{Script: readFileScript(path), Timeout: defaultCheckTimeout, Keep: 2 * MaxDiffBytes}
	result := host.Check(ctx, sudo, []transport.Job{job})[0]
	if result.Failure != nil {
		return "", result.Failure
	}
	if result.Code != 0 {
		return "", errors.New(CouldNotLook(result).Detail)
	}
	return result.Output, nil
}

func isShowable(content string) bool {
	return len(content) <= MaxDiffBytes && utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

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
