package policy

import (
	"context"
	"errors"
	"runtime"
	"syscall"
	"time"
)

const maxGrowth = 512 << 20

var errMemory = errors.New("the query passed its memory cap: add a filter")

// withMemoryCap ends once the process has grown by that much. SQLite can count its own memory, but only if all of the
// process's work pays for that from the start.
func withMemoryCap(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	limit := peakMemory() + maxGrowth
	go func() {
		for peakMemory() < limit {
			select {
			case <-ctx.Done():
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
		cancel(errMemory)
	}()
	return ctx, func() { cancel(nil) }
}

func peakMemory() (bytes int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}
