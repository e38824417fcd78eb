package notify

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/report"
)

// awaitedRunTimeout is how long something may wait for its observation before that is news.
const awaitedRunTimeout = 2 * time.Minute

// A tracker works out one receiver's news. A subject begins with its first symptom, changes with each further one, and
// ends only when it has no problem of any kind.
type tracker struct {
	tx       *db.Tx
	receiver receiver
	present  *present
	cursor   cursor

	fresh  map[*problem][]*notice // the symptoms that it has yet to hear of
	isOpen map[subjectID]bool     // it has heard that these are wrong
	ended  []ending
}

// An ending is news of a subject that is right again.
type ending struct {
	News
	isEffect bool // it was sent only beneath its cause, and so is its end
}

func newTracker(tx *db.Tx, r receiver, now *present) *tracker {
	return &tracker{
		tx: tx, receiver: r, present: now, cursor: readCursor(tx, r.Key),
		fresh: map[*problem][]*notice{}, isOpen: map[subjectID]bool{},
	}
}

func (t *tracker) track() []News {
	for id := range t.present.subjects {
		t.cursor.of(id)
	}
	for id, known := range t.cursor.bySubject {
		t.trackSubject(id, cmp.Or(t.present.subjects[id], &subject{}), known)
	}
	news := append(t.foldFresh(), t.foldEnded()...)
	t.cursor.write(t.tx)
	return news
}

func (t *tracker) trackSubject(id subjectID, s *subject, known notices) {
	if s.isHeld {
		for _, n := range known {
			n.silence(s.has(n.Kind))
		}
		return
	}
	wasNotified := known.any(isNotified)
	t.isOpen[id] = wasNotified && known.any(isOpen)
	seen := map[symptom]bool{}
	for _, p := range s.problems {
		t.trackProblem(p, known, seen)
	}
	for key, n := range known {
		mayBeHidden := s.isUnsettled || s.isUnseen && !n.problem().Unseen
		if !seen[key] && (!mayBeHidden || !n.IsNotified) {
			n.advance(false, t.tx.Now, 0)
		}
	}
	switch {
	case known.any(isNotified), s.isUnsettled:
	case len(s.problems) == 0:
		t.end(known, wasNotified)
	case t.isOpen[id]: // all that it has heard is over, so it hears what is wrong now, whatever its filters
		t.insist(s.problems[0], known)
	}
}

// trackProblem applies the filters only to what is new, so that an edit of them isn't taken for a problem's end.
func (t *tracker) trackProblem(p *problem, known notices, seen map[symptom]bool) {
	isWanted := sync.OnceValue(func() bool { return t.receiver.wants(t.tx, t.present, p.Problem) })
	for state := range p.states {
		key := symptom{p.Kind, state}
		n := known[key]
		if n != nil && n.IsNotified || isWanted() {
			seen[key] = true
		}
		if !seen[key] || p.isTransient {
			continue
		}
		if n == nil {
			n = t.newNotice(key, known)
		}
		t.trackSymptom(p, n)
	}
}

// newNotice goes on with the wait of any other symptom, so that a subject which keeps changing still comes to its end.
func (t *tracker) newNotice(key symptom, known notices) *notice {
	n := &notice{symptom: key, ChangedAt: t.tx.Now, IsThere: true}
	for _, other := range known {
		if t.receiver.config.For > 0 && other.IsThere && !other.IsNotified {
			n.ChangedAt = min(n.ChangedAt, other.ChangedAt)
		}
	}
	known[key] = n
	return n
}

func (t *tracker) trackSymptom(p *problem, n *notice) {
	before := *n
	if a := t.present.appOf(p.Problem); a != nil {
		n.follow(a.Revision)
		n.Revision = cmp.Or(n.Revision, a.Revision)
	}
	wait := t.receiver.config.For
	if p.awaitsRun {
		wait = max(wait, awaitedRunTimeout)
	}
	isFresh := n.advance(true, t.tx.Now, wait) == Began || t.hasOutlivedCause(p, n)
	if isFresh {
		t.fresh[p] = append(t.fresh[p], n)
	}
	if isFresh || *n != before || n.Problem == "" {
		n.Problem = asJSON(p.Problem)
	}
}

