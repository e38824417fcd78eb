package notify

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/secret"
)

// A Delivery is what became of one receiver's messages.
type Delivery struct {
	Receiver string  `json:"receiver"`
	Messages int     `json:"messages"` // that it accepted
	Failure  *string `json:"failure"`

	dropped []string // the subjects that it has refused too often
}

// Warnings has one for each receiver that failed. That is no failure of a command.
func Warnings(deliveries []Delivery, err error) (warnings []string) {
	if err != nil {
		warnings = append(warnings, "receivers could not be notified: "+err.Error())
	}
	for _, d := range deliveries {
		if len(d.dropped) > 0 {
			warnings = append(warnings, d.Receiver+" keeps refusing the news of these, which is now dropped: "+
				resource.OneLine(strings.Join(d.dropped, ", ")))
		}
		if d.Failure != nil {
			warnings = append(warnings, d.Receiver+" wasn't notified, and will be next time: "+*d.Failure)
		}
	}
	return warnings
}

// A Sender sends to a store's receivers. It is safe for concurrent use.
type Sender struct {
	Store   *db.Store
	Secrets secret.Values

	settings atomic.Pointer[settings] // the last that could be read
	sent     sync.Map                 // by receiver: the keys that it accepted, and that couldn't be taken out
}

// settings are all that sending needs of the store.
type settings struct {
	Project, Manifest string
	Heartbeat         []byte
	receivers         []receiver
}

// readSettings falls back on the last ones, and gives the error with those.
func (s *Sender) readSettings(ctx context.Context) (*settings, error) {
	read, err := db.Get(ctx, s.Store, func(tx *db.Tx) *settings {
		read := db.One[settings](tx.Query(`SELECT name AS project, manifest, heartbeat FROM project`))
		read.receivers = readReceivers(tx)
		return &read
	})
	if err == nil {
		s.settings.Store(read)
	}
	return cmp.Or(s.settings.Load(), &settings{}), err
}

// Deliver sends each receiver what is in its outbox. That leaves the outbox only once it has been accepted, so after a
// crash a message may come twice.
func (s *Sender) Deliver(ctx context.Context) ([]Delivery, error) {
	return s.forEachReceiver(ctx, (*courier).emptyOutbox)
}

// SendSample sends each receiver a made-up problem, whatever its filters, and stores nothing.
func (s *Sender) SendSample(ctx context.Context) ([]Delivery, error) {
	sample := report.Problem{
		Kind:        problemkind.Drift,
		Subject:     "sample@example",
		Detail:      new("this is a test from state notify --test, and nothing is wrong"),
		SubjectType: report.OfUnit,
	}
	return s.forEachReceiver(ctx, func(c *courier, ctx context.Context) error {
		message := newMessage(c.Project, []News{{Problem: sample, Event: Began, NoticedAt: s.Store.Now()}})
		message.Test = true
		c.note(c.send(ctx, message))
		return nil
	})
}

// forEachReceiver serves the receivers side by side, so that one which hangs holds up no other.
func (s *Sender) forEachReceiver(ctx context.Context, serve func(*courier, context.Context) error) ([]Delivery, error) {
	known, err := s.readSettings(ctx)
	deliveries := make([]Delivery, len(known.receivers))
	errs := make([]error, len(known.receivers))
	var group sync.WaitGroup
	for i, r := range known.receivers {
		deliveries[i].Receiver = r.Name
		c := &courier{Sender: s, settings: known, to: r, delivery: &deliveries[i]}
		group.Go(func() { errs[i] = serve(c, ctx) })
	}
	group.Wait()
	return deliveries, errors.Join(append(errs, err)...)
}
