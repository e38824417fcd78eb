package reader

import (
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// memoryCap is what LimitMemory set, in bytes.
var memoryCap int64

// LimitMemory stops a Reader's query once SQLite holds more than that many bytes in this process.
// It must be called before anything is opened, and does nothing later.
func LimitMemory(bytes int64) {
	tls := libc.NewTLS()
	defer tls.Close()
	arguments := libc.NewVaList(int32(1))
	defer libc.Xfree(tls, arguments)
	if sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_MEMSTATUS, arguments) != sqlite3.SQLITE_OK {
		return
	}
	// The hard limit fails whoever allocates next, who may be a writer, so it is only the backstop.
	memoryCap = bytes
	sqlite3.Xsqlite3_hard_heap_limit64(tls, bytes+bytes/2)
}

func overMemoryCap() bool {
	tls := libc.NewTLS()
	defer tls.Close()
	return memoryCap > 0 && sqlite3.Xsqlite3_memory_used(tls) > memoryCap
}
