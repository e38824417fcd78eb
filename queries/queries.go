// Package queries is the catalogue of saved queries, and the description of every view. A saved
// query is one .sql file that starts with comments:
//
//	-- What it answers, in one line.
//	-- Any further notes.
//	-- param since (time, default 24h): What the parameter means.
//
// A parameter's type is text, int, real, time, duration (bound as seconds), selector, version, a NameType,
// or choices such as pass|fail.
// It has a default, is optional and then NULL, or is required.
//
// The line "-- include chosen-apps" ends the comments of a query on applications. It stands for the parameters that
// all those take, and for a WITH clause whose table "chosen" has the applications that they select.
package queries

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/internal/refusal/suggest"
)

//go:embed *.sql
var shipped embed.FS

//go:embed parts/chosen-apps.sql
var chosenAppsSQL string

// NamedUnitsSQL gives the keys of the instances that the parameter id names.
//
//go:embed parts/named-units.sql
var NamedUnitsSQL string

// SuspectsSQL is the shipped query of that name, whatever a user's own is.
//
//go:embed suspects.sql
var SuspectsSQL string

// parts are what a line "-- include NAME" stands for.
var parts = map[string]string{
	"chosen-apps":       chosenAppsSQL,
	"chosen-eras":       strings.Replace(chosenAppsSQL, "FROM application a", "FROM internal_application_eras a", 1),
	"named-units":       NamedUnitsSQL,
	"units-then":        reader.UnitsThenSQL,
	"applications-then": reader.ApplicationsThenSQL,
}

func withParts(sql string) string {
	var whole strings.Builder
	for line := range strings.Lines(sql) {
		if name, isInclude := strings.CutPrefix(strings.TrimSpace(line), "-- include "); isInclude {
			line = cmp.Or(parts[name], line)
		}
		whole.WriteString(line)
	}
	return whole.String()
}

// A Query is a saved query.
type Query struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Notes       string      `json:"notes"`
	Parameters  []Parameter `json:"parameters"`
	SQL         string      `json:"sql"`
	Path        *string     `json:"path"` // of a user's own

	judgedBy []string // the parameters that together say what the answer is about, if not the usual ones
	restsOn  []string // the views whose gaps count, if not all that it reads
	broken   error    // it spoils no other query, so it is reported only when this one is run
}

// A Parameter is a saved query's :name.
type Parameter struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Default     *string  `json:"default"`
	Required    bool     `json:"required"`
	Description string   `json:"description"`
	Of          NameType `json:"of,omitempty"` // what its text names

	choices    []string
	isSelector bool
	isVersion  bool
}

// Catalogue returns the shipped queries and those in dir, which may be empty or missing, in order
// of name. A user's query replaces a shipped one of its name.
func Catalogue(dir string) []Query {
	all := readAll(shipped, "")
	if dir != "" {
		all = append(all, readAll(os.DirFS(dir), dir)...)
	}
	byName := map[string]Query{}
	for _, q := range all {
		byName[q.Name] = q
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Query) int { return strings.Compare(a.Name, b.Name) })
}

// readAll reads each .sql file. dir is where the files are, and is empty for the shipped ones.
func readAll(files fs.FS, dir string) []Query {
	var all []Query
	names, _ := fs.Glob(files, "*.sql")
	for _, name := range names {
		q := Query{Name: strings.TrimSuffix(name, ".sql"), Parameters: []Parameter{}}
		path := filepath.Join(dir, name)
		if dir != "" {
			q.Path = &path
		}
		text, err := fs.ReadFile(files, name)
		if err == nil {
			err = q.parse(string(text))
		}
		if err != nil {
			q.broken = fmt.Errorf("%s:%w", path, err)
			q.Description = brokenMark + q.broken.Error()
		}
		all = append(all, q)
	}
	return all
}

// Reread makes a query that has been through JSON whole again, from its SQL.
func (q Query) Reread() Query {
	if why, isBroken := strings.CutPrefix(q.Description, brokenMark); isBroken {
		q.broken = errors.New(why)
		return q
	}
	whole := Query{Name: q.Name, Path: q.Path, Parameters: []Parameter{}}
	whole.broken = whole.parse(q.SQL)
	return whole
}

const brokenMark = "broken: "

