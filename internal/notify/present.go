package notify

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
)

// present is the view problems at one moment, with all that it takes to say what is news.
type present struct {
	problems   []*problem
	isChecking bool // a run over the hosts is under way

	isInPassing      bool
	awaitsFacts      bool // some have never been gathered
	awaitsAdvisories bool // they have yet to be read, so a policy may be unknown for a moment

	policies map[string]bool // by id
	suspects map[string][]report.Suspect
	subjects map[subjectID]*subject
	apps     map[string]*app // by their subjects, and by those of the units that stand for them
	appsIn   map[string][]*app
}

// A problem is a row of the view.
type problem struct {
	report.Problem
	root        *problem // nil for a root cause
	isTransient bool     // so it neither begins nor ends now
	awaitsRun   bool     // so it begins only after awaitedRunTimeout

	// states tell apart what may be wrong within its kind. Those of a policy are its offenders, each with its words.
	states map[string]string
}

type subjectID struct {
	Type report.SubjectType
	Name string
}

// A subject is anything that has problems, or may be about to.
type subject struct {
	problems    []*problem
	isUnsettled bool // it is being changed or observed, so that a problem has gone says nothing yet
	isUnseen    bool
	isHeld      bool
}

func (s *subject) has(kind problemkind.Kind) bool {
	return slices.ContainsFunc(s.problems, func(p *problem) bool { return p.Kind == kind })
}

// subjectOf takes a machine's facts for one subject, whose name would change with the kinds that are missing.
func subjectOf(p report.Problem) subjectID {
	if p.SubjectType == report.OfFacts {
		return subjectID{p.SubjectType, *p.Machine}
	}
	return subjectID{p.SubjectType, p.Subject}
}

func readPresent(tx *db.Tx, underWay []string, occasion Occasion) *present {
	now := &present{isChecking: slices.Contains(underWay, "hosts") || slices.Contains(underWay, "apply")}
	now.isInPassing = occasion == InPassing
	rows := report.ReadProblems(tx)
	report.SortProblems(rows)
	for _, row := range rows {
		awaitsRun := isUntried(row) || row.Kind == problemkind.Quiet
		now.awaitsFacts = now.awaitsFacts || row.SubjectType == report.OfFacts && isUntried(row)
		awaitsReading := awaitsFirstReading(tx, row)
		now.awaitsAdvisories = now.awaitsAdvisories || awaitsReading
		mayBeOld := awaitsRun || row.Kind == problemkind.Stale || row.Kind.HasGrace()
		now.problems = append(now.problems, &problem{
			Problem:     row,
			isTransient: awaitsReading || isOfRunUnderWay(row, underWay) || occasion == BeforeRun && mayBeOld,
			awaitsRun:   occasion == InPassing && awaitsRun,
		})
	}
	for i, root := range report.Roots(rows) {
		if root != i {
			now.problems[i].root = now.problems[root]
		}
	}
	return now
}

// awaitsFirstReading gives advisories an hour from the load that asked for them, since the facts must come first.
func awaitsFirstReading(tx *db.Tx, p report.Problem) bool {
	const isLately = `SELECT 1 FROM project WHERE unixepoch(loaded_at) > unixepoch(?) - 3600`
	return p.Kind == problemkind.Advisories && isUntried(p) && tx.Query(isLately, tx.Now).Exists()
}

// isOfRunUnderWay reports whether a problem may only be the effect of a run that has yet to end.
func isOfRunUnderWay(p report.Problem, underWay []string) bool {
	isApplying := slices.Contains(underWay, "apply")
	switch {
	case p.Kind == problemkind.FailedApply, p.Kind == problemkind.OwedRun:
		return isApplying
	case !isUntried(p):
		return false
	case p.SubjectType == report.OfFacts:
		return slices.Contains(underWay, "facts")
	case p.Cluster != nil:
		return slices.Contains(underWay, "cd")
	}
	return isApplying || slices.Contains(underWay, "hosts")
}

var untried = []string{
	"never checked", "never observed", "not checked", "not gathered", "not read yet", "nothing has been",
}

// isUntried reports whether a problem is that no attempt was made, and not that one failed. The view shows the
// difference only in its detail.
func isUntried(p report.Problem) bool {
	startsDetail := func(start string) bool { return strings.HasPrefix(p.BareDetail(), start) }
	mayBeUntried := p.Kind == problemkind.Unknown || p.Kind == problemkind.Advisories
	return mayBeUntried && slices.ContainsFunc(untried, startsDetail)
}

// An app is what notifying needs to know of an application.
type app struct {
	Subject, Cluster, Project string
	Labels                    []byte
	Revision, SyncRevision    string
	IsRollingOut              bool
	ExpectsMissing            bool
}

//go:embed apps.sql
var appsSQL string

