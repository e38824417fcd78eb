package planner

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

//go:embed *.sql
var files embed.FS

// read returns a .sql file, with each line "-- include FILE" replaced by that file.
func read(name string) string {
	source, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	var text strings.Builder
	for line := range strings.Lines(string(source)) {
		if included, ok := strings.CutPrefix(strings.TrimSpace(line), "-- include "); ok {
			line = read(included)
		}
		text.WriteString(line)
	}
	return text.String()
}

// A selection is an operation's rules with their options, ready to be given an ending.
type selection struct {
	Options
	targetIDs []string
	toObserve bool // it is for --refresh
}

func newSelection(tx *txn.Tx, options Options) (selection, error) {
	if err := options.Validate(); err != nil {
		return selection{}, err
	}
	s := selection{Options: options.withDefaults()}
	keys, err := ledger.Resolve(tx, s.Targets)
	if err = errors.Join(err, ledger.CheckBoundary(tx, s.Machines, s.Tags)); err != nil || len(keys) == 0 {
		return s, err
	}
	var id string
	var isUnit bool
	for range tx.Query(`SELECT i.id, i.is_unit FROM json_each(?) j CROSS JOIN instance i ON i.key = j.value ORDER BY i.id`, txn.JSON(keys)).Each(&id, &isUnit) {
		if s.targetIDs = append(s.targetIDs, id); s.Operation == Preview && !isUnit {
			return s, fmt.Errorf("preview takes exactly one unit, and %s is a composite", id)
		}
	}
	if s.Operation == Preview && len(keys) > 1 {
		return s, fmt.Errorf("preview takes exactly one unit, and that names %d, such as %s and %s", len(keys), s.targetIDs[0], s.targetIDs[1])
	}
	return s, nil
}

func (s selection) statement(ending string) string {
	rules := map[string]string{Update: "update.sql", Refresh: "update.sql", Destroy: "destroy.sql", Recreate: "destroy.sql", Preview: "preview.sql"}
	return "WITH RECURSIVE\n" + strings.Join([]string{read("targets.sql"), read(rules[s.Operation]), read("boundary.sql"), read(ending)}, "\n")
}

func (s selection) parameters() []any {
	return []any{
		sql.Named("operation", s.Operation), sql.Named("targets", txn.JSON(s.targetIDs)), sql.Named("whole_project", len(s.Targets) == 0),
		sql.Named("dependencies", s.Dependencies), sql.Named("children", s.Children), sql.Named("ghosts", s.Ghosts),
		sql.Named("cascade", !s.NoCascade), sql.Named("machines", txn.JSON(s.Machines)), sql.Named("tags", txn.JSON(s.Tags)),
		sql.Named("to_observe", s.toObserve),
	}
}

func (s selection) query(tx *txn.Tx, ending string) txn.Query {
	return tx.Query(s.statement(ending), s.parameters()...)
}

// SQL returns one self-contained statement whose rows are the plan's steps, in order, each with its phase.
func SQL(sqlTx *sql.Tx, options Options) (statement string, err error) {
	err = txn.Within(sqlTx, func(tx *txn.Tx) error {
		s, err := newSelection(tx, options)
		if err != nil {
			return err
		}
		var literals []string
		for _, parameter := range s.parameters() {
			named := parameter.(sql.NamedArg)
			literal := strings.ToUpper(fmt.Sprint(named.Value))
			if text, ok := named.Value.(string); ok {
				literal = "'" + strings.ReplaceAll(text, "'", "''") + "'"
			}
			literals = append(literals, ":"+named.Name, literal+" /* "+named.Name+" */")
		}
		statement = strings.TrimSpace(strings.NewReplacer(literals...).Replace(s.statement("steps.sql"))) + ";\n"
		return nil
	})
	return statement, err
}
