package history

import (
	"encoding/json"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// A storedApp is what the store remembers of an app. It is zero if that is nothing.
type storedApp struct {
	Position int // among those that were read together

	Key        int64
	Digest     string
	UID        string
	Created    string
	ArrivedAt  string
	Reconciled string
	WorkedAt   string // Reconciled, but no later than we first saw that
	LastSync   string // when its last real sync began
	ObservedAt string
	GoneAt     string
	Sync       string
	Health     string

	Head     string // what git said that its targets point to
	Compared string // what CD compared it with
	Applied  string // what its newest deploy brought
	Live     string // what runs, as far as is known

	LiveSettings    string // the digest of those that run
	Settled         string // the last revision that was live with no sync of it going wrong
	Mixed           *bool
	LastSyncOrdinal int

	BehindSince   string
	DeployedAt    string // of its newest deploy
	PrunedBefore  string // its history from before this was pruned, and must not come back
	LastHistoryID int64

	Spec      spec
	SpecSince string
	Era       int
}

func (s *saver) readApp(name decode.AppName) *storedApp {
	return s.readApps([]*decode.App{{AppName: name}})[0]
}

// readApps has what is stored of each, in their order.
func (s *saver) readApps(apps []*decode.App) []*storedApp {
	names := make([]decode.AppName, len(apps))
	for i, app := range apps {
		names[i] = app.AppName
	}
	wanted, _ := json.Marshal(names) // they are only text
	stored := slices.Repeat([]*storedApp{{}}, len(apps))
	for row := range db.Rows[storedApp](s.tx.Query(storedAppSQL, string(wanted), s.cluster)) {
		stored[row.Position] = &row
	}
	return stored
}

func (stored *storedApp) exists() bool { return stored.Key != 0 }

func (stored *storedApp) isGone() bool { return stored.GoneAt != "" }

// isSameAs reports whether app holds no news.
func (stored *storedApp) isSameAs(app *decode.App) bool {
	return stored.Digest == app.Digest && stored.Head == app.Head && !stored.isGone()
}

// isNewerThan reports whether app is from before what is stored.
func (stored *storedApp) isNewerThan(app *decode.App) bool {
	// A time that was ahead when we saw it orders nothing.
	if ledger.IsAhead(stored.Reconciled, stored.WorkedAt) || ledger.IsAhead(stored.Created, stored.ObservedAt) {
		return false
	}
	if stored.isAnotherObjectThan(app) {
		// A restored backup carries an old reconciledAt, but was created later, and is the present.
		return app.Created < stored.Created && app.Reconciled <= stored.Reconciled
	}
	return app.Reconciled != "" && app.Reconciled < stored.Reconciled
}

// isAnotherObjectThan reports whether the app was deleted and made again between the two.
func (stored *storedApp) isAnotherObjectThan(app *decode.App) bool {
	bothDated := stored.Created != "" && app.Created != ""
	return bothDated && app.Created != stored.Created && app.UID != stored.UID
}

// outranksOldDump reports whether what is stored stands against an app of an old dump, although the app's own times
// don't show it to be old. Such a dump brings back no app that is gone, and wipes no status.
func (stored *storedApp) outranksOldDump(app *decode.App) bool {
	return stored.exists() && (stored.isGone() || app.Reconciled == "")
}
