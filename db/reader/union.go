package reader

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"modernc.org/libc"

	"github.com/state/state/db/internal/storefile"
)

// A Union is a temporary database with a table for each view, which holds that view's rows of several sites.
// SQLite attaches at most ten files, so the rows that a query needs are copied there, one site at a time.
type Union struct {
	sites *SiteReader
	at    *time.Time
	path  string
	pool  *sql.DB

	columns map[string][]string // of each table, without site; nil until the first site is added
	needed  map[string][]string
	usage   Usage
	added   int64
}

// ErrUnionFailed marks an error that isn't a site's, so that leaving that site out won't help.
var ErrUnionFailed = errors.New("can't gather the sites in the temporary folder")

// NewUnion makes an empty one, of the sites as they are, or as they were at a time.
func (s *SiteReader) NewUnion(at *time.Time) (*Union, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	path, err := s.newFile()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnionFailed, err)
	}
	pool, err := sql.Open(readerDriver(), storefile.DSN(path, url.Values{"_pragma": {"synchronous(OFF)"}}))
	return &Union{sites: s, at: at, path: path, pool: pool}, err
}

// Close removes it.
func (u *Union) Close() error {
	defer removeDatabase(u.path)
	return u.pool.Close()
}

// Shape gives it a table for each of a site's views, and for some of its other tables and views. All are empty.
func (u *Union) Shape(ctx context.Context, site Site, others []string) error {
	var create []string
	columns := map[string][]string{}
	r, err := u.sites.open(ctx, site, u.at, func(ctx context.Context, r *Reader) error {
		rows, err := r.conn.QueryContext(ctx, shapesSQL, u.at != nil, ","+strings.Join(others, ",")+",")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var table, names, definitions string
			if err := rows.Scan(&table, &names, &definitions); err != nil {
				return err
			}
			columns[table] = strings.Split(names, ",")
			create = append(create, fmt.Sprintf("CREATE TABLE %s (site TEXT, %s);", table, definitions))
		}
		return rows.Err()
	})
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := u.pool.ExecContext(ctx, "BEGIN;"+strings.Join(create, "")+"COMMIT"); err != nil {
		return fmt.Errorf("%w: %w", ErrUnionFailed, err)
	}
	u.columns = columns
	return nil
}

// shapesSQL takes whether it is the past, whose views are temporary, and the other names between commas.
const shapesSQL = `
	SELECT s.name, group_concat(c.name), group_concat('"' || c.name || '" ' || c.type)
	FROM (SELECT name, type FROM sqlite_temp_schema UNION SELECT name, type FROM sqlite_schema WHERE NOT ?1) s,
	     pragma_table_info(s.name) c
	WHERE s.type = 'view' AND s.name NOT GLOB 'internal_*' OR instr(?2, ',' || s.name || ',')
	GROUP BY s.name`

// Need compiles a query, and has Add copy the columns that it reads.
func (u *Union) Need(ctx context.Context, query string) error {
	r, err := u.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	usage, err := r.Inspect(query)
	if err != nil {
		return err
	}
	u.usage = usage
	if u.needed == nil {
		u.needed = map[string][]string{}
	}
	lower := strings.ToLower(query)
	joinsByName := strings.Contains(lower, "using") || strings.Contains(lower, "natural")
	for table, columns := range u.columns {
		if joinsByName && strings.Contains(lower, table) { // SQLite doesn't report those reads
			u.needed[table] = columns
		}
	}
	for _, read := range usage.Reads {
		u.need(strings.ToLower(read.Table), read.Column)
	}
	return nil
}

// need takes an empty column for a table whose rows are only counted.
func (u *Union) need(table, column string) {
	columns, isOurs := u.columns[table]
	if !isOurs {
		return
	}
	needed := u.needed[table]
	if slices.Contains(columns, column) && !slices.Contains(needed, column) {
		needed = append(needed, column)
	}
	u.needed[table] = needed
}

// Usage is that of the query which Need was given.
func (u *Union) Usage() Usage { return u.usage }

// Add copies what is needed of a site, from one snapshot of it: all of that, or nothing.
func (u *Union) Add(ctx context.Context, site Site) error {
	u.added++
	r, err := u.sites.open(ctx, site, u.at, func(_ context.Context, r *Reader) error {
		const prepare = `PRAGMA query_only = 0; ATTACH ? AS gathered; PRAGMA gathered.synchronous = OFF; BEGIN`
		if _, err := r.conn.ExecContext(ctx, prepare, storefile.DSN(u.path, url.Values{"mode": {"rw"}})); err != nil {
			return fmt.Errorf("%w: %w", ErrUnionFailed, err)
		}
		for _, table := range slices.Sorted(maps.Keys(u.needed)) {
			if _, err := r.conn.ExecContext(ctx, u.copying(table), site.Name); err != nil {
				return err
			}
		}
		_, err := r.conn.ExecContext(ctx, "COMMIT")
		return err
	})
	if isFull(err) {
		return fmt.Errorf("%w, which is full: set TMPDIR to another", ErrUnionFailed)
	}
	if err != nil {
		return err
	}
	return r.Close()
}

// copying is the statement for one table. Each site's applications get keys of their own.
func (u *Union) copying(table string) string {
	names := []string{"site"}
	values := []string{"?"}
	for _, column := range u.needed[table] {
		value := `"` + column + `"`
		names = append(names, value)
		if table == "application" && column == "key" || column == "application" && slices.Contains(byApp, table) {
			value += fmt.Sprint(" + ", u.added<<32)
		}
		values = append(values, value)
	}
	return fmt.Sprintf("INSERT INTO gathered.%s (%s) SELECT %s FROM %[1]s",
		table, strings.Join(names, ", "), strings.Join(values, ", "))
}

var byApp = []string{"deploy", "shipment"}

// Open opens it for users' SQL.
func (u *Union) Open(ctx context.Context) (*Reader, error) {
	r := &Reader{path: u.path, tls: libc.NewTLS(), isUnion: true}
	if err := r.connect(context.WithoutCancel(ctx), func(context.Context, *Reader) error { return nil }); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// Index spares a query that looks rows up again and again a pass over a table for each.
func (u *Union) Index(ctx context.Context, table, column string) error {
	_, err := u.pool.ExecContext(ctx, fmt.Sprintf("CREATE INDEX %s_by_%s ON %[1]s (%[2]s)", table, column))
	return err
}