// hasOutlivedCause reports whether what was sent only as an effect has been seen again, and is now a root cause.
func (t *tracker) hasOutlivedCause(p *problem, n *notice) bool {
	if !n.IsNotified || !n.IsFolded || p.root != nil || p.awaitsRun || t.present.isChecking {
		return false
	}
	awaitsNextGathering := t.present.isOfUnseenFacts(p) && p.BareDetail() == n.problem().BareDetail()
	return !awaitsNextGathering
}

func (t *tracker) insist(p *problem, known notices) {
	for state := range p.states {
		n := &notice{symptom: symptom{p.Kind, state}, Problem: asJSON(p.Problem), ChangedAt: t.tx.Now}
		if old := known[n.symptom]; old != nil {
			n.IsOpen = old.IsOpen
		}
		n.advance(true, t.tx.Now, 0)
		known[n.symptom] = n
		t.fresh[p] = append(t.fresh[p], n)
	}
}

// end answers each began with an ended of the same kind, so that a pager can pair them.
func (t *tracker) end(known notices, wasNotified bool) {
	isEffect := wasNotified && !known.any(isOpen)
	var last problemkind.Kind
	for _, n := range known.inOrder() {
		if n.IsOpen && n.Kind != last || isEffect && last == "" {
			last = n.Kind
			t.ended = append(t.ended, ending{News{Problem: n.problem(), Event: Ended, NoticedAt: t.tx.Now}, isEffect})
		}
		n.IsOpen = false
		n.IsFolded = false
	}
}

// foldFresh makes news of each root cause. What can't be seen because of one that was sent earlier is no news.
func (t *tracker) foldFresh() (all []News) {
	effects := map[*problem][]*problem{}
	var roots []*problem
	for _, p := range t.present.problems {
		switch {
		case t.fresh[p] == nil:
			continue
		case t.fresh[p.root] != nil:
			effects[p.root] = append(effects[p.root], p)
		case !p.Unseen || !t.isKnown(p.root):
			roots = append(roots, p)
			continue
		}
		for _, n := range t.fresh[p] {
			n.IsFolded = true
			if p.Unseen { // it is its cause that flaps, and that must not keep this subject from ending
				n.Beginnings = 0
			}
		}
	}
	for _, p := range roots {
		news := t.announce(p)
		for _, effect := range effects[p] {
			news.explain(effect.Problem)
		}
		all = append(all, news)
	}
	return all
}

func (t *tracker) isKnown(p *problem) bool {
	return p != nil && t.cursor.of(subjectOf(p.Problem)).any(isNotified)
}

func (t *tracker) announce(p *problem) News {
	news := News{Problem: p.Problem, Event: Began, NoticedAt: t.fresh[p][0].ChangedAt}
	if t.isOpen[subjectOf(p.Problem)] {
		news.Event = Changed
	}
	for _, n := range t.fresh[p] {
		n.IsFolded = false
		n.IsOpen = n.IsOpen || news.Event == Began
		news.Flapping = news.Flapping || n.isFlapping()
		if words := p.states[n.State]; words != "" {
			news.Offenders = append(news.Offenders, words)
		}
	}
	slices.Sort(news.Offenders)
	news.Offenders = news.Offenders[:min(len(news.Offenders), maxListed)]
	return news
}

func (t *tracker) foldEnded() (all []News) {
	slices.SortFunc(t.ended, func(a, b ending) int { return report.CompareProblems(a.Problem, b.Problem) })
	problems := make([]report.Problem, len(t.ended))
	for i, e := range t.ended {
		problems[i] = e.Problem
	}
	for i, root := range report.Roots(problems) {
		if t.ended[i].isEffect && root != i {
			t.ended[root].explain(problems[i])
		}
	}
	for _, e := range t.ended {
		if !e.isEffect {
			all = append(all, e.News)
		}
	}
	return all
}
