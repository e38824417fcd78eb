// Package notify sends receivers the problems that begin and end. The store has what each was sent, and its outbox.
package notify

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/report"
)

// A problem is flapping once it has begun flapThreshold times without staying unchanged for flapWindow. Its end is then
// sent only after it has stayed away for flapWindow.
const (
	flapThreshold = 3
	flapWindow    = 30 * time.Minute
)

type receiver struct {
	Key, Name string
	Settings  string

	config manifest.Receiver
}

func readReceivers(tx *db.Tx) []receiver {
	all := db.All[receiver](tx.Query(`SELECT key, name, settings FROM receiver ORDER BY name`))
	for i := range all {
		tx.Fail(json.Unmarshal([]byte(all[i].Settings), &all[i].config))
	}
	return all
}

// wants is never true of a receiver's own failure, which would be over by the time it heard.
func (r receiver) wants(tx *db.Tx, p report.Problem) bool {
	const hasTag = `
		SELECT 1 FROM instance, json_each(tags) tag
		WHERE instance.id = ? AND is_unit AND tag.value IN (SELECT value FROM json_each(?))`
	only := r.config
	switch {
	case p.SubjectType == report.OfReceiver && p.Subject == r.Name:
		return false
	case only.Kinds != nil && !slices.Contains(only.Kinds, p.Kind):
		return false
	case only.Machines != nil && (p.Machine == nil || !slices.Contains(only.Machines, *p.Machine)):
		return false
	case only.Tags != nil:
		return p.SubjectType == report.OfUnit && tx.Query(hasTag, p.Subject, db.JSON(only.Tags)).Exists()
	}
	return true
}

// A notice is the state of one problem for one receiver.
type notice struct {
	Identity, Problem   string
	IsThere, IsNotified bool
	ChangedAt           string
	Beginnings          int
}

// advance updates the notice after a poll, and returns the event to send, if any.
func (n *notice) advance(isThere bool, now string, wait time.Duration) Event {
	if ledger.Between(n.ChangedAt, now) >= flapWindow {
		n.Beginnings = 0
	}
	if isThere != n.IsThere {
		n.IsThere = isThere
		n.ChangedAt = now
	}
	switch {
	case isThere && !n.IsNotified && max(0, ledger.Between(n.ChangedAt, now)) >= wait:
		n.IsNotified = true
		n.Beginnings++
		return Began
	case !isThere && n.IsNotified && !n.isFlapping():
		n.IsNotified = false
		return Ended
	}
	return ""
}

func (n *notice) isFlapping() bool { return n.Beginnings >= flapThreshold }

func (n *notice) isOver() bool { return !n.IsThere && !n.IsNotified && n.Beginnings == 0 }

// Track puts into each receiver's outbox what has begun or ended since it was last called.
func Track(ctx context.Context, store *db.Store) error { return track(ctx, store, false) }

// TrackBeforeRun is Track for changes that a killed run left, which the coming run may undo. It skips problems that
// only await an observation.
func TrackBeforeRun(ctx context.Context, store *db.Store) error { return track(ctx, store, true) }

func track(ctx context.Context, store *db.Store, isBeforeRun bool) error {
	receivers, err := db.Get(ctx, store, readReceivers)
	if err != nil || len(receivers) == 0 {
		return err
	}
	return store.Write(ctx, func(tx *db.Tx) error {
		underWay := ledger.RunningKinds(tx, store)
		problems := map[string]currentProblem{}
		for _, p := range report.ReadProblems(tx) {
			identity := string(p.Kind) + " " + string(p.SubjectType) + " " + p.Subject
			problems[identity] = currentProblem{p, isTransient(p, underWay) || isBeforeRun && awaitsObservation(p)}
		}
		for _, r := range readReceivers(tx) {
			r.track(tx, problems)
		}
		return nil
	})
}

// A currentProblem is a row of the problems view.
type currentProblem struct {
	report.Problem
	isTransient bool // so it neither begins nor ends now
}

// isTransient reports whether a problem may only be the effect of a run that is under way.
func isTransient(p report.Problem, underWay []string) bool {
	isApplying := slices.Contains(underWay, "apply")
	if p.Kind == problemkind.FailedApply || p.Kind == problemkind.OwedRun {
		return isApplying
	}
	if p.Kind != problemkind.Unknown || !awaitsObservation(p) {
		return false
	}
	if p.SubjectType == report.OfFacts {
		return slices.Contains(underWay, "facts")
	}
	return isApplying || slices.Contains(underWay, "hosts")
}

var untried = []string{"never checked", "never observed", "not checked", "not gathered", "nothing has been"}

// awaitsObservation reports whether a problem is that no attempt was made, and not that one failed. The view shows
// the difference only in its detail.
func awaitsObservation(p report.Problem) bool {
	isUntried := p.Kind == problemkind.Unknown && p.Detail != nil &&
		slices.ContainsFunc(untried, func(start string) bool { return strings.HasPrefix(*p.Detail, start) })
	return isUntried || p.Kind == problemkind.Quiet || p.Kind == problemkind.Stale
}

// track applies the filters only to what is new, so that an edit of them isn't taken for a problem's end.
func (r receiver) track(tx *db.Tx, problems map[string]currentProblem) {
	const query = `
		SELECT identity, problem, is_there, is_notified, turned_at AS changed_at, beginnings
		FROM notice WHERE receiver = ?`
	notices := map[string]notice{}
	for n := range db.Rows[notice](tx.Query(query, r.Key)) {
		notices[n.Identity] = n
	}
	for identity, p := range problems {
		if _, isKnown := notices[identity]; !isKnown && r.wants(tx, p.Problem) {
			notices[identity] = notice{Identity: identity, ChangedAt: tx.Now}
		}
	}
	for identity, before := range notices {
		p, isThere := problems[identity]
		if p.isTransient || !isThere && isHidden(identity, problems) {
			continue
		}
		n := before
		event := n.advance(isThere, tx.Now, r.config.For)
		if isThere && n != before {
			n.Problem = asJSON(p.Problem)
		}
		if n != before {
			r.write(tx, n, event)
		}
	}
}

// isHidden reports whether a unit's fault has left the view only because it is yet to be checked again.
func isHidden(identity string, problems map[string]currentProblem) bool {
	_, subject, _ := strings.Cut(identity, " ")
	p, isUnknown := problems[string(problemkind.Unknown)+" "+subject]
	return isUnknown && p.SubjectType == report.OfUnit
}

func (r receiver) write(tx *db.Tx, n notice, event Event) {
	if event != "" {
		news := News{Event: event, NoticedAt: n.ChangedAt, Flapping: n.isFlapping()}
		tx.Fail(json.Unmarshal([]byte(n.Problem), &news.Problem))
		tx.Exec(`INSERT OR REPLACE INTO outbox (receiver, identity, event, news) VALUES (?, ?, ?, ?)`,
			r.Key, n.Identity, event, asJSON(news))
	}
	if n.isOver() {
		tx.Exec(`DELETE FROM notice WHERE receiver = ? AND identity = ?`, r.Key, n.Identity)
		return
	}
	tx.Exec(`
		INSERT OR REPLACE INTO notice (receiver, identity, problem, is_there, is_notified, turned_at, beginnings)
		VALUES (?, ?, ?, ?, ?, ?, ?)`,
		r.Key, n.Identity, n.Problem, n.IsThere, n.IsNotified, n.ChangedAt, n.Beginnings)
}

func asJSON[T report.Problem | News | Message](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
