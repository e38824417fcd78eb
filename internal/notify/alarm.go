package notify

import (
	"context"
	"sync"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
)

// An alarm says that the store can't be written. It lives in memory, since it has nowhere else to be.
type alarm struct {
	mutex    sync.Mutex
	failures map[string]error // by what met each
	problem  *report.Problem  // nil while there is none
	notice   notice
	news     []News
	sent     map[string]int // by receiver: how many of the news
}

// note takes how the last write of one source went.
func (a *alarm) note(store *db.Store, source string, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if db.IsFailure(err) {
		a.failures[source] = err
	} else {
		delete(a.failures, source)
	}
	switch {
	case len(a.failures) == 0:
		a.problem = nil
	case a.problem == nil:
		a.problem = new(report.StoreProblem(store.Path(), err.Error()))
		a.problem.Since = new(store.Now())
	}
	a.advance(store.Now())
}

func (a *alarm) advance(now string) {
	if a.problem != nil {
		a.notice.Problem = asJSON(*a.problem)
	}
	if event := a.notice.advance(a.problem != nil, now, 0); event != "" {
		news := News{Problem: a.notice.problem(), Event: event, NoticedAt: now, Flapping: a.notice.isFlapping()}
		a.news = append(a.news, news.shortened())
	}
}

func (a *alarm) current() *report.Problem {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.problem
}

// waitingFor returns the latest news that a receiver has yet to accept, and the count to mark once it has.
func (a *alarm) waitingFor(receiver string) (news []News, count int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	first, isKnown := a.sent[receiver]
	if !isKnown && a.problem == nil && len(a.sent) > 0 { // it came since, and the alarm is over
		return nil, len(a.news)
	}
	return a.news[max(first, len(a.news)-maxWaiting):], len(a.news)
}

func (a *alarm) markSent(receiver string, count int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.sent[receiver] = count
}

// sendAlarm goes to every receiver, whatever its filters: nothing that those let through can be seen meanwhile.
func (c *courier) sendAlarm(ctx context.Context, a *alarm) {
	news, count := a.waitingFor(c.to.Key)
	if len(news) > 0 {
		err := c.sendPatiently(ctx, newMessage(c.Project, news))
		if c.note(err); err != nil {
			count -= len(news)
		}
	}
	a.markSent(c.to.Key, count)
}
