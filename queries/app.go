package queries

import (
	_ "embed" // for the SQL
	"strings"
)

//go:embed app.sql
var appSQL string

// AppByKeySQL is the shipped query app, which chooses among only the application with the key :key.
func AppByKeySQL() string {
	const chosen = `WITH chosen AS (SELECT * FROM application WHERE key = :key)`
	return strings.Replace(appSQL, "-- include chosen-apps", chosen, 1)
}
