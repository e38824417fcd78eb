package server

import (
	"context"
	"sync"
	"time"
)

const (
	maxBoardAge = 20 * time.Second // after which the clock may have made new problems
	maxCacheAge = 2 * time.Minute
)

// A cache holds a reading of the whole fleet. A slow one is made in the background, and requests get the last
// one with its time. So a page's cost doesn't grow with the fleet.
type cache[T any] struct {
	read  func(context.Context) (T, error)
	quick time.Duration // a reading that takes less is made for each request

	reading sync.Mutex // one at a time
	mutex   sync.Mutex // guards last
	last    reading[T]
}

type reading[T any] struct {
	value T
	at    time.Time // when it began; zero after a failure
	took  time.Duration
	mark  string
}

func (c *cache[T]) latest() reading[T] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.last
}

func (c *cache[T]) get(ctx context.Context) (reading[T], error) {
	if last := c.latest(); last.mark != "" && last.took > c.quick && time.Since(last.at) < maxCacheAge {
		return last, nil
	}
	return c.renew(ctx, "")
}

// renew reads it again, unless another reading began while this one waited. Only a reading with a mark is refreshed in
// the background, so only that is served from the cache.
func (c *cache[T]) renew(ctx context.Context, mark string) (reading[T], error) {
	asked := time.Now()
	c.reading.Lock()
	defer c.reading.Unlock()
	if last := c.latest(); last.at.After(asked) && mark == "" {
		return last, nil
	}
	next := reading[T]{at: time.Now(), mark: mark}
	var err error
	next.value, err = c.read(ctx)
	next.took = time.Since(next.at)
	if err != nil {
		next = reading[T]{} // so that the next request meets the fault too
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.last = next
	return next, err
}

// refresh renews it if it is slow to read and may be out of date, but spends no more than a fifth of a core.
func (c *cache[T]) refresh(ctx context.Context, mark string, maxAge time.Duration) {
	last := c.latest()
	age := time.Since(last.at)
	isDue := age > maxAge || last.mark != mark && last.took > c.quick
	if isDue && (age > 5*last.took || last.mark == "") {
		_, _ = c.renew(ctx, mark)
	}
}
