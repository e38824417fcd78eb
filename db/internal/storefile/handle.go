package storefile

import (
	"reflect"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// A Handle is a connection's sqlite3*, for what the driver doesn't offer: interrupting between
// rows, the place of an error, and reading values without a copy.
type Handle uintptr

// HandleOf is the one place that depends on the driver's insides.
func HandleOf(driverConn any) Handle {
	return Handle(reflect.ValueOf(driverConn).Elem().FieldByName("db").Uint())
}

// Interrupt may be called from any goroutine while the connection is open.
func (h Handle) Interrupt() {
	tls := libc.NewTLS()
	defer tls.Close()
	sqlite3.Xsqlite3_interrupt(tls, uintptr(h))
}

// SkipCheckpointOnClose keeps closing the connection from writing to the file.
func (h Handle) SkipCheckpointOnClose() {
	tls := libc.NewTLS()
	defer tls.Close()
	arguments := libc.NewVaList(int32(1), uintptr(0))
	defer libc.Xfree(tls, arguments)
	sqlite3.Xsqlite3_db_config(tls, uintptr(h), sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, arguments)
}

// A statement that writes several rows journals the pages that it changes. Past 64 KiB SQLite would put that in a file,
// which is slow. A higher threshold won't do: SQLite takes any write of 128 KiB or more for a full disk.
func init() {
	const neverToAFile = -1
	tls := libc.NewTLS()
	defer tls.Close()
	arguments := libc.NewVaList(int32(neverToAFile))
	defer libc.Xfree(tls, arguments)
	sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_STMTJRNL_SPILL, arguments)
}
