package server

import (
	"maps"
	"net/url"
	"strconv"

	"github.com/state/state/internal/report"
)

const (
	rowsPerPage   = 100
	largestOffset = 1 << 30
)

// A pager reads and moves one of a URL's offsets.
type pager struct {
	report.Range
	query url.Values
	key   string
}

// pageLinks say which rows these are, and lead to the pages beside them. A link is empty where there is none.
type pageLinks struct {
	First, Last, Total int // Total is 0 where it isn't known
	Previous, Next     string
}

// A paged is a stretch of a list, as a template takes it.
type paged[T any] struct {
	Rows  []T
	Pager pageLinks
}

func pagedOf[T any](p pager, page report.Page[T]) paged[T] {
	return paged[T]{Rows: page.Rows, Pager: p.links(len(page.Rows), page.Total, page.More)}
}

// pagedList is pagedOf for a list that is in memory.
func pagedList[T any](p pager, all []T) paged[T] { return pagedOf(p, report.PageOf(all, p.Range)) }

// A filtered is a list behind a form, or why the form was refused.
type filtered[T any] struct {
	List  paged[T]
	Error string
}

func filteredOf[T any](list paged[T], refused error) filtered[T] {
	if refused != nil {
		return filtered[T]{Error: refused.Error()}
	}
	return filtered[T]{List: list}
}

// newPager starts at the top if the offset makes no sense.
func newPager(query url.Values, key string, size int) pager {
	offset, err := strconv.Atoi(query.Get(key))
	if err != nil || offset < 0 || offset >= largestOffset {
		offset = 0
	}
	return pager{Range: report.Range{Offset: offset, Size: size}, query: query, key: key}
}

func (p pager) links(shown, total int, hasMore bool) pageLinks {
	links := pageLinks{First: p.Offset + 1, Last: p.Offset + shown, Total: total}
	if p.Offset > 0 {
		links.Previous = p.linkTo(max(0, p.Offset-p.Size))
	}
	if hasMore {
		links.Next = p.linkTo(p.Offset + p.Size)
	}
	return links
}

func (p pager) linkTo(offset int) string {
	query := maps.Clone(p.query)
	query.Set(p.key, strconv.Itoa(offset))
	return "?" + query.Encode()
}