// readSubjects adds what only receivers need.
func (now *present) readSubjects(tx *db.Tx) {
	now.subjects = map[subjectID]*subject{}
	now.suspects = map[string][]report.Suspect{}
	now.readApps(tx)
	const runningSQL = `
		SELECT id FROM state CROSS JOIN instance ON key = instance
		WHERE running_until > (SELECT now FROM internal_clock)`
	for id := range db.Rows[string](tx.Query(runningSQL)) {
		now.subject(subjectID{report.OfUnit, id}).isUnsettled = true
	}
	now.policies = map[string]bool{}
	for id := range db.Rows[string](tx.Query(`SELECT id FROM instance WHERE type = 'query'`)) {
		now.policies[id] = true
	}
	offenders := readOffenders(tx)
	for _, p := range now.problems {
		a := now.appOf(p.Problem)
		p.states = p.statesOf(a, offenders)
		if a != nil && a.ExpectsMissing && (p.Kind == problemkind.Unhealthy || p.SubjectType == report.OfUnit) {
			p.isTransient = true
		}
		p.awaitsRun = p.awaitsRun || now.awaitsFacts && now.isInPassing && now.isOfUnseenFacts(p)
		p.isTransient = p.isTransient || now.awaitsAdvisories && p.Unseen && now.policies[p.Subject]
		s := now.subject(subjectOf(p.Problem))
		s.problems = append(s.problems, p)
		s.isUnsettled = s.isUnsettled || p.isTransient
		s.isUnseen = s.isUnseen || p.Unseen
		s.isHeld = p.HeldUntil != nil
	}
}

// isOfUnseenFacts reports whether only the next gathering of facts can end a problem.
func (now *present) isOfUnseenFacts(p *problem) bool {
	return p.SubjectType == report.OfFacts || p.Unseen && now.policies[p.Subject]
}

func (now *present) subject(id subjectID) *subject {
	if now.subjects[id] == nil {
		now.subjects[id] = &subject{}
	}
	return now.subjects[id]
}

func (now *present) readApps(tx *db.Tx) {
	now.apps = map[string]*app{}
	now.appsIn = map[string][]*app{}
	note := func(id subjectID, a *app) {
		now.apps[id.Name] = a
		if a.IsRollingOut {
			now.subject(id).isUnsettled = true
		}
	}
	for a := range db.Rows[app](tx.Query(appsSQL)) {
		note(subjectID{report.OfApplication, a.Subject}, &a)
		now.appsIn[a.Cluster] = append(now.appsIn[a.Cluster], &a)
	}
	type unit struct{ ID, App string }
	const unitsSQL = `SELECT id, app FROM internal_application_units CROSS JOIN instance USING (key)`
	for u := range db.Rows[unit](tx.Query(unitsSQL)) {
		if a := now.apps[u.App]; a != nil {
			note(subjectID{report.OfUnit, u.ID}, a)
		}
	}
}

// appOf is nil unless the problem is of an app, or of a unit that stands for one.
func (now *present) appOf(p report.Problem) *app {
	if p.SubjectType != report.OfApplication && p.SubjectType != report.OfUnit {
		return nil
	}
	return now.apps[p.Subject]
}

// readOffenders has those of each policy, by its id.
func readOffenders(tx *db.Tx) map[string]map[string]string {
	type row struct{ ID, Identity, Words string }
	byPolicy := map[string]map[string]string{}
	const query = `SELECT id, identity, words FROM offender CROSS JOIN instance ON key = instance WHERE type = 'query'`
	for r := range db.Rows[row](tx.Query(query)) {
		if byPolicy[r.ID] == nil {
			byPolicy[r.ID] = map[string]string{}
		}
		byPolicy[r.ID][r.Identity] = r.Words
	}
	return byPolicy
}

var onlyState = map[string]string{"": ""}

func (p *problem) statesOf(a *app, offenders map[string]map[string]string) map[string]string {
	isFailing := p.Kind == problemkind.Drift || p.Kind == problemkind.Failing
	switch {
	case p.SubjectType == report.OfFacts:
		return map[string]string{p.Subject: ""}
	case p.Kind == problemkind.FailedSync && a != nil:
		return map[string]string{strings.TrimSpace(stateInDetail(p.BareDetail()) + " " + a.SyncRevision): ""}
	case p.Kind == problemkind.Unhealthy, p.Kind == problemkind.AppError:
		return map[string]string{stateInDetail(p.BareDetail()): ""}
	case isFailing && offenders[p.Subject] != nil:
		return offenders[p.Subject]
	}
	return onlyState
}

// stateInDetail is CD's own word, such as Degraded, with which the detail of an app's problem begins.
func stateInDetail(detail string) string {
	return detail[:strings.IndexAny(detail+":", ":;")]
}
