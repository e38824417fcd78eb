package storefile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/state/state/migrations"
)

// ApplicationID is "stat" in ASCII.
const ApplicationID = 0x73746174

// ErrOutdated is the error for a store of an earlier format, or with other views than ours.
var ErrOutdated = errors.New("the store needs migrating")

// A Header is what tells whose file this is, and how old.
type Header struct {
	application, tables int
	Version             int
	viewsChecksum       int32
	JournalMode         string
}

// ReadHeader asks for the version itself: goose would try to create its table.
func ReadHeader(ctx context.Context, conn *sql.Conn, schemaName string) (h Header, err error) {
	ctx = context.WithoutCancel(ctx)
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return h, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	var versioned bool
	get := func(format string, into ...any) {
		if err == nil {
			err = tx.QueryRowContext(ctx, fmt.Sprintf(format, schemaName)).Scan(into...)
		}
	}
	// Litestream adds its tables as soon as the file is there, which may be before we have.
	get(`SELECT count(*), coalesce(max(name = 'goose_db_version'), 0) FROM "%s".sqlite_schema
	     WHERE name NOT GLOB '_litestream_*'`, &h.tables, &versioned)
	get(`PRAGMA "%s".application_id`, &h.application)
	get(`PRAGMA "%s".user_version`, &h.viewsChecksum)
	get(`PRAGMA "%s".journal_mode`, &h.JournalMode)
	if versioned && h.application == ApplicationID {
		get(`SELECT coalesce(max(version_id), 0) FROM "%s".goose_db_version`, &h.Version)
	}
	return h, err
}

// Admit refuses a file that isn't ours or is too new, and returns ErrOutdated for one that is too old.
func (h Header) Admit(path string, format int) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// SQLite takes a file of one byte for an empty database.
	isEmpty := h.application == 0 && h.tables == 0 && info.Size() != 1
	switch {
	case h.application != ApplicationID && !isEmpty:
		return errors.New(notAStore(path))
	case h.Version > format:
		return fmt.Errorf("%s is from a newer release of state (format %d, and this one knows %d), "+
			"and was left untouched: upgrade state", path, h.Version, format)
	case h.Version < format, h.viewsChecksum != migrations.ViewsChecksum():
		return ErrOutdated
	}
	return nil
}
