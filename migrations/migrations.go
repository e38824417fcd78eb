// Package migrations holds the store's schema as goose SQL. A released file is never edited.
package migrations

import "embed"

// Files are the migrations, numbered from 1 without gaps.
//
//go:embed *.sql
var Files embed.FS
