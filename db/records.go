package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/state/state/db/internal/storefile"
)

// historyTables are those that no plan reads, and that grow.
var historyTables = []string{
	"change", "verdict_span", "step", "fact_span", "problem_span", "former_spec", "outbox", "notice",
}

// CopyRecords writes a new store with all that another knows of the present. It only reads that one, whatever its
// format, so its cost is that of the fleet and not of its history.
func CopyRecords(ctx context.Context, from, to string) error {
	from, err := storefile.Locate(from, false)
	if err != nil {
		return err
	}
	if err := storefile.CreateEmpty(to); err != nil {
		return err
	}
	throwaway := url.Values{"_pragma": {storefile.BusyTimeout, "journal_mode(OFF)", "synchronous(OFF)"}}
	pool, err := sql.Open("sqlite", storefile.DSN(to, throwaway))
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return storefile.Explain(from, copyRecords(ctx, conn, from))
}

func copyRecords(ctx context.Context, conn *sql.Conn, from string) error {
	if _, err := conn.ExecContext(ctx, `ATTACH ? AS original`,
		storefile.DSN(from, url.Values{"mode": {"ro"}})); err != nil {
		return err
	}
	h, err := storefile.ReadHeader(ctx, conn, "original")
	if err != nil {
		return err
	}
	leftOut := historyTables
	switch err := h.Admit(from, Format()); {
	case errors.Is(err, storefile.ErrOutdated):
		leftOut = nil // a migration may draw on them
	case err != nil:
		return err
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	statements, err := statementsToCopy(ctx, tx, leftOut)
	if err != nil {
		return err
	}
	for _, statement := range append(statements, fmt.Sprint("PRAGMA main.application_id = ", storefile.ApplicationID)) {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// statementsToCopy name each table's columns, since a generated one can't be written.
func statementsToCopy(ctx context.Context, tx *sql.Tx, leftOut []string) (statements []string, err error) {
	rows, err := tx.QueryContext(ctx, `
		SELECT name, sql, iif(type = 'table',
		  (SELECT group_concat(format('"%w"', c.name)) FROM pragma_table_info(s.name, 'original') c), '')
		FROM original.sqlite_schema s
		WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*'
		ORDER BY type <> 'table', rowid`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name, definition, columns string
		if err := rows.Scan(&name, &definition, &columns); err != nil {
			return nil, err
		}
		statements = append(statements, definition)
		if columns != "" && !slices.Contains(leftOut, name) {
			statements = append(statements,
				fmt.Sprintf(`INSERT INTO main.%[1]q (%[2]s) SELECT %[2]s FROM original.%[1]q`, name, columns))
		}
	}
	return statements, rows.Err()
}
