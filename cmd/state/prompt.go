package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/state/state/db"
	"github.com/state/state/internal/render"
	"github.com/state/state/queries"
)

const promptHelp = `SQL ends with a semicolon, and may span lines. Tab completes; Ctrl-C cancels; Ctrl-D leaves.
  NAME [KEY=VALUE…]   run a saved query
  .list               list the saved queries
  .schema [VIEW]      describe the views
  .format FORMAT      table, line, json, jsonl, csv, markdown or raw
  .quit`

var promptCommands = []string{".help", ".list", ".schema", ".format", ".quit"}

type prompt struct {
	*env
	queryCmd
	reader     *db.Reader
	queriesDir string
	saved      []queries.Query
}

func (p *prompt) run() error {
	p.Quiet, p.saved = false, queries.Catalogue(p.queriesDir)
	p.speak()
	line := liner.NewLiner()
	defer line.Close()
	line.SetCtrlCAborts(true)
	line.SetMultiLineMode(true)
	line.SetTabCompletionStyle(liner.TabPrints)
	line.SetWordCompleter(p.completeWord)
	remember := loadHistory(line)
	p.stdout.Linef("End SQL with a semicolon. .help has more.")
	for pending := ""; ; {
		p.flush()
		text, err := line.Prompt(map[bool]string{true: "state> ", false: "  ...> "}[pending == ""])
		words := strings.Fields(strings.TrimSuffix(strings.TrimSpace(text), ";"))
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			pending = ""
			continue
		case errors.Is(err, io.EOF):
			p.stdout.Linef("")
			return nil
		case err != nil:
			return err
		case pending == "" && len(words) == 0:
		case pending == "" && (words[0] == ".quit" || words[0] == ".exit"):
			return nil
		case pending == "" && (words[0][0] == '.' || slices.ContainsFunc(p.saved, func(q queries.Query) bool { return q.Name == words[0] })):
			remember(text)
			err = p.command(words[0], words[1:])
		default:
			if pending += text + "\n"; p.reader.Complete(pending) {
				remember(pending)
				err, pending = p.execute(queries.Query{SQL: pending}, nil), ""
			}
		}
		if p.flush(); err != nil {
			p.stderr.Linef("%s", render.SafeLines(err.Error()))
		}
	}
}

// loadHistory returns the function that adds an entry. The prompt works without a history file.
func loadHistory(line *liner.State) (remember func(string)) {
	var file *os.File
	if path, err := userFile("history"); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		if file, err = os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600); err == nil {
			_, _ = line.ReadHistory(file)
		}
	}
	return func(entry string) {
		// On one line, a comment would swallow what followed it.
		lines := strings.Split(strings.TrimSpace(entry), "\n")
		for i, text := range lines {
			if code, _, commented := strings.Cut(text, "--"); commented && strings.Count(code, "'")%2 == 0 {
				lines[i] = code
			}
		}
		entry = strings.Join(lines, " ")
		line.AppendHistory(entry)
		_, _ = file.WriteString(entry + "\n")
	}
}

func (p *prompt) command(name string, arguments []string) error {
	switch name {
	case ".list":
		p.stdout.Queries(p.saved)
	case ".schema", ".tables":
		views, err := chosenViews(strings.Join(arguments, " "))
		p.stdout.Views(views)
		return err
	case ".format", ".mode":
		if len(arguments) != 1 || !slices.Contains(render.RowFormats(), arguments[0]) {
			return errors.New("the formats are " + strings.Join(render.RowFormats(), ", "))
		}
		p.Format = arguments[0]
	default:
		if name[0] == '.' {
			p.stdout.Linef("%s", promptHelp)
			return nil
		}
		return p.runSaved(name, arguments)
	}
	return nil
}

// runSaved lets a value go on over several words, as a date and its time do.
func (p *prompt) runSaved(name string, words []string) error {
	var arguments []string
	for _, word := range words {
		if word = strings.NewReplacer(`"`, "", "'", "").Replace(word); strings.Contains(word, "=") || len(arguments) == 0 && word != "-p" {
			arguments = append(arguments, word)
		} else if word != "-p" {
			arguments[len(arguments)-1] += " " + word
		}
	}
	given, err := pairs(name, arguments)
	if err != nil {
		return err
	}
	query, err := queries.Choose(name, p.queriesDir)
	if err != nil {
		return err
	}
	return p.execute(query, given)
}

func (p *prompt) execute(query queries.Query, given map[string]string) error {
	ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt)
	defer stop()
	p.speak() // the terminal may have a new size
	rows, err := p.queryCmd.run(ctx, p.env, p.reader, query, given)
	if err == nil && p.Format == "table" {
		p.stdout.Linef("(%s)", render.Count(rows, "row"))
	}
	return err
}

// completeWord offers views and columns, and at the start of a line saved queries and commands.
func (p *prompt) completeWord(line string, cursor int) (head string, matches []string, tail string) {
	before, tail := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	var names []string
	start := strings.LastIndexAny(before, " \t(,=<>") + 1
	if start == 0 {
		names = append(names, promptCommands...)
	} else {
		start += strings.LastIndexByte(before[start:], '.') + 1
	}
	for _, q := range p.saved {
		if start == 0 {
			names = append(names, q.Name)
		} else if strings.HasPrefix(line, q.Name+" ") {
			for _, parameter := range q.Parameters {
				names = append(names, parameter.Name+"=")
			}
		}
	}
	if earlier := strings.Fields(strings.ToLower(before[:start])); start > 0 && names == nil && len(earlier) > 0 {
		wantsView := slices.Contains([]string{"from", "join", ".schema"}, earlier[len(earlier)-1])
		for _, view := range queries.Views() {
			for _, column := range view.Columns {
				if !wantsView {
					names = append(names, column.Name)
				}
			}
			names = append(names, view.Name)
		}
	}
	return before[:start], withPrefix(names, strings.ToLower(before[start:])), tail
}
