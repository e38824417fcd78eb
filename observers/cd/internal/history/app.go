package history

import (
	"cmp"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// An update is one app on its way into the store.
type update struct {
	*saver
	app    *decode.App // as it was seen
	before *storedApp  // as it was stored, which the update never changes
	key    int64
	era    int // counts the changes of its project and labels

	// The newest deploy, which moves on as the history is saved.
	applied    string
	deployedAt string
	deployed   *deploy // nil unless this update added it

	sync       storedSync // the app's operation
	syncIsNews bool       // this update added that, or moved it on

	isPast bool // the app is as it once was, and the store has moved on

	held []heldRow
}

func (s *saver) newUpdate(before *storedApp, app *decode.App) *update {
	return &update{
		saver:      s,
		app:        app,
		before:     before,
		key:        before.Key,
		era:        before.Era,
		applied:    before.Applied,
		deployedAt: before.DeployedAt,
	}
}

// saveAll stores an app that is new or has changed.
func (u *update) saveAll() {
	u.saveArrival()
	u.saveSpec()
	u.saveGaps()
	u.saveHistory()

	live, statusLags := u.liveRevision()
	u.saveFields(live, statusLags)
	u.saveSources(live)
	u.saveSpans(live)
	u.logLiveWithoutDeploy(live)
	if u.app.Health == decode.Healthy && !statusLags && u.settled(live) == live {
		u.saveHealthy(live)
	}
	u.releaseRows()
}

// saveOnlyHistory stores an app's deploys and syncs, and leaves its current state alone.
func (u *update) saveOnlyHistory() {
	u.isPast = true
	u.saveHistory()
	u.tx.Exec(`UPDATE application SET applied_revision = ?, deployed_at = ? WHERE key = ?`,
		db.Null(u.applied), db.Null(u.deployedAt), u.key)
}

// saveArrival handles an app that is new, or back.
func (u *update) saveArrival() {
	u.hasArrivals = u.hasArrivals || !u.before.exists() || u.before.isGone()
	switch {
	case !u.before.exists():
		u.key = u.newAppKey()
		u.log(ledger.Change{Kind: "application", New: "present"})
	case u.before.isGone():
		u.log(ledger.Change{NotBefore: u.before.GoneAt, Kind: "application", Old: "gone", New: "present"})
	}
}

// saveHistory adds the hydrations, the sync and the deploys that the store lacks.
func (u *update) saveHistory() {
	for _, pair := range u.app.Hydrations {
		u.insert(`INSERT OR IGNORE INTO hydration (application, hydrated, dry)`, "", u.key, pair.Hydrated, pair.Dry)
	}
	u.saveSync()
	u.saveDeploys()
}

func (u *update) saveFields(live string, statusLags bool) {
	app := u.app
	settings := u.liveSettings()
	behind := u.isBehind(live, settings)
	lastSync, ordinal := u.lastSync()
	behindSince := u.behindSince(behind, live)
	spec := specOf(app)
	null := db.Null[string]
	u.writeApp(
		max(u.tx.Now, u.before.ObservedAt), u.write, app.Digest,
		null(app.UID), null(app.Created), u.arrivedAt(), null(app.Project),
		null(spec.RepoURL), null(spec.Path), null(spec.TargetRevision),
		null(app.Head), null(app.Compared), null(u.applied), null(live),
		behind, null(behindSince),
		null(app.Sync), null(app.Health), null(app.Message),
		app.Automated, app.SelfHeal,
		app.Resources, null(app.Labels), null(app.Images),
		null(app.Reconciled), null(u.deployedAt), lastHistoryID(app),
		null(u.workedAt()), null(lastSync), ordinal,
		null(settings), null(u.settled(live)), nullable(u.isMixed(live)), statusLags,
		null(app.ErrorType), null(app.ErrorMessage), null(app.HealthMessage),
		app.Deleting, app.Requested, null(app.Destination.Server), null(app.Destination.Namespace),
		app.Prune, null(app.Owner), db.JSON(app.Paths), null(app.Unwell), app.HidesHealth,
		app.InSync, u.era, cmp.Or(u.before.SpecSince, u.tx.Now),
	)
}

// logLiveWithoutDeploy puts a new live revision into the feed, unless its deploy is there already.
func (u *update) logLiveWithoutDeploy(live string) {
	moved := u.before.exists() && live != u.before.Live
	byDeploy := u.deployed != nil && live == u.applied
	if !moved || byDeploy {
		return
	}
	u.log(ledger.Change{
		NotBefore: u.before.ObservedAt,
		Kind:      "revision",
		Old:       u.before.Live,
		New:       live,
		Detail:    "live without a deploy",
	})
}

// saveHealthy remembers that CD has found the app Healthy with each of these revisions.
func (u *update) saveHealthy(live string) {
	if live == "" {
		return
	}
	for revision := range strings.SplitSeq(live, ",") {
		u.insert(`INSERT OR IGNORE INTO healthy_revision (application, revision)`, "", u.key, revision)
	}
}

func (u *update) log(change ledger.Change) { u.logChange(u.app.AppName, change) }
