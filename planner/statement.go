package planner

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
)

//go:embed sql
var files embed.FS

// read returns a .sql file, with each line "-- include FILE" replaced by that file.
func (s *selection) read(name string) string {
	switch {
	case name == "junctions.sql" && s.lacksJunctions:
		name = "no_junctions.sql" // which compiles faster
	case name == "reached.sql" && s.reachesAll:
		name = "all_reached.sql"
	}
	source, err := files.ReadFile("sql/" + name)
	if err != nil {
		panic(err)
	}
	var text strings.Builder
	for line := range strings.Lines(string(source)) {
		if included, ok := strings.CutPrefix(strings.TrimSpace(line), "-- include "); ok {
			line = s.read(included)
		}
		text.WriteString(line)
	}
	return text.String()
}

var rulesOf = map[string]string{
	Update:   "update.sql",
	Refresh:  "update.sql",
	Destroy:  "destroy.sql",
	Recreate: "destroy.sql",
	Preview:  "preview.sql",
}

// A selection is an operation's rules with their options, ready to be given an ending.
type selection struct {
	Options
	targetIDs  []string
	departed   []Departed      // those that aren't named, and so stay as they are
	toObserve  bool            // it is for --refresh
	held       []int64         // the keys of the units that a hold keeps out
	aside      map[int64]bool  // the rows of aside.sql
	onlyHeld   bool            // it is for those, in place of the steps
	claimed    []ledger.UnitID // units of which others claim all that a destroy would remove
	leftBehind warnings        // of what clean-up leaves since it may not be ours

	// These leave out SQL that has nothing to do in the store as it is now.
	lacksJunctions bool
	reachesAll     bool
}

func newSelection(tx *db.Tx, options Options) (*selection, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	s := &selection{Options: options.withDefaults()}
	s.lacksJunctions = !tx.Query(`SELECT 1 FROM instance WHERE key < 0`).Exists()
	machines, unknown := ledger.SelectMachines(tx, s.Machines)
	s.Machines = machines
	s.departed = s.unnamedDeparted(tx)
	if !s.IncludeHeld && s.Operation != Preview {
		s.held = db.All[int64](tx.Query(`SELECT DISTINCT key FROM internal_held_units`))
	}
	if err := errors.Join(s.resolveTargets(tx), unknown, ledger.CheckTags(tx, s.Tags)); err != nil {
		return nil, err
	}
	s.aside = s.readAside(tx)
	return s, nil
}

func (s *selection) resolveTargets(tx *db.Tx) error {
	keys, err := ledger.Resolve(tx, s.Targets)
	if err != nil || len(keys) == 0 {
		return err
	}
	keys = s.withoutUnnamedManual(tx, keys)
	type target struct {
		ID     string
		IsUnit bool
	}
	const query = `SELECT i.id, i.is_unit FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value ORDER BY i.id`
	for t := range db.Rows[target](tx.Query(query, db.JSON(keys))) {
		if s.Operation == Preview && !t.IsUnit {
			return refusal.Invalid.Errorf("preview takes exactly one unit, and %s is a composite", t.ID)
		}
		s.targetIDs = append(s.targetIDs, t.ID)
	}
	if s.Operation == Preview && len(s.targetIDs) > 1 {
		return refusal.Invalid.Errorf("preview takes exactly one unit, and that names %d, such as %s and %s",
			len(s.targetIDs), s.targetIDs[0], s.targetIDs[1])
	}
	return nil
}

func (s *selection) statement(ending string) string {
	parts := []string{s.read("target.sql"), s.read(rulesOf[s.Operation]), s.read("bounded.sql"), s.read(ending)}
	return "WITH RECURSIVE\n" + strings.Join(parts, "\n")
}

func (s *selection) parameters() []sql.NamedArg {
	return []sql.NamedArg{
		sql.Named("operation", s.Operation),
		sql.Named("targets", db.JSON(s.targetIDs)),
		sql.Named("whole_project", len(s.Targets) == 0),
		sql.Named("reaches_all", s.reachesAll),
		sql.Named("dependencies", s.Dependencies),
		sql.Named("children", s.Children),
		sql.Named("ghosts", s.Ghosts),
		sql.Named("cascade", !s.NoCascade),
		sql.Named("machines", db.JSON(s.Machines)),
		sql.Named("departed", db.JSON(s.departedNames())),
		sql.Named("tags", db.JSON(s.Tags)),
		sql.Named("to_observe", s.toObserve),
		sql.Named("held", db.JSON(s.held)),
		sql.Named("aside", db.JSON(slices.Sorted(maps.Keys(s.aside)))),
		sql.Named("only_held", s.onlyHeld),
		sql.Named("claimed", db.JSON(s.claimed)),
	}
}

func (s *selection) bind(tx *db.Tx, statement string) db.Query {
	var args []any
	for _, parameter := range s.parameters() {
		args = append(args, parameter)
	}
	return tx.Query(statement, args...)
}

func (s *selection) query(tx *db.Tx, ending string) db.Query {
	s.reachesAll = s.projectBringsAll(tx)
	return s.bind(tx, s.statement(ending))
}

// projectBringsAll reports whether the open project alone selects every unit that a rule could.
func (s *selection) projectBringsAll(tx *db.Tx) bool {
	const anyOther = `
		SELECT 1 FROM state
		WHERE ghost OR :children <> 'all' AND condition = 'current'
		  AND +instance NOT IN (SELECT value FROM json_each(:aside))`
	return s.builds() && len(s.Targets) == 0 && !s.bind(tx, anyOther).Exists()
}

// SQL returns one self-contained statement whose rows are the plan's steps, in order, each with its phase.
func SQL(tx *db.Tx, options Options) (string, error) {
	s, err := newSelection(tx, options)
	if err != nil {
		return "", err
	}
	s.plan(tx) // to learn what is claimed

	// The statement may be run after the store has changed.
	s.lacksJunctions = false
	s.reachesAll = false
	var literals []string
	for _, parameter := range s.parameters() {
		literals = append(literals, ":"+parameter.Name, literalOf(parameter)+" /* "+parameter.Name+" */")
	}
	return strings.TrimSpace(strings.NewReplacer(literals...).Replace(s.statement("steps.sql"))) + ";\n", nil
}

func literalOf(parameter sql.NamedArg) string {
	if text, ok := parameter.Value.(string); ok {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strings.ToUpper(fmt.Sprint(parameter.Value))
}
