package report

import "github.com/state/state/db"

// A Range is a stretch of a list.
type Range struct{ Offset, Size int }

// A Page is the rows of a Range.
type Page[T any] struct {
	Rows  []T
	More  bool // there are rows after these
	Total int  // 0 also where counting would cost too much
}

// readPage runs a query whose last two parameters, after args, are its limit and its offset. It counts nothing.
func readPage[T any](tx *db.Tx, r Range, query string, args ...any) Page[T] {
	// One row more than fits shows whether there is a next page.
	args = append(args, r.Size+1, r.Offset)
	page := PageOf(db.All[T](tx.Query(query, args...)), Range{Size: r.Size})
	page.Total = 0
	return page
}

// readCountedPage is readPage for a list that is short enough to count.
func readCountedPage[T any](tx *db.Tx, r Range, query string, args ...any) Page[T] {
	const noLimit = -1
	page := readPage[T](tx, r, query, args...)
	page.Total = db.One[int](tx.Query("SELECT count(*) FROM ("+query+"\n)", append(args, noLimit, 0)...))
	return page
}

// PageOf cuts a range out of a list that is in memory.
func PageOf[T any](all []T, r Range) Page[T] {
	rest := all[min(r.Offset, len(all)):]
	return Page[T]{Rows: rest[:min(r.Size, len(rest))], More: len(rest) > r.Size, Total: len(all)}
}

// pageWhere is PageOf for those of a list that meet a test.
func pageWhere[T any](all []T, r Range, meets func(T) bool) (page Page[T]) {
	for _, item := range all {
		if !meets(item) {
			continue
		}
		if page.Total >= r.Offset && len(page.Rows) < r.Size {
			page.Rows = append(page.Rows, item)
		}
		page.Total++
	}
	page.More = page.Total > r.Offset+r.Size
	return page
}
