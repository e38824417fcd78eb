package cd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/txn"
)

// A storedApp is what the store remembers of an app. Its key is 0 if that is nothing.
type storedApp struct {
	key                                   int64
	digest, uid, created, reconciled      string
	observedAt, goneAt                    string
	sync, health                          string
	head, compared, applied, live         string
	behindSince, deployedAt, prunedBefore string
	lastID                                int64
}

func (s *saver) readApp(name appName) *storedApp {
	old := &storedApp{lastID: noHistoryID}
	s.tx.Query(`
		SELECT key, digest, uid, created_at, reconciled_at, observed_at, gone_at, sync, health, head_revision, compared_revision,
		       applied_revision, live_revision, behind_since, deployed_at, pruned_before, last_history_id
		FROM application WHERE name = ? AND namespace = ? AND cluster = ? AND api_group = ?`,
		name.name, name.namespace, s.cluster, name.group).First(
		&old.key, &old.digest, &old.uid, &old.created, &old.reconciled, &old.observedAt, &old.goneAt, &old.sync, &old.health,
		&old.head, &old.compared, &old.applied, &old.live, &old.behindSince, &old.deployedAt, &old.prunedBefore, &old.lastID)
	return old
}

// newerThan reports whether a is from before what is stored. A restored backup carries an old
// reconciledAt, but was created later, and is the present.
func (old *storedApp) newerThan(a *app) bool {
	if old.created != "" && a.Created != "" && a.Created != old.created && a.UID != old.uid {
		return a.Created < old.created && a.Reconciled <= old.reconciled
	}
	return a.Reconciled != "" && a.Reconciled < old.reconciled
}

func (s *saver) saveApp(old *storedApp, a *app) {
	before := *old
	if before.key == 0 {
		s.tx.Query(`
			INSERT INTO application (cluster, api_group, namespace, name, observed_at, written, digest) VALUES (?, ?, ?, ?, ?, 0, '')
			RETURNING key`, s.cluster, a.group, a.namespace, a.name, s.tx.Now).First(&old.key)
	}
	if before.key == 0 || before.goneAt != "" {
		was := ""
		if before.goneAt != "" {
			was = "gone"
		}
		s.log(a.appName, ledger.Change{NotBefore: before.goneAt, Kind: "application", Old: was, New: "present"})
	}
	if before.key != 0 {
		s.countMissed(&before, a)
	}
	deployed := s.saveHistory(old, a)

	live := before.live
	switch {
	case deployed:
		live = old.applied
	case a.UID != before.uid && len(a.History) == 0 && a.Health == "Missing": // made anew, and what ran went with the old one
		live = ""
	}
	lagging := a.predatesDeploy(live, old.deployedAt, before.compared)
	if a.Sync == "Synced" && a.Compared != "" && !lagging {
		live = a.Compared
	}
	s.saveFields(old, a, live)
	s.saveSources(old.key, a, live, live == before.live && a.Sync != "Synced")
	s.saveSpan(&before, old.key, a, "sync", before.sync, a.Sync)
	s.saveSpan(&before, old.key, a, "health", before.health, a.Health)
	s.saveSpan(&before, old.key, a, "live_revision", before.live, live)
	if before.key != 0 && live != before.live && (!deployed || live != old.applied) {
		s.log(a.appName, ledger.Change{NotBefore: before.observedAt, Kind: "revision", Old: before.live, New: live, Detail: "live without a deploy"})
	}
	if a.Health == "Healthy" && live != "" && !lagging {
		for revision := range strings.SplitSeq(live, ",") {
			s.tx.Exec(`INSERT OR IGNORE INTO healthy_revision (application, revision) VALUES (?, ?)`, old.key, revision)
		}
	}
}

// predatesDeploy reports whether sync and health still speak of what ran before the newest deploy, which CD writes before it compares again.
func (a *app) predatesDeploy(live, deployedAt, comparedBefore string) bool {
	if a.Reconciled == "" || a.Reconciled > deployedAt {
		return false
	}
	if a.Compared == live { // the difference that the deploy was to mend
		return a.Sync == "OutOfSync" && a.Reconciled < deployedAt
	}
	rolledBack := a.Sync == "Synced" && slices.ContainsFunc(a.History, func(d deploy) bool { return d.Revision == a.Compared })
	return rolledBack || a.Compared == comparedBefore && a.Reconciled < deployedAt
}

