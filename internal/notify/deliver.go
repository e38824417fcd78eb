package notify

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"sync"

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
}

// urls matches those in a failure, which is stored. A command may well print the one that it posts to.
var urls = regexp.MustCompile(`\w+://[^\s"]+`)

// A sender sends messages to receivers.
type sender struct {
	store   *db.Store
	secrets secret.Values

	project, manifest string
}

// Deliver sends each receiver what is in its outbox. That leaves the outbox only once it has been accepted, so after a
// crash a message may come twice.
func Deliver(ctx context.Context, store *db.Store, secrets secret.Values) ([]Delivery, error) {
	c := &sender{store: store, secrets: secrets}
	return c.forEachReceiver(ctx, c.emptyOutbox)
}

// SendSample sends each receiver a made-up problem, whatever its filters, and stores nothing.
func SendSample(ctx context.Context, store *db.Store, secrets secret.Values) ([]Delivery, error) {
	c := &sender{store: store, secrets: secrets}
	return c.forEachReceiver(ctx, func(ctx context.Context, r receiver, d *Delivery) error {
		sample := report.Problem{
			Kind:        problemkind.Drift,
			Subject:     "sample@example",
			Detail:      new("this is a test from state notify --test, and nothing is wrong"),
			SubjectType: report.OfUnit,
		}
		message := newMessage(c.project, []News{{Problem: sample, Event: Began, NoticedAt: store.Now()}})
		message.Test = true
		c.deliver(ctx, r, message, d)
		return nil
	})
}

// forEachReceiver serves the receivers side by side, so that one which hangs holds up no other.
func (c *sender) forEachReceiver(
	ctx context.Context, serve func(context.Context, receiver, *Delivery) error,
) ([]Delivery, error) {
	receivers, err := db.Get(ctx, c.store, func(tx *db.Tx) []receiver {
		type project struct{ Name, Manifest string }
		p := db.One[project](tx.Query(`SELECT name, manifest FROM project`))
		c.project, c.manifest = p.Name, p.Manifest
		return readReceivers(tx)
	})
	deliveries := make([]Delivery, len(receivers))
	errs := make([]error, len(receivers))
	var group sync.WaitGroup
	for i, r := range receivers {
		deliveries[i].Receiver = r.Name
		group.Go(func() { errs[i] = serve(ctx, r, &deliveries[i]) })
	}
	group.Wait()
	return deliveries, errors.Join(append(errs, err)...)
}

func (c *sender) deliver(ctx context.Context, r receiver, message Message, d *Delivery) {
	if err := c.send(ctx, r.config, asJSON(message)); err != nil {
		d.Failure = new(resource.OneLine(urls.ReplaceAllString(c.secrets.Mask(err.Error()), "(a URL)")))
	} else {
		d.Messages++
	}
}

func (c *sender) emptyOutbox(ctx context.Context, r receiver, d *Delivery) error {
	lock, err := c.store.Lock(ctx, "notify "+r.Key)
	if err != nil {
		return err
	}
	defer lock.Release()
	for d.Failure == nil {
		roots, err := db.Get(ctx, c.store, r.readOutbox)
		if err != nil || len(roots) == 0 {
			return err
		}
		roots = roots[:min(len(roots), maxRoots)]
		c.deliver(ctx, r, newMessage(c.project, roots), d)
		if d.Failure != nil && ctx.Err() != nil { // being stopped says nothing about the receiver
			return ctx.Err()
		}
		err = c.store.Write(ctx, func(tx *db.Tx) error {
			r.storeAttempt(tx, roots, d.Failure)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r receiver) readOutbox(tx *db.Tx) []News {
	type row struct {
		Key  int64
		News string
	}
	var all []News
	for stored := range db.Rows[row](tx.Query(`SELECT key, news FROM outbox WHERE receiver = ?`, r.Key)) {
		news := News{keys: []int64{stored.Key}}
		tx.Fail(json.Unmarshal([]byte(stored.News), &news))
		all = append(all, news)
	}
	return byRootCause(all)
}

func (r receiver) storeAttempt(tx *db.Tx, sent []News, failure *string) {
	if failure != nil {
		tx.Exec(`
			UPDATE receiver SET failures = failures + 1, failure = ?, failing_since = coalesce(failing_since, ?)
			WHERE key = ?`, *failure, tx.Now, r.Key)
		return
	}
	for _, news := range sent {
		tx.Exec(`DELETE FROM outbox WHERE key IN (SELECT value FROM json_each(?))`, db.JSON(news.keys))
	}
	tx.Exec(`UPDATE receiver SET failures = 0, failure = NULL, failing_since = NULL WHERE key = ?`, r.Key)
}
