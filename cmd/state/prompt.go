package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/peterh/liner"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

const promptHelp = `SQL ends with a semicolon, and may span lines. Tab completes; Ctrl-C cancels; Ctrl-D leaves.
  NAME [KEY=VALUE…]   run a saved query
  .list               list the saved queries
  .schema [VIEW]      describe the views
  .format FORMAT      table, line, json, jsonl, csv, markdown or raw
  .quit`

var promptCommands = []string{".help", ".list", ".schema", ".format", ".quit"}

// A prompt reads queries from a terminal, and prints their rows.
type prompt struct {
	*env
	session querySession
	timeout time.Duration
	saved   []queries.Query

	editor      *liner.State
	historyFile *os.File // nil if there can be none
	pending     string   // the lines so far of SQL that hasn't ended
}

func runPrompt(e *env, session querySession, timeout time.Duration) error {
	e.Quiet = false
	e.unmute()
	saved, err := e.source.SavedQueries(e.ctx)
	if err != nil {
		return err
	}
	p := &prompt{env: e, session: session, timeout: timeout, saved: saved, editor: liner.NewLiner()}
	defer p.editor.Close()
	p.editor.SetCtrlCAborts(true)
	p.editor.SetMultiLineMode(true)
	p.editor.SetTabCompletionStyle(liner.TabPrints)
	p.editor.SetWordCompleter(p.completeWord)
	if file, err := openHistory(); err == nil { // the prompt works without
		defer file.Close()
		p.historyFile = file
		_, _ = p.editor.ReadHistory(file)
	}
	p.stdout.Linef("End SQL with a semicolon. .help has more.")
	return p.readLines()
}

func (p *prompt) readLines() error {
	for {
		p.flush()
		line, err := p.editor.Prompt(p.sign())
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			p.pending = ""
			continue
		case errors.Is(err, io.EOF):
			p.stdout.Linef("")
			return nil
		case err != nil:
			return err
		}
		err = p.take(line)
		p.flush()
		if errors.Is(err, errQuit) {
			return nil
		}
		if err != nil {
			p.stderr.Linef("%s", render.SafeLines(err.Error()))
		}
	}
}

func (p *prompt) sign() string {
	if p.pending == "" {
		return "state> "
	}
	return "  ...> "
}

var errQuit = errors.New("quit")

// take acts on one line: a command, a saved query, or SQL.
func (p *prompt) take(line string) error {
	words := strings.Fields(strings.TrimSuffix(strings.TrimSpace(line), ";"))
	switch {
	case p.pending != "":
		return p.takeSQL(line)
	case len(words) == 0:
		return nil
	case words[0] == ".quit" || words[0] == ".exit":
		return errQuit
	case strings.HasPrefix(words[0], "."):
		p.remember(line)
		return p.runCommand(words[0], words[1:])
	case p.isSaved(words[0]):
		p.remember(line)
		return p.runSaved(words[0], words[1:])
	}
	return p.takeSQL(line)
}

func (p *prompt) isSaved(name string) bool {
	return slices.ContainsFunc(p.saved, func(q queries.Query) bool { return q.Name == name })
}

// takeSQL runs the statement once this line has ended it.
func (p *prompt) takeSQL(line string) error {
	p.pending += line + "\n"
	if !reader.IsComplete(p.pending) {
		return nil
	}
	sql := p.pending
	p.pending = ""
	p.remember(sql)
	return p.execute(queries.Query{SQL: sql}, nil)
}

func (p *prompt) runCommand(name string, arguments []string) error {
	switch name {
	case ".list":
		p.stdout.Queries(p.saved)
	case ".schema", ".tables":
		views, err := p.source.Views(p.ctx, strings.Join(arguments, " "))
		p.stdout.Views(views)
		return err
	case ".format", ".mode":
		if len(arguments) != 1 || !slices.Contains(render.RowFormats(), arguments[0]) {
			return errors.New("the formats are " + strings.Join(render.RowFormats(), ", "))
		}
		p.Format = arguments[0]
	default:
		p.stdout.Linef("%s", promptHelp)
	}
	return nil
}

func (p *prompt) runSaved(name string, words []string) error {
	parameters, err := pairs(name, joinValues(words))
	if err != nil {
		return err
	}
	query, err := p.chooseQuery(name)
	if err != nil {
		return err
	}
	return p.execute(query, parameters)
}

// joinValues lets a value go on over several words, as a date and its time do.
// It drops the quotes and the -p that a shell would need.
func joinValues(words []string) []string {
	unquote := strings.NewReplacer(`"`, "", "'", "")
	var joined []string
	for _, word := range words {
		word = unquote.Replace(word)
		switch {
		case word == "-p":
		case strings.Contains(word, "=") || len(joined) == 0:
			joined = append(joined, word)
		default:
			joined[len(joined)-1] += " " + word
		}
	}
	return joined
}

func (p *prompt) execute(query queries.Query, parameters map[string]string) error {
	ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt)
	defer stop()
	p.unmute() // the terminal may have a new size
	options := runner.Options{Query: query, Parameters: parameters, Timeout: p.timeout}
	result, err := p.printRows(ctx, p.session, options, render.NewRows(p.Format, p.stdout))
	if err == nil && p.Format == "table" {
		p.stdout.Linef("(%s)", render.Count(result.Rows, "row"))
	}
	return err
}

func openHistory() (*os.File, error) {
	path, err := service.UserFile("history")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
}

func (p *prompt) remember(entry string) {
	entry = onOneLine(entry)
	p.editor.AppendHistory(entry)
	if p.historyFile != nil {
		_, _ = p.historyFile.WriteString(entry + "\n")
	}
}

// onOneLine drops comments, since one would swallow the lines that followed it.
func onOneLine(sql string) string {
	lines := strings.Split(strings.TrimSpace(sql), "\n")
	for i, line := range lines {
		code, _, _ := strings.Cut(line, "--")
		isWithinString := strings.Count(code, "'")%2 == 1
		if !isWithinString {
			lines[i] = code
		}
	}
	return strings.Join(lines, " ")
}

// completeWord offers saved queries and commands at the start of a line, a saved query's parameters after its
// name, and elsewhere views and columns.
func (p *prompt) completeWord(line string, cursor int) (head string, matches []string, tail string) {
	characters := []rune(line)
	before := string(characters[:cursor])
	start := strings.LastIndexAny(before, " \t(,=<>") + 1
	var names []string
	if start == 0 {
		names = slices.Concat(promptCommands, namesOfQueries(p.saved))
	} else {
		start += strings.LastIndexByte(before[start:], '.') + 1 // past a table's name
		names = p.namesAfter(before[:start], line)
	}
	return before[:start], withPrefix(names, strings.ToLower(before[start:])), string(characters[cursor:])
}

// namesAfter lists what could follow the head of a line.
func (p *prompt) namesAfter(head, line string) []string {
	for _, query := range p.saved {
		if strings.HasPrefix(line, query.Name+" ") && len(query.Parameters) > 0 {
			return parameterStubs(query)
		}
	}
	earlier := strings.Fields(strings.ToLower(head))
	if len(earlier) == 0 {
		return nil
	}
	switch earlier[len(earlier)-1] {
	case "from", "join", ".schema":
		return viewNames()
	}
	return append(viewNames(), columnNames()...)
}
