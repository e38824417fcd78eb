package history

import (
	"cmp"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// A spec is the fields of an app that seldom change. The app's row has the value of each, and only its past ones have
// rows, so that a first observation writes nothing more for them.
type spec struct {
	Automated, SelfHeal, Prune              string
	TargetRevision, RepoURL, Path           string
	DestinationServer, DestinationNamespace string
	Project, Labels, Images                 string
}

// A specField is named as in application_history. Its key is the object's, and is empty for what no one edits.
type specField struct {
	name, key, value string
	isPlain          bool
}

func (s spec) fields() []specField {
	return []specField{
		{"automated", "automated", s.Automated, false},
		{"self_heal", "selfHeal", s.SelfHeal, true},
		{"prune", "prune", s.Prune, true},
		{"target_revision", "targetRevision", s.TargetRevision, true},
		{"repo_url", "repoURL", s.RepoURL, true},
		{"path", "path", s.Path, true},
		{"destination_server", "destination", s.DestinationServer, false},
		{"destination_namespace", "destination", s.DestinationNamespace, false},
		{"project", "project", s.Project, true},
		{"labels", "labels", s.Labels, false},
		{"images", "", s.Images, false},
	}
}

func specOf(app *decode.App) spec {
	flags := map[bool]string{false: "0", true: "1"}
	return spec{
		Automated:            flags[app.Automated],
		SelfHeal:             flags[app.SelfHeal],
		Prune:                flags[app.Prune],
		TargetRevision:       joinSources(app, func(s decode.Source) string { return s.Target }),
		RepoURL:              joinSources(app, func(s decode.Source) string { return s.RepoURL }),
		Path:                 joinSources(app, func(s decode.Source) string { return s.Path }),
		DestinationServer:    app.Destination.Server,
		DestinationNamespace: app.Destination.Namespace,
		Project:              app.Project,
		Labels:               app.Labels,
		Images:               app.Images,
	}
}

// saveSpec ends the span of each field that has changed, and of all for an app that is back. It belongs before the
// app's deploys, which are those of the team that it has now.
func (u *update) saveSpec() {
	if !u.before.exists() {
		return
	}
	old, now := u.before.Spec, specOf(u.app)
	if old == now && !u.before.isGone() {
		return
	}
	newFields := now.fields()
	for i, was := range old.fields() {
		// An earlier release didn't keep every field, and then its first value is no edit.
		isEdited := was.value != newFields[i].value && (was.value != "" || u.before.Spec.Prune != "")
		if isEdited || u.before.isGone() {
			u.endSpecSpan(was)
		}
		if isEdited && now.isEditedByItself(was) {
			u.logEdit(was.value, newFields[i])
		}
	}
	if old.Project != now.Project || old.Labels != now.Labels {
		u.tx.Exec(`INSERT INTO former_team (application, era, project, labels, ended_at) VALUES (?, ?, ?, ?, ?)`,
			u.key, u.era, db.Null(old.Project), db.Null(old.Labels), u.tx.Now)
		u.era++
	}
}

// isEditedByItself is false for the images, and for what goes off with auto-sync.
func (s spec) isEditedByItself(field specField) bool {
	goesWithAutoSync := field.name == "self_heal" || field.name == "prune"
	return field.key != "" && (s.Automated == "1" || !goesWithAutoSync)
}

func (u *update) endSpecSpan(was specField) {
	const endSQL = `
		INSERT INTO former_spec (application, field, value, first_seen, last_seen, ended_at)
		SELECT key, ?2, ?3, coalesce(spec_edited_at ->> ?2, spec_since), observed_at,
		coalesce(gone_at, max(observed_at, ?4))
		FROM application WHERE key = ?1 AND ?3 IS NOT NULL`
	const beginSQL = `
		UPDATE application
		SET spec_edited_at = json_set(coalesce(spec_edited_at, '{}'), '$.' || ?2, max(observed_at, ?3))
		WHERE key = ?1`
	u.tx.Exec(endSQL, u.key, was.name, db.Null(was.value), u.tx.Now)
	u.tx.Exec(beginSQL, u.key, was.name, u.tx.Now)
}

func (u *update) logEdit(old string, now specField) {
	actor := u.app.Managers.EditorOf(now.key, time.Unix(ledger.Seconds(u.before.ObservedAt), 0))
	if now.isPlain {
		actor = cmp.Or(u.app.Managers.SetterOf(now.key), actor)
	}
	u.log(ledger.Change{
		NotBefore: u.before.ObservedAt, Kind: "spec", Old: old, New: now.value, Detail: now.name, Actor: actor,
	})
}
