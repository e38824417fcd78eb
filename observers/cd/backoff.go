package cd

import (
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 15 * time.Second
)

// A backoff gives ever longer pauses between the attempts of a watch.
type backoff struct{ longest time.Duration }

func (b *backoff) reset() { b.longest = firstBackoff }

// next is random, so that watches which broke off together don't come back together.
func (b *backoff) next() time.Duration {
	half := b.longest / 2
	b.longest = min(2*b.longest, maxBackoff)
	return half + rand.N(half)
}
