package notify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
)

const (
	// maxRefusedInARow is how many subjects a receiver may refuse, each alone, before it is taken to refuse all.
	maxRefusedInARow = 3
	// maxPause is how long in all a delivery waits where Retry-After asks for that. Longer waits are left to a
	// later one.
	maxPause = 10 * time.Second
)

// A courier makes one delivery to one receiver.
type courier struct {
	*Sender
	*settings
	to       receiver
	delivery *Delivery

	refused []*thread
	retryAt time.Time
	paused  time.Duration
}

// note counts a message, or keeps why it failed.
func (c *courier) note(err error) {
	if err == nil {
		c.delivery.Messages++
	} else {
		c.delivery.Failure = new(c.inSafeWords(err))
	}
}

func (c *courier) emptyOutbox(ctx context.Context) error {
	lock, err := c.Store.Lock(ctx, "notify "+c.to.Key)
	if err != nil {
		return err
	}
	defer lock.Release()
	_ = c.takeOut(ctx, nil) // what an earlier delivery couldn't
	threads, err := db.Get(ctx, c.Store, func(tx *db.Tx) []*thread { return c.to.readOutbox(tx, c.unstored()) })
	if err != nil || len(threads) == 0 {
		return err
	}
	if c.to.RetryAt > c.Store.Now() {
		c.delivery.Failure = new("it asked for no message before " + c.to.RetryAt)
		return nil
	}
	err = c.sendAll(ctx, threads)
	if ctx.Err() != nil { // being stopped says nothing about the receiver
		return ctx.Err()
	}
	return cmp.Or(err, c.Store.Write(ctx, c.storeAttempt))
}

// sendAll halves a message that is refused, until the rest has got through. Its error is the store's.
func (c *courier) sendAll(ctx context.Context, threads []*thread) error {
	limit, ceiling := len(threads), len(threads)
	for inARow := 0; len(threads) > 0 && inARow < maxRefusedInARow; {
		message, count := pack(c.Project, threads[:min(limit, len(threads))])
		err := c.sendPatiently(ctx, message)
		refusal, isRefused := errors.AsType[*refusedError](err)
		if isRefused && count == 1 && (refusal.isTooLarge || threads[0].refusals > 1) {
			threads[0].strip()
			err = c.sendPatiently(ctx, newMessage(c.Project, threads[0].news))
		}
		switch {
		case err == nil:
			c.note(nil)
			if err := c.takeOut(ctx, threads[:count]); err != nil {
				return err
			}
			threads, inARow = threads[count:], 0
			limit = min(2*limit, ceiling)
		case !isRefused:
			c.note(err)
			return nil
		case count > 1:
			limit = count / 2
			if refusal.isTooLarge {
				ceiling = limit
			}
		default:
			c.note(err)
			c.refused = append(c.refused, threads[0])
			threads = threads[1:]
			inARow++
		}
	}
	return nil
}

// sendPatiently honours Retry-After.
func (c *courier) sendPatiently(ctx context.Context, message Message) error {
	for {
		err := c.send(ctx, message)
		busy, isBusy := errors.AsType[*busyError](err)
		if !isBusy {
			return err
		}
		if c.paused += max(busy.retryAfter, time.Second); c.paused > maxPause {
			c.retryAt = time.Unix(ledger.Seconds(c.Store.Now()), 0).Add(busy.retryAfter + time.Second)
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(busy.retryAfter):
		}
	}
}

func (c *courier) unstored() []int64 {
	keys, _ := c.sent.LoadOrStore(c.to.Key, []int64(nil))
	return keys.([]int64)
}

// takeOut remembers what it can't delete, so that a full disk doesn't make a server send that again and again.
func (c *courier) takeOut(ctx context.Context, sent []*thread) error {
	keys := slices.Concat(c.unstored(), keysOf(sent))
	if len(keys) == 0 {
		return nil
	}
	err := c.Store.Write(ctx, func(tx *db.Tx) error {
		tx.Exec(`DELETE FROM outbox WHERE key IN (SELECT value FROM json_each(?))`, db.JSON(keys))
		return nil
	})
	if err == nil {
		keys = nil
	}
	c.sent.Store(c.to.Key, keys)
	return err
}

func keysOf(threads []*thread) (keys []int64) {
	for _, t := range threads {
		keys = append(keys, t.keys...)
	}
	return keys
}

func (c *courier) storeAttempt(tx *db.Tx) error {
	c.countRefusals(tx)
	if c.delivery.Failure == nil {
		const acceptedSQL = `
			UPDATE receiver SET failures = 0, failure = NULL, failing_since = NULL, retry_at = NULL WHERE key = ?`
		tx.Exec(acceptedSQL, c.to.Key)
		return nil
	}
	var retryAt string
	if !c.retryAt.IsZero() {
		retryAt = c.retryAt.UTC().Format(time.RFC3339)
	}
	tx.Exec(`
		UPDATE receiver
		SET failures = failures + 1, failure = ?, failing_since = coalesce(failing_since, ?), retry_at = ?
		WHERE key = ?`, *c.delivery.Failure, tx.Now, db.Null(retryAt), c.to.Key)
	return nil
}

// countRefusals drops the news that a working receiver has refused too often. With that, nothing may be failing.
func (c *courier) countRefusals(tx *db.Tx) {
	const amongKeys = ` WHERE key IN (SELECT value FROM json_each(?))`
	tx.Exec(`UPDATE outbox SET refusals = refusals + 1`+amongKeys, db.JSON(keysOf(c.refused)))
	for _, t := range c.refused {
		if c.delivery.Messages > 0 && t.refusals+1 >= maxRefusals {
			tx.Exec(`DELETE FROM outbox`+amongKeys, db.JSON(t.keys))
			c.delivery.dropped = append(c.delivery.dropped, t.news[0].Subject)
		}
	}
	if len(c.delivery.dropped) > 0 && !tx.Query(`SELECT 1 FROM outbox WHERE receiver = ?`, c.to.Key).Exists() {
		c.delivery.Failure = nil
	}
}
