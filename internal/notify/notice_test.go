package notify

import (
	"math/rand/v2"
	"testing"
	"time"
)

// However a problem comes and goes, beginnings and ends alternate, no stretch without a rest has more than five, and
// once it rests the receiver knows its state.
func TestNoticesConvergeWithoutFlooding(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		n := notice{ChangedAt: now.Format(time.RFC3339)}
		last, messages := Ended, 0
		poll := func(isThere bool, after time.Duration) {
			now = now.Add(after)
			if event := n.advance(isThere, now.Format(time.RFC3339), 0); event == last {
				t.Fatalf("seed %d: %s twice", seed, event)
			} else if event != "" {
				last = event
				messages++
			}
		}
		isThere := false
		for range random.IntN(100) {
			isThere = random.IntN(2) == 0
			poll(isThere, time.Minute)
		}
		if messages > 5 {
			t.Errorf("seed %d: %d messages", seed, messages)
		}
		poll(isThere, flapWindow)
		if (last == Began) != isThere || !isThere && !n.isOver() {
			t.Errorf("seed %d: it is there: %t, and the last word was %s", seed, isThere, last)
		}
	}
}
