package resource

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

//go:embed sh/preview_edit.sh
var previewEditShell string

// A lineEditor is a type that changes some lines of a file. Its preview works them out as the step would, for an apply
// or for the removal, and hands them to the edit_file of sh/preview_edit.sh.
type lineEditor interface {
	previewEdits(untouched Ignored, removal *Removal) string
}

// EditsLines reports whether the spec changes some lines of a file that is otherwise someone else's.
func (s Spec) EditsLines() bool {
	_, edits := s.Fields.(lineEditor)
	return edits && !s.Assert && s.Unsupported == ""
}

// A LineEdit is one script of a step, whose spec EditsLines.
type LineEdit struct {
	Spec      Spec
	Untouched Ignored
	HadSecret bool     // the line that it replaces
	Removal   *Removal // nil for an apply
}

// DiffLines returns a unified diff of what the edits would add and remove. It has no context, since the rest of each
// file is someone else's, and may hold their secrets.
func DiffLines(ctx context.Context, host *transport.Host, edits []LineEdit, secrets secret.Values) (string, error) {
	var all string
	for _, edit := range edits {
		preview := edit.Spec.Fields.(lineEditor).previewEdits(edit.Untouched, edit.Removal)
		script := differencesShell + previewEditShell + preview
		files, err := readRecords(ctx, host, edit.Spec.UsesSudo(host.Sudo), script, "edit")
		if err != nil {
			return "", err
		}
		for _, file := range files {
			diff, err := diffOfRecord(file, secrets)
			if err != nil {
				return "", err
			}
			if slices.ContainsFunc(edits, LineEdit.holdsSecret) {
				diff = withoutRemovedText(diff)
			}
			if edit.Removal == nil || !isShownIn(all, diff) {
				all += diff
			}
		}
	}
	return all, nil
}

func (e LineEdit) holdsSecret() bool {
	line, isLine := e.Spec.Fields.(*Line)
	return e.HadSecret || isLine && line.Private
}

// withoutRemovedText hides the host's lines, which may have an earlier value of a secret.
func withoutRemovedText(diff string) string {
	header, hunks, hasHunks := strings.Cut(diff, "\n@@")
	if !hasHunks {
		return diff
	}
	return header + removedLine.ReplaceAllString("\n@@"+hunks, "\n-(hidden)")
}

var removedLine = regexp.MustCompile(`\n-.*`)

// diffOfRecord takes a file's name, its text and its new text.
func diffOfRecord(record []string, secrets secret.Values) (string, error) {
	var texts []string
	for _, word := range record {
		if text, err := base64.StdEncoding.DecodeString(word); err == nil {
			texts = append(texts, strings.ToValidUTF8(secrets.Mask(string(text)), "\uFFFD"))
		}
	}
	if len(texts) != 3 {
		return "", errors.New("the host's answer is garbled")
	}
	name, have, want := texts[0], texts[1], texts[2]
	diff, err := udiff.ToUnified(name+" (on the host)", name+" (wanted)", have, udiff.Lines(have, want), 0)
	return withEmptyRanges(diff), err
}

// withEmptyRanges mends the header of each hunk that only adds or only removes. udiff writes its empty side as one
// line, where the format has the line before it and a count of 0.
func withEmptyRanges(diff string) string {
	const start = "\n@@ "
	hunks := strings.Split(diff, start)
	for i := 1; i < len(hunks); i++ {
		header, body, _ := strings.Cut(hunks[i], " @@")
		ranges := strings.Fields(header)
		for side, text := range ranges {
			sign := text[:1]
			if line, err := strconv.Atoi(text[1:]); err == nil && !strings.Contains(body, "\n"+sign) {
				ranges[side] = sign + strconv.Itoa(line-1) + ",0"
			}
		}
		hunks[i] = strings.Join(ranges, " ") + " @@" + body
	}
	return strings.Join(hunks, start)
}

// isShownIn reports whether an earlier diff has the same file and lines, as when the new line replaces a dropped one.
func isShownIn(earlier, diff string) bool {
	for line := range strings.Lines(diff) {
		if line[0] == '-' && !strings.Contains("\n"+earlier, "\n"+line) {
			return false
		}
	}
	return true
}
