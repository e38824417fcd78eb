package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
)

// A chat server refuses a message that is too large, and would do so for ever.
const (
	maxTextBytes = 3500
	maxRoots     = 500
	maxEffects   = 20
)

// An Event is what became of a problem.
type Event string

// The events.
const (
	Began Event = "began"
	Ended Event = "ended"
)

// News is a row of problems that has begun or ended.
type News struct {
	report.Problem
	Event     Event  `json:"event"`
	NoticedAt string `json:"noticed_at"`
	Flapping  bool   `json:"flapping"`

	Explains int              `json:"explains"`          // how many others began or ended with it, as their root cause
	Effects  []report.Problem `json:"effects,omitempty"` // the first of those

	keys []int64 // in the outbox, with those of all that it explains
}

// A Message is what a receiver gets.
type Message struct {
	Text     string `json:"text"`
	Project  string `json:"project"`
	Test     bool   `json:"test"`
	Problems []News `json:"problems"`
}

// byRootCause folds news beneath their causes. Each problem's last event is its latest.
func byRootCause(all []News) []News {
	roots := slices.Concat(foldEvent(all, Began), foldEvent(all, Ended))
	slices.SortFunc(roots, func(a, b News) int {
		isSame := a.Kind == b.Kind && a.Subject == b.Subject
		if isSame {
			return cmp.Compare(a.keys[0], b.keys[0])
		}
		byKind := slices.Index(problemkind.All, a.Kind) - slices.Index(problemkind.All, b.Kind)
		return cmp.Or(byKind, cmp.Compare(a.Subject, b.Subject))
	})
	return roots
}

func foldEvent(all []News, event Event) (folded []News) {
	all = slices.DeleteFunc(slices.Clone(all), func(n News) bool { return n.Event != event })
	problems := make([]report.Problem, len(all))
	for i, news := range all {
		problems[i] = news.Problem
	}
	roots := report.Roots(problems)
	for i, root := range roots {
		if root != i {
			all[root].explain(all[i])
		}
	}
	for i, root := range roots {
		if root == i {
			folded = append(folded, all[i])
		}
	}
	return folded
}

func (n *News) explain(effect News) {
	n.Explains++
	n.keys = append(n.keys, effect.keys...)
	if len(n.Effects) < maxEffects {
		n.Effects = append(n.Effects, effect.Problem)
	}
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
	if n.Event == Began && n.Detail != nil {
		words += " " + code(n.BareDetail())
	}
	if n.Explains > 0 {
		words += fmt.Sprintf(" (explains %d more)", n.Explains)
	}
	if n.Flapping {
		words += " (flapping: you hear of its end once it has stayed away for 30 minutes)"
	}
	return words
}

// code keeps a host's words from being markup, a link or a mention in Slack or Mattermost.
func code(text string) string {
	escapes := strings.NewReplacer("`", "'", "&", "&amp;", "<", "&lt;", ">", "&gt;")
	return "`" + escapes.Replace(resource.OneLine(strings.Join(strings.Fields(text), " "))) + "`"
}
