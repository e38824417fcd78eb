package server

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// reopenDamaged overwrites the first page of each table and index of units. The store still opens.
func reopenDamaged(t *testing.T, p *fixture.Project) *db.Store {
	pageSize, err := strconv.Atoi(p.Rows("pragma page_size"))
	testbed.Must(t, err)
	pages := p.Query("raw", "select rootpage from sqlite_schema where tbl_name in ('instance', 'state') and rootpage")
	testbed.Must(t, p.Store.Close())

	file, err := os.OpenFile(p.Path("state.db"), os.O_WRONLY, 0)
	testbed.Must(t, err)
	for _, text := range strings.Fields(pages) {
		page, err := strconv.Atoi(text)
		testbed.Must(t, err)
		_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, pageSize), int64((page-1)*pageSize))
		testbed.Must(t, err)
	}
	testbed.Must(t, file.Close())

	store, err := db.Open(t.Context(), p.Path("state.db"), db.Options{})
	testbed.Must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestADamagedStoreIsOurFault(t *testing.T) {
	t.Parallel()
	p := fixture.New(t)
	p.Load(`resources: {a: {type: task, command: x}}`)
	p.Store = reopenDamaged(t, p)
	s := serve(t, p)
	routes := []string{
		"/v1/plan", "/v1/plan?target=a", "/v1/status", "/v1/queries/drift", "/v1/query?sql=select+*+from+units",
	}
	for _, route := range routes {
		s.want(500, "GET "+route, "", "is corrupt")
	}
	for _, path := range []string{"/", "/plan", "/units", "/unit?id=a@localhost", "/sql?name=drift"} {
		s.wantPage(500, path, "is corrupt")
	}
}

func TestWhatDoesNotExistIsTheRequestsFault(t *testing.T) {
	s := newSite(t).fill()
	s.wantPage(404, "/unit?id=nope", "there is no unit nope")
	s.wantPage(404, "/application?key=nope", "there is no such application")
	s.wantPage(404, "/sql?name=nope", "there is no saved query")
	s.wantPage(400, "/unit?id=noisy@localhost&since=soon", "is not a time")
}
