package render

import (
	"fmt"
	"html"
	"strings"

	"github.com/state/state/internal/apply"
)

// The size limits, in bytes, of a comment and of its parts. GitHub takes 65,536 characters.
const (
	longestComment  = 59_000
	longestSteps    = 15_000
	longestWarnings = 4_000
	minDiff         = 2_000
)

// PlanMarkdown writes a plan as a pull request's comment. All of the user's text stands in code, where it is no markup
// and mentions no one.
func (s Screen) PlanMarkdown(plan apply.PlanWithPreview, verbose bool) {
	plan = withoutHostLines(plan)
	var comment strings.Builder
	steps := plainText(func(s Screen) { s.Plan(plan.Plan, verbose) })
	lastLine := strings.LastIndexByte(strings.TrimSpace(steps), '\n') + 1
	fmt.Fprintf(&comment, "### %s\nDigest: `%s`\n\n", steps[lastLine:], html.EscapeString(plan.Digest))
	if len(plan.Warnings) > 0 {
		warnings := plainText(func(s Screen) { s.Warnings(plan.Warnings) })
		comment.WriteString(fenced("text", warnings, longestWarnings))
	}
	if len(plan.Phases)+len(plan.Departed)+len(plan.Held)+len(plan.Manual) > 0 {
		comment.WriteString(fenced("diff", steps[:lastLine], longestSteps))
	}
	for i, diff := range plan.Diffs {
		left := len(plan.Diffs) - i
		room := longestComment - comment.Len()
		folded := foldedDiff(diff, max(room/left-500, minDiff))
		if len(folded) > room {
			fmt.Fprintf(&comment, "Left out for lack of room: %s. `state plan --diff` shows all.\n",
				Count(left, "diff"))
			break
		}
		comment.WriteString(folded)
	}
	_, _ = fmt.Fprint(s, comment.String())
}

func plainText(write func(Screen)) string {
	var text strings.Builder
	write(Screen{Writer: &text})
	return text.String()
}

func foldedDiff(diff apply.Diff, longest int) string {
	title := html.EscapeString(cut(Safe(diffTitle(diff)), 200))
	body := plainText(func(s Screen) { s.diffBody(diff) })
	return "<details><summary><code>" + title + "</code></summary>\n\n" +
		fenced("diff", body, longest) + "</details>\n\n"
}

// fenced makes a block that nothing in the text can end. It is cut to about that many bytes, and then says so.
func fenced(language, text string, longest int) string {
	var note string
	text = strings.TrimRight(text, "\n")
	for len(text)+2*len(fenceFor(text)) > longest {
		text = strings.ToValidUTF8(text[:min(longest, len(text)*9/10)], "")
		note = "Cut for lack of room. `state plan --diff` shows all.\n\n"
	}
	fence := fenceFor(text)
	return fence + language + "\n" + text + "\n" + fence + "\n\n" + note
}

func fenceFor(text string) string {
	longest := 2
	for ticks := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(ticks))
	}
	return strings.Repeat("`", longest+1)
}
