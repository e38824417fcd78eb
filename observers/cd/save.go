package cd

import (
	"context"
	"slices"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
	"github.com/state/state/observers"
)

const notInstalled = "CD isn't installed: neither argoproj.io nor apps.hanzo.ai serves applications"

// A saver stores one sighting of one cluster.
type saver struct {
	tx      *txn.Tx
	cluster string
	write   int64
	report  *Report
}

func (o *observer) save(ctx context.Context, seen *sighting, report *Report) error {
	report.Outcome, report.Applications = observers.OK, len(seen.apps)
	report.Skipped, report.Warnings = seen.skipped, append([]string{}, seen.warnings...)
	if seen.failure != nil {
		report.Outcome, report.Detail = observers.Unknown, new(seen.failure.Error())
	} else if seen.absent {
		report.Outcome, report.Detail = observers.Absent, new(notInstalled)
	}
	var server string
	if o.client != nil && seen.failure == nil {
		server = o.client.server
	}
	return txn.Write(ctx, o.store, func(tx *txn.Tx) error {
		s := &saver{tx: tx, cluster: o.Name, report: report}
		s.saveCluster(server)
		if s.saveApps(seen); seen.resumed {
			tx.Query(`SELECT count(*) FROM application WHERE cluster = ? AND gone_at IS NULL`, o.Name).First(&report.Applications)
		}
		ledger.JudgeApplications(tx, report.Run, o.Name, o.Namespaces)
		return nil
	})
}

func (s *saver) saveCluster(server string) {
	var was *bool
	var lastAttempt string
	s.tx.Query(`SELECT outcome <> 'unknown', last_attempt FROM cluster WHERE name = ?`, s.cluster).First(&was, &lastAttempt)
	reached := s.report.Outcome != observers.Unknown
	s.tx.Exec(`INSERT OR IGNORE INTO cluster (name) VALUES (?)`, s.cluster)
	s.tx.Query(`
		UPDATE cluster SET server = coalesce(?1, server), outcome = ?2, detail = ?3, last_attempt = ?4,
		       last_contact = iif(?5, ?4, last_contact), writes = writes + 1, retired = 0
		WHERE name = ?6 RETURNING writes`,
		txn.Null(server), s.report.Outcome, s.report.Detail, s.tx.Now, reached, s.cluster).First(&s.write)
	change := ledger.Change{NotBefore: lastAttempt, Subject: s.cluster, Run: s.report.Run}
	if !reached {
		change.Detail = *s.report.Detail
	}
	ledger.LogReachability(s.tx, change, was, reached)
}

func (s *saver) saveApps(seen *sighting) {
	listed, oldDump := map[appName]bool{}, false
	s.report.listed = listed
	stored := make([]*storedApp, len(seen.apps))
	for i, a := range seen.apps {
		stored[i] = s.readApp(a.appName)
		oldDump = oldDump || seen.fromFile && stored[i].newerThan(a)
	}
	var unchanged []int64
	for i, a := range seen.apps {
		old := stored[i]
		if _, twice := listed[a.appName]; twice {
			old = s.readApp(a.appName)
		}
		listed[a.appName] = true
		switch {
		case old.newerThan(a), oldDump && old.key != 0 && (old.goneAt != "" || a.Reconciled == ""):
			if listed[a.appName] = seen.fromFile; !seen.fromFile {
				s.report.Warnings = append(s.report.Warnings, a.namespace+"/"+a.name+" has an earlier reconciledAt than is stored, so only its history was taken")
			}
			s.saveHistory(old, a)
			s.tx.Exec(`UPDATE application SET applied_revision = ?, deployed_at = ? WHERE key = ?`, txn.Null(old.applied), txn.Null(old.deployedAt), old.key)
		case old.digest == a.digest && old.head == a.head && old.goneAt == "":
			unchanged = append(unchanged, old.key)
		default:
			if oldDump && old.key == 0 && seen.complete != nil { // the later listing didn't have it
				seen.deleted = append(seen.deleted, a.appName)
			}
			s.saveApp(old, a)
		}
	}
	s.tx.Exec(`UPDATE application SET observed_at = max(observed_at, ?), written = ? WHERE key IN (SELECT value FROM json_each(?))`,
		s.tx.Now, s.write, txn.JSON(unchanged))

	for _, name := range seen.malformed {
		listed[name] = false
	}
	gone := seen.deleted
	nameless := slices.ContainsFunc(seen.malformed, func(name appName) bool { return name.name == "" })
	if oldDump {
		s.report.Warnings = append(s.report.Warnings, "this listing is older than what is stored: its history was added, and nothing was moved back")
	} else if !nameless {
		gone = append(gone, s.missing(seen, listed)...)
	}
	for _, name := range gone {
		s.markGone(name)
	}
	if seen.fromFile && len(listed) == 0 && s.report.Gone > 0 {
		s.report.Warnings = append(s.report.Warnings, "this listing is empty, so its apps are marked as gone until one has them again; kubectl also prints that when it fails")
	}
}

// missing finds the apps that a complete scope lacks, but for any that another run saw after this one began to look.
func (s *saver) missing(seen *sighting, listed map[appName]bool) (names []appName) {
	for _, complete := range seen.complete {
		name := appName{group: complete.group}
		for range s.tx.Query(`
			SELECT namespace, name FROM application
			WHERE cluster = ?1 AND api_group = ?2 AND ?3 IN ('', namespace) AND gone_at IS NULL AND written <= ?4`,
			s.cluster, complete.group, complete.namespace, seen.writesBefore).Each(&name.namespace, &name.name) {
			if _, there := listed[name]; !there {
				names = append(names, name)
			}
		}
	}
	return names
}

func (s *saver) markGone(name appName) {
	old := s.readApp(name)
	if old.key == 0 || old.goneAt != "" {
		return
	}
	s.report.Gone++
	s.tx.Exec(`UPDATE application SET gone_at = max(observed_at, ?) WHERE key = ?`, s.tx.Now, old.key)
	for _, field := range []string{"sync", "health", "live_revision"} {
		s.closeSpan(old, field)
	}
	s.log(name, ledger.Change{NotBefore: old.observedAt, Kind: "application", Old: "present", New: "gone"})
}

func (s *saver) log(name appName, change ledger.Change) {
	change.Subject, change.Run = s.cluster+"/"+name.namespace+"/"+name.name, s.report.Run
	ledger.Log(s.tx, change)
}
