package server

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/state/state/internal/ledger/checkout"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/ui/render"
)

var (
	//go:embed web/*.html
	webFiles embed.FS
	//go:embed web/style.css
	commonStyle string
	//go:embed web/applications.css
	applicationsStyle string
	//go:embed web/script.js
	script string

	style = commonStyle + applicationsStyle
)

// hashOf lets the policy allow our one style sheet and our one script, inline, and no other.
func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"script":    func() template.JS { return template.JS(script) },
		"text":      textOf,
		"message":   func(text any) string { return withoutFlags(textOf(text)) },
		"tone":      func(state any) render.Tone { return render.ToneOf(textOf(state)) },
		"age":       func(at any) string { return render.Age(textOf(at), formatTime(time.Now())) },
		"utc":       func(at any) string { return strings.NewReplacer("T", " ", "Z", " UTC").Replace(textOf(at)) },
		"ago":       func(hours int) string { return formatTime(time.Now().Add(-time.Duration(hours) * time.Hour)) },
		"short":     checkout.Short,
		"list":      func(items ...string) []string { return items },
		"count":     render.Count,
		"change":    func(c report.Change) string { return withoutFlags(render.ChangeInWords(c)) },
		"observer":  render.ObserverName,
		"problem":   func(p report.Problem) string { return withoutFlags(render.ProblemDetail(p)) },
		"condition": render.ConditionWord,
		"evidence":  render.Evidence,
		"minus":     func(a, b int) int { return a - b },
		"first":     func(limit int, list any) any { return firstOfAny(list, limit) },
		"percent":   func(value float64) string { return fmt.Sprintf("%.2f%%", value) },
		"last":      func(state any, s report.Severity) lastSeen { return lastSeen{textOf(state), s.IsOld()} },
		"choice":    newChoice,
		"choiceOf":  newChoiceOf,
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(webFiles, "web/*.html"))
})

// textOf reads a string of any type, or a pointer to one. Nil is empty.
func textOf(value any) string {
	text := reflect.Indirect(reflect.ValueOf(value))
	if text.Kind() != reflect.String {
		return ""
	}
	return text.String()
}

func firstOfAny(list any, limit int) any {
	items := reflect.ValueOf(list)
	return items.Slice(0, min(items.Len(), limit)).Interface()
}

// A lastSeen is a state that may no longer hold.
type lastSeen struct {
	State string
	IsOld bool
}

// A choice is a drop-down box.
type choice struct {
	Label, Name, Chosen string
	Options             []string
}

func newChoice(form url.Values, label, name string, options ...string) choice {
	return newChoiceOf(form, label, name, options)
}

// newChoiceOf shows also a value that only the URL has, which would otherwise filter unseen.
func newChoiceOf(form url.Values, label, name string, options []string) choice {
	chosen := strings.ToLower(strings.TrimSpace(form.Get(name)))
	options = append([]string{""}, options...)
	if !slices.Contains(options, chosen) {
		options = append(options, chosen)
	}
	return choice{Label: label, Name: name, Chosen: chosen, Options: options}
}
