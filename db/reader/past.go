package reader

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/state/state/migrations"
)

var (
	//go:embed past/views.sql
	pastViewsSQL string

	// UnitsThenSQL gives each unit's verdict as it had last been seen by the time in internal_then.
	//go:embed past/units-then.sql
	UnitsThenSQL string

	// ApplicationsThenSQL gives the same of each application.
	//go:embed past/applications-then.sql
	ApplicationsThenSQL string
)

// OpenAt opens the store as it was at a time. A query may name only the views and columns that have history.
func OpenAt(ctx context.Context, path string, at time.Time) (*Reader, error) {
	return openCurrent(ctx, path, func(ctx context.Context, r *Reader) error { return r.goBackTo(ctx, at) })
}

func (r *Reader) goBackTo(ctx context.Context, at time.Time) error {
	var prunedBefore string
	err := r.conn.QueryRowContext(ctx, `SELECT coalesce(pruned_before, '') FROM project`).Scan(&prunedBefore)
	if err != nil {
		return err
	}
	if at.UTC().Format(time.RFC3339) < prunedBefore {
		return fmt.Errorf("history from before %s has been pruned: give a later time", prunedBefore)
	}
	_, err = r.conn.ExecContext(ctx, "PRAGMA query_only = 0;"+pastViews(at)+"PRAGMA query_only = 1")
	if err != nil {
		return err
	}
	return r.openOutline(ctx)
}

func pastViews(at time.Time) string {
	views := []migrations.View{
		{Name: "internal_clock", SQL: fmt.Sprintf("SELECT %d AS now", at.Unix())},
		{Name: "internal_units_then", SQL: UnitsThenSQL},
		{Name: "internal_applications_then", SQL: ApplicationsThenSQL},
	}
	// A view of the store can't see a temporary one, so the views of facts are made again over the past's.
	for _, view := range migrations.Views() {
		if strings.Contains(view.SQL, "FROM internal_facts ") || view.Name == "vulnerabilities" {
			views = append(views, view)
		}
	}
	statements := pastViewsSQL
	for _, view := range views {
		statements += "CREATE TEMP VIEW " + view.Name + " AS " + view.SQL + ";"
	}
	return statements
}

// openOutline makes an empty database with only the views of the past. What can't be compiled there has no history.
func (r *Reader) openOutline(ctx context.Context) error {
	var tables string
	err := r.conn.QueryRowContext(ctx, `
		SELECT group_concat(format('CREATE TEMP TABLE %s (%s)', v.name,
		         (SELECT group_concat('"' || name || '"') FROM pragma_table_info(v.name, 'temp'))), ';')
		FROM sqlite_temp_schema v`).Scan(&tables)
	if err != nil {
		return err
	}
	r.outline = &Reader{path: r.path, tls: libc.NewTLS()}
	r.outline.pool, err = sql.Open(readerDriver(), ":memory:?_dqs=0&_pragma=temp_store(MEMORY)")
	if err != nil {
		return err
	}
	r.outline.conn, err = r.outline.pool.Conn(ctx)
	if err != nil {
		return err
	}
	if _, err := r.outline.conn.ExecContext(ctx, tables); err != nil {
		return err
	}
	return r.outline.guard()
}

// refuseWithoutHistory passes any query of a reader of the present.
func (r *Reader) refuseWithoutHistory(query string) error {
	if r.outline == nil {
		return nil
	}
	statement, _, err := r.outline.prepare(query)
	sqlite3.Xsqlite3_finalize(r.outline.tls, statement)
	fault, isSQL := errors.AsType[*SQLError](err)
	if !isSQL {
		return err
	}
	what, name, _ := strings.Cut(fault.Message, ": ")
	if what == "no such table" || what == "no such column" {
		fault.Message = name + " has no history, or doesn't exist. At a past time there are the views of facts, " +
			"fact_history, vulnerabilities, problems, units (id, machine, verdict, detail) and " +
			"applications (cluster, api_group, namespace, name, and each field of application_history)"
	}
	return fault
}