func (s *saver) saveFields(old *storedApp, a *app, live string) {
	var behind *bool
	var behindSince string
	if wanted := cmp.Or(a.head, a.Compared); wanted != "" {
		if behind = new(live != wanted); *behind {
			behindSince = s.tx.Now
		}
	}
	// An app that moves isn't stuck. One that git showed to be behind keeps its time while git isn't heard from.
	unheard := a.head == "" && (old.head != "" || old.compared == "" || old.compared == old.live)
	if (behindSince != "" || behind == nil || unheard) && live == old.live && old.behindSince != "" && old.goneAt == "" {
		behindSince = old.behindSince
	}
	lastID := int64(noHistoryID)
	if len(a.History) > 0 {
		lastID = a.History[len(a.History)-1].ID
	}
	each := func(field func(source) string) any {
		values := make([]string, len(a.Sources))
		for i, source := range a.Sources {
			values[i] = field(source)
		}
		if joined := strings.Join(values, ","); strings.Trim(joined, ",") != "" {
			return joined
		}
		return nil
	}
	null := txn.Null[string]
	s.tx.Exec(`
		UPDATE application SET
		  observed_at = max(observed_at, ?), written = ?, digest = ?, gone_at = NULL, uid = ?, created_at = ?, project = ?,
		  repo_url = ?, path = ?, target_revision = ?, head_revision = ?, compared_revision = ?, applied_revision = ?, live_revision = ?,
		  behind = ?, behind_since = ?, sync = ?, health = ?, automated = ?, self_heal = ?, resources = ?, labels = ?, images = ?,
		  message = ?, reconciled_at = ?, deployed_at = ?, last_history_id = ?
		WHERE key = ?`,
		s.tx.Now, s.write, a.digest, null(a.UID), null(a.Created), null(a.Project),
		each(func(s source) string { return s.RepoURL }), each(func(s source) string { return s.Path }), each(func(s source) string { return s.Target }),
		null(a.head), null(a.Compared), null(old.applied), null(live),
		behind, null(behindSince), null(a.Sync), null(a.Health), a.Automated, a.SelfHeal, a.Resources, null(a.Labels), null(a.Images),
		null(a.Message), null(a.Reconciled), null(old.deployedAt), lastID, old.key)
}

// saveSources pairs sources with revisions by position, unless their number has changed since those went live.
// Until an edit of the list is deployed, a source that was there keeps its own wherever it stands now.
func (s *saver) saveSources(key int64, a *app, live string, undeployed bool) {
	revisions := strings.Split(live, ",")
	if len(revisions) != len(a.Sources) {
		revisions = make([]string, len(a.Sources))
	}
	if undeployed {
		var was source
		var revision string
		for range s.tx.Query(`SELECT repo_url, path, chart, target_revision, live_revision FROM application_source WHERE application = ?`, key).
			Each(&was.RepoURL, &was.Path, &was.Chart, &was.Target, &revision) {
			if i := slices.Index(a.Sources, was); i >= 0 {
				revisions[i] = revision
			}
		}
	}
	s.tx.Exec(`DELETE FROM application_source WHERE application = ?`, key)
	for i, source := range a.Sources {
		s.tx.Exec(`
			INSERT INTO application_source (application, position, repo_url, path, chart, target_revision, live_revision)
			VALUES (?, ?, ?, ?, ?, ?, ?)`,
			key, i, txn.Null(source.RepoURL), txn.Null(source.Path), txn.Null(source.Chart), txn.Null(source.Target), txn.Null(revisions[i]))
	}
}

func (s *saver) saveSpan(before *storedApp, key int64, a *app, field, old, value string) {
	if old == value && before.goneAt == "" {
		return
	}
	if before.key != 0 {
		s.closeSpan(before, field)
	}
	if value != "" {
		s.tx.Exec(`INSERT INTO application_span (application, field, value, first_seen) VALUES (?, ?, ?, ?)`,
			key, field, value, max(s.tx.Now, before.observedAt))
	}
	if before.key != 0 && old != value && field != "live_revision" {
		s.log(a.appName, ledger.Change{NotBefore: before.observedAt, Kind: field, Old: old, New: value})
	}
}

func (s *saver) closeSpan(old *storedApp, field string) {
	s.tx.Exec(`
		UPDATE application_span INDEXED BY application_span_by_field SET last_seen = ?1, ended_at = max(?1, ?2)
		WHERE application = ?3 AND field = ?4 AND ended_at IS NULL`, old.observedAt, s.tx.Now, old.key, field)
}
