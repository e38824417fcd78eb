package notify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
)

// A chat server refuses a message that is too large, and would do so for ever.
const (
	maxBodyBytes   = 64 << 10
	maxTextBytes   = 3500
	maxDetailBytes = 1000
	maxListed      = 20 // effects or offenders of one root cause
)

// An Event is what became of a problem.
type Event string

// The events.
const (
	Began   Event = "began"
	Changed Event = "changed"
	Ended   Event = "ended"
)

// News is a row of problems that has begun, changed or ended.
type News struct {
	report.Problem
	Event     Event  `json:"event"`
	NoticedAt string `json:"noticed_at"`
	Flapping  bool   `json:"flapping"`

	Explains int              `json:"explains"`          // how many others began or ended with it, as their root cause
	Effects  []report.Problem `json:"effects,omitempty"` // the first of those

	Offenders []string `json:"offenders,omitempty"` // the first of a policy's rows that are new

	Suspects []report.Suspect `json:"suspects,omitempty"` // what changed just before
}

// A Message is what a receiver gets.
type Message struct {
	Text     string `json:"text"`
	Project  string `json:"project"`
	Test     bool   `json:"test"`
	Problems []News `json:"problems"`
}

func (n *News) explain(effect report.Problem) {
	n.Explains++
	if len(n.Effects) < maxListed {
		n.Effects = append(n.Effects, effect)
	}
}

// shortened is the news with its details cut to size.
func (n News) shortened() News {
	n.Detail = shorten(n.Detail)
	n.Effects = slices.Clone(n.Effects)
	for i := range n.Effects {
		n.Effects[i].Detail = shorten(n.Effects[i].Detail)
	}
	n.Suspects = slices.Clone(n.Suspects)
	for i := range n.Suspects {
		n.Suspects[i].Change = *shorten(&n.Suspects[i].Change)
	}
	return n
}

func shorten(detail *string) *string {
	if detail == nil || len(*detail) <= maxDetailBytes {
		return detail
	}
	return new(strings.ToValidUTF8((*detail)[:maxDetailBytes], "") + "…")
}

// bare is the news without all that a host or a cluster has said, for when the whole of it can't be sent.
func (n News) bare() News {
	n.Detail = new("left out, so that this message gets through: see `state status`")
	n.Subject = *shorten(&n.Subject)
	n.CausedBy = shorten(n.CausedBy)
	n.Effects = nil
	n.Offenders = nil
	n.Suspects = nil
	return n
}

func newMessage(project string, roots []News) Message {
	counts := map[Event]int{}
	for _, news := range roots {
		counts[news.Event]++
	}
	text := "state"
	if project != "" {
		text += " " + code(project)
	}
	text += fmt.Sprintf(": %d began, %d ended", counts[Began], counts[Ended])
	if counts[Changed] > 0 {
		text += fmt.Sprintf(", %d changed", counts[Changed])
	}
	for i, news := range roots {
		line := "\n" + news.inWords()
		if len(text)+len(line) > maxTextBytes {
			text += fmt.Sprintf("\nand %d more: see `state status`", len(roots)-i)
			break
		}
		text += line
	}
	return Message{Text: text, Project: project, Problems: roots}
}

func (n News) inWords() string {
	words := fmt.Sprintf("%s: %s %s", n.Event, n.Kind, code(n.Subject))
	if n.Event == Changed && n.Offenders != nil {
		words += " now also has " + code(strings.Join(n.Offenders, "; "))
	} else if n.Event != Ended && n.Detail != nil {
		words += " " + code(n.BareDetail())
	}
	if n.Explains > 0 {
		words += fmt.Sprintf(" (explains %d more)", n.Explains)
	}
	if n.Flapping {
		words += " (flapping: its end is sent once it has stayed away for 30 minutes)"
	}
	for _, suspect := range n.Suspects {
		words += "\n    changed just before: " + code(suspect.InWords())
	}
	return words
}

// code keeps a host's words from being markup, a link or a mention in Slack or Mattermost.
func code(text string) string {
	escapes := strings.NewReplacer("`", "'", "&", "&amp;", "<", "&lt;", ">", "&gt;")
	return "`" + escapes.Replace(resource.OneLine(strings.Join(strings.Fields(text), " "))) + "`"
}
