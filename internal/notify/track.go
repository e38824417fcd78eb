// Package notify follows the problems as they begin, change and end: into their history, and to the receivers.
// The store has what each receiver knows, and its outbox.
package notify

import (
	"context"
	"encoding/json"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
)

// An Occasion says how far the problems of a moment can be taken at their word.
type Occasion int

// The occasions.
const (
	// AfterRun is once an observation has ended.
	AfterRun Occasion = iota
	// BeforeRun is for what a killed run left, which the coming run may undo. What that run is about to observe waits.
	BeforeRun
	// InPassing is any other moment. What has only yet to be observed gets a while for that.
	InPassing
)

// Track records the problems, and puts what is new of them into each receiver's outbox. It reports whether it put
// anything there.
func Track(ctx context.Context, store *db.Store, occasion Occasion) (hasNews bool, err error) {
	err = store.Write(ctx, func(tx *db.Tx) error {
		ledger.EndExpiredHolds(tx)
		present := readPresent(tx, ledger.RunningKinds(tx, store), occasion)
		recordHistory(tx, present.problems)
		receivers := readReceivers(tx)
		if len(receivers) == 0 {
			return nil
		}
		present.readSubjects(tx)
		for _, r := range receivers {
			news := newTracker(tx, r, present).track()
			present.addSuspects(tx, news)
			r.enqueue(tx, news)
			hasNews = hasNews || len(news) > 0
		}
		return nil
	})
	return hasNews && err == nil, err
}

func asJSON[T report.Problem | News | Message](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// maxSuspected is how many problems of one moment get their suspects. Each costs a query while the store is held.
const maxSuspected = 20

func (now *present) addSuspects(tx *db.Tx, all []News) {
	for i, news := range all {
		if news.Event == Ended || news.SubjectType == report.OfFacts {
			continue
		}
		if _, isKnown := now.suspects[news.Subject]; !isKnown && len(now.suspects) < maxSuspected {
			now.suspects[news.Subject] = report.ReadSuspects(tx, news.Subject, news.Since)
		}
		all[i].Suspects = now.suspects[news.Subject]
	}
}
