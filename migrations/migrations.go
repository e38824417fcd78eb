// Package migrations holds the store's schema. schema.sql, which a test generates from the migrations, has the whole.
//
// Tables change through goose migrations, and a released one is never edited. Each view is one file, and is made again
// whenever a store has other views than these. So a migration must not read a view.
package migrations

import (
	"embed"
	"hash/crc32"
	"io/fs"
	"strings"
	"sync"
)

// Files are the migrations, numbered from 1 without gaps.
//
//go:embed 0*.sql
var Files embed.FS

//go:embed schema.sql
var schemaSQL string

// NewStoreSQL leaves what all the migrations would leave in an empty file, in a tenth of their time. It makes no views.
func NewStoreSQL() string {
	tables, _, _ := strings.Cut(schemaSQL, "\nCREATE VIEW ")
	return tables + `
		INSERT INTO project (key, store_id, settings_key)
		VALUES (1, lower(hex(randomblob(16))), lower(hex(randomblob(32))))`
}

//go:embed views
var viewFiles embed.FS

// A View is a name and the query behind it.
type View struct{ Name, SQL string }

// Views are in order of name. SQLite looks for what a view reads only when it is used.
var Views = sync.OnceValue(func() (views []View) {
	files, _ := fs.ReadDir(viewFiles, "views")
	for _, file := range files {
		text, _ := viewFiles.ReadFile("views/" + file.Name())
		views = append(views, View{Name: strings.TrimSuffix(file.Name(), ".sql"), SQL: string(text)})
	}
	return views
})

// ViewSQL is the query behind one view.
func ViewSQL(name string) string {
	text, _ := viewFiles.ReadFile("views/" + name + ".sql")
	return string(text)
}

// ViewWithout is the query behind a view, with an empty table in place of some of the views that it names. A caller
// that knows them to have no rows spares SQLite compiling them, which would take a third of a small command's time.
func ViewWithout(name string, empty ...string) string {
	with := []string{`
		WITH no_rows AS (
		  SELECT NULL AS kind, NULL AS subject_type, NULL AS subject, NULL AS machine, NULL AS cluster, NULL AS since,
		         NULL AS detail, NULL AS caused_by, NULL AS reason, NULL AS expected, NULL AS key, NULL AS app
		  WHERE FALSE)`}
	for _, view := range empty {
		with = append(with, view+" AS (SELECT * FROM no_rows)")
	}
	return strings.Join(with, ", ") + "\n" + ViewSQL(name)
}

// ViewsChecksum identifies the views. A store keeps it as its user_version.
var ViewsChecksum = sync.OnceValue(func() int32 {
	sum := crc32.NewIEEE()
	for _, view := range Views() {
		_, _ = sum.Write([]byte(view.SQL))
	}
	return int32(sum.Sum32())
})