func (q *Query) parse(text string) error {
	q.SQL = withParts(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	for number, line := range strings.Split(q.SQL, "\n") {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "--")
		comment = strings.TrimSpace(comment)
		declaration, isParameter := strings.CutPrefix(comment, "param ")
		judges, isJudgedBy := strings.CutPrefix(comment, "judged by:")
		views, isRestsOn := strings.CutPrefix(comment, "rests on:")
		switch {
		case comment == "":
		case !isComment:
			return nil
		case isParameter:
			parameter, err := parseParameter(declaration)
			if err != nil {
				return fmt.Errorf("%d: %w", number+1, err)
			}
			q.Parameters = append(q.Parameters, parameter)
		case isRestsOn:
			q.restsOn = strings.Fields(strings.ReplaceAll(views, ",", " "))
		case isJudgedBy:
			q.judgedBy = strings.Fields(strings.ReplaceAll(judges, ",", " "))
		case q.Description == "":
			q.Description = comment
		default:
			q.Notes = strings.TrimSpace(q.Notes + " " + comment)
		}
	}
	return nil
}

var parameterTypes = []string{"text", "int", "real", "time", "duration"}

// parseParameter reads "NAME (TYPE, RULE): meaning".
func parseParameter(declaration string) (Parameter, error) {
	name, rest, opened := strings.Cut(declaration, "(")
	inside, description, closed := strings.Cut(rest, ")")
	typeName, rule, _ := strings.Cut(inside, ",")
	p := Parameter{
		Name:        strings.TrimSpace(name),
		Type:        strings.TrimSpace(typeName),
		Description: strings.TrimLeft(description, ": "),
	}
	p.readTextType()
	rule = strings.TrimSpace(rule)
	if value, ok := strings.CutPrefix(rule, "default "); ok {
		p.Default = &value
	}
	p.Required = rule == "" || rule == "required"
	knownRule := p.Default != nil || p.Required || rule == "optional"
	if !opened || !closed || !slices.Contains(parameterTypes, p.Type) || !knownRule {
		return p, fmt.Errorf("want `-- param NAME (TYPE, default VALUE): meaning`, "+
			"where TYPE is text, int, real, time, duration, selector, version, "+
			"machine, cluster, role, app, project, owner, subject, kind "+
			"or unit, not %q", declaration)
	}
	return p, nil
}

// readTextType is for the types that are bound as text.
func (p *Parameter) readTextType() {
	switch {
	case strings.Contains(p.Type, "|"):
		p.choices = strings.Split(p.Type, "|")
	case p.Type == "selector":
		p.isSelector = true
	case p.Type == "version":
		p.isVersion = true
	case slices.Contains(nameTypes, NameType(p.Type)):
		p.Of = NameType(p.Type)
	default:
		return
	}
	p.Type = "text"
}

// Choose returns the saved query that the text names. Anything else is SQL, unless it is a single word.
func Choose(text, dir string) (Query, error) {
	return ChooseFrom(text, func() ([]Query, error) { return Catalogue(dir), nil })
}

// ChooseFrom is Choose among other queries, which it asks for only if the text may be a name.
func ChooseFrom(text string, catalogue func() ([]Query, error)) (Query, error) {
	name := strings.TrimSuffix(strings.TrimSpace(text), ";")
	if name == "" || strings.ContainsAny(name, "\n*") || strings.HasPrefix(strings.ToLower(name), "select ") {
		return Query{SQL: text}, nil
	}
	all, err := catalogue()
	if err != nil {
		return Query{}, err
	}
	var names []string
	for _, q := range all {
		if q.Name == name {
			return q, nil
		}
		names = append(names, q.Name)
	}
	if strings.ContainsAny(name, " \t\r()'\";") {
		return Query{SQL: text}, nil
	}
	hint := suggest.Hint(name, names)
	if slices.ContainsFunc(Views(), func(v View) bool { return v.Name == name }) {
		hint = "; for the view, write: select * from " + name
	}
	return Query{}, fmt.Errorf("there is no saved query %q%s (`state query --list` shows them)", name, hint)
}

// IsSaved tells a saved query from plain SQL.
func (q Query) IsSaved() bool { return q.Name != "" }

// IsShipped is true of a saved query that comes with state.
func (q Query) IsShipped() bool { return q.IsSaved() && q.Path == nil }
