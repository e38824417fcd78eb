package history

import (
	"database/sql"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// saveObservation stores the apps that were seen, and marks as gone those that were deleted or are no longer listed.
func (s *saver) saveObservation(seen *decode.Observation, writesBefore int64) {
	stored := s.readApps(seen.Apps)
	isOldDump := seen.FromFile && anyIsOlder(seen.Apps, stored)
	s.isOldDump = isOldDump

	s.result.Listed = map[decode.AppName]bool{}
	goneSince := s.saveApps(seen, stored, isOldDump)
	for _, item := range seen.Malformed {
		s.result.Listed[item.AppName] = false
	}

	gone := slices.Concat(seen.Deleted, goneSince)
	if isOldDump {
		s.warn("this listing is older than what is stored: its history was added, and nothing was moved back")
	} else {
		gone = append(gone, exceptUnreadable(s.unlisted(seen.Complete, writesBefore), seen.Malformed)...)
	}
	for _, name := range gone {
		s.markGone(name)
	}
}

func anyIsOlder(apps []*decode.App, stored []*storedApp) bool {
	for i, app := range apps {
		if stored[i].isNewerThan(app) {
			return true
		}
	}
	return false
}

// exceptUnreadable leaves out each app that one of the items could be.
func exceptUnreadable(apps []decode.AppName, items []decode.Unreadable) []decode.AppName {
	return slices.DeleteFunc(apps, func(app decode.AppName) bool {
		return slices.ContainsFunc(items, func(item decode.Unreadable) bool { return item.MayBe(app) })
	})
}

// saveEarlier stores, one by one, the states that apps went through before a listing.
func (s *saver) saveEarlier(apps []*decode.App) {
	for _, app := range apps {
		before := s.readApp(app.AppName)
		app.Head = before.Head // git wasn't asked at the time
		if !before.isNewerThan(app) && !before.isSameAs(app) {
			s.newUpdate(before, app).saveAll()
		}
	}
}

// saveHistoryOf takes only the syncs and deploys of earlier states, since the store has moved past them.
func (s *saver) saveHistoryOf(apps []*decode.App) {
	for _, app := range apps {
		if before := s.readApp(app.AppName); before.exists() {
			s.newUpdate(before, app).saveOnlyHistory()
		}
	}
}

// saveApps stores as much of each app as is news. It returns the apps that only an old dump has: the later listing
// lacked them, so they have gone since.
func (s *saver) saveApps(seen *decode.Observation, stored []*storedApp, isOldDump bool) (goneSince []decode.AppName) {
	var unchanged []int64
	for i, app := range seen.Apps {
		before := stored[i]
		if _, listedTwice := s.result.Listed[app.AppName]; listedTwice {
			before = s.readApp(app.AppName)
		}
		s.result.Listed[app.AppName] = true

		switch {
		case before.isNewerThan(app), isOldDump && before.outranksOldDump(app):
			s.saveOldApp(before, app, seen.FromFile)
		case before.isSameAs(app):
			unchanged = append(unchanged, before.Key)
		default:
			if isOldDump && !before.exists() && len(seen.Complete) > 0 {
				goneSince = append(goneSince, app.AppName)
			}
			s.newUpdate(before, app).saveAll()
		}
	}
	// Record that this write saw these apps unchanged.
	const confirmAppsSQL = `
		UPDATE application
		SET observed_at = max(observed_at, :now),
		    written     = :write
		WHERE key IN (SELECT value FROM json_each(:keys))`
	s.tx.Exec(confirmAppsSQL,
		sql.Named("keys", db.JSON(unchanged)),
		sql.Named("write", s.write),
		sql.Named("now", s.tx.Now),
	)
	return goneSince
}

// saveOldApp takes only the history of an app from before what is stored. A file may well be old. If a cluster is, the
// store doesn't hold what it has now.
func (s *saver) saveOldApp(before *storedApp, app *decode.App, fromFile bool) {
	s.result.Listed[app.AppName] = fromFile && before.isSameAs(app)
	if !fromFile {
		const why = "has an earlier reconciledAt than is stored, so only its history was taken"
		s.warn(app.QualifiedName() + " " + why)
		s.noteUnreadable(app.AppName, "it "+why)
	}
	s.newUpdate(before, app).saveOnlyHistory()
}

// unlisted finds the apps that complete scopes lack, except any that another run saw since this poll began.
func (s *saver) unlisted(complete []decode.Scope, writesBefore int64) []decode.AppName {
	var names []decode.AppName
	for _, scope := range complete {
		// The apps of one scope that aren't gone, but for any that was written after a given write of the cluster.
		// This write's own don't count: they may be of an app that came and went before its listing.
		const presentAppsSQL = `
			SELECT api_group AS "group", namespace, name
			FROM application
			WHERE cluster = :cluster
			  AND api_group = :group
			  AND :namespace IN ('', namespace)
			  AND gone_at IS NULL
			  AND (written <= :writes_before OR written = :write)`
		present := s.tx.Query(presentAppsSQL,
			sql.Named("cluster", s.cluster),
			sql.Named("group", scope.Group),
			sql.Named("namespace", scope.Namespace),
			sql.Named("writes_before", writesBefore),
			sql.Named("write", s.write),
		)
		for name := range db.Rows[decode.AppName](present) {
			if _, listed := s.result.Listed[name]; !listed {
				names = append(names, name)
			}
		}
	}
	return names
}

func (s *saver) markGone(name decode.AppName) {
	before := s.readApp(name)
	if !before.exists() || before.isGone() {
		return
	}
	s.result.Gone++
	s.tx.Exec(`UPDATE application SET gone_at = max(observed_at, ?) WHERE key = ?`, s.tx.Now, before.Key)
	for _, field := range spanFields {
		s.closeSpan(before, field)
	}
	s.logChange(name, ledger.Change{NotBefore: before.ObservedAt, Kind: "application", Old: "present", New: "gone"})
}
