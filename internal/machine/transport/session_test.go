package transport_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/testbed"
)

// inEachShell gives a test a machine whose sh is each of those that hosts have, and a folder that is its working and
// its temporary one.
func inEachShell(t *testing.T, test func(t *testing.T, host *transport.Host, dir string)) {
	for _, shell := range []string{"dash", "bash", "busybox"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			bin, dir := testbed.Dir(t), testbed.Dir(t)
			testbed.Must(t, os.Symlink(testbed.Program(t, shell), filepath.Join(bin, "sh")))
			host := transport.NewHost(transport.Endpoint{
				Kind: transport.Exec,
				Exec: []string{"env", "-C", dir, "TMPDIR=" + dir, "PATH=" + bin + ":" + os.Getenv("PATH")},
			})
			t.Cleanup(host.Close)
			test(t, host, dir)
		})
	}
}

// awaitEndOfAll waits until no process works in the folder.
func awaitEndOfAll(t *testing.T, dir string) {
	testbed.Eventually(t, "nothing runs in "+dir, func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if target, _ := os.Readlink(link); target == dir {
				return false
			}
		}
		return true
	})
}

func lightStep(script string, timeout time.Duration) transport.Job {
	return transport.Job{Script: script, Timeout: timeout, Light: true, Step: "step", Notes: true}
}

func TestLightJobsEndAsOthersDoAndLeaveNothing(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		for _, isLight := range []bool{false, true, true} {
			step := lightStep(`set -e; echo "note $#" >&9; echo out; cat; echo err >&2; (exit 7); echo on`, time.Minute)
			step.Light = isLight
			got := host.Change(t.Context(), false, step)
			if want := (transport.Result{Code: 7, Output: "out\nerr\n", Notes: "note 0\n"}); got != want {
				t.Errorf("a step, light %v: %+v", isLight, got)
			}
			check := transport.Job{Script: `echo "seen $#"; cat; exit 3`, Timeout: time.Minute, Light: isLight}
			got = host.Check(t.Context(), false, []transport.Job{check})[0]
			if want := (transport.Result{Code: 3, Output: "seen 0\n"}); got != want {
				t.Errorf("a check, light %v: %+v", isLight, got)
			}
		}
		host.Close()
		awaitEndOfAll(t, dir)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	})
}

func TestALightJobIsKilledAtItsTimeout(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		got := host.Change(t.Context(), false, lightStep("(sleep 600; :); touch late", 300*time.Millisecond))
		if got.Failure == nil || got.Failure.Cause != transport.Timeout {
			t.Errorf("got %+v", got)
		}
		awaitEndOfAll(t, dir)
	})
}

func TestALightStepThatWasLeftIsAliveUntilItsWatchdogEndsIt(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			testbed.Eventually(t, "it runs", func() bool { return exists(dir + "/began") })
			interrupt()
		}()
		host.Change(ctx, false, lightStep(": >began; sleep 600", 4*time.Second))
		if failure := host.Ready(t.Context(), false, "step"); failure == nil || failure.Cause != transport.Busy {
			t.Errorf("a second run got %v", failure)
		}
		host.Close()
		awaitEndOfAll(t, dir)
	})
}

func TestAWatchdogEndsWithItsStepWhenTheShellIsKilled(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		// The step waits, so that its watchdog has started by the time that the shell is killed.
		step := transport.Job{Script: `sleep 1; kill -9 $PPID; sleep 1; : >ended`, Timeout: time.Hour, Step: "step"}
		if got := host.Change(t.Context(), false, step); got.Failure == nil || got.Failure.Cause != transport.Lost {
			t.Errorf("got %+v", got)
		}
		awaitEndOfAll(t, dir)
		if !exists(dir + "/ended") {
			t.Error("the step was cut off")
		}
	})
}

func TestAWatchdogEndsAStepAtItsTimeoutWhenTheShellIsKilled(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		step := transport.Job{Script: `sleep 1; kill -9 $PPID; sleep 600`, Timeout: 3 * time.Second, Step: "step"}
		host.Change(t.Context(), false, step)
		awaitEndOfAll(t, dir)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAFeedArrivesWholeAndWhatIsLeftOfItRunsNothing(t *testing.T) {
	inEachShell(t, func(t *testing.T, host *transport.Host, dir string) {
		for _, size := range []int{1, 3071, 3072, 3073, 1<<20 + 1} {
			feed := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{1}).Read(feed)
			for _, script := range []string{"echo unread", transport.FeedShell + "print_feed >got; echo read"} {
				job := transport.Job{Script: script, Timeout: time.Minute, Step: "step", Feed: feed}
				got := host.Change(t.Context(), false, job)
				if got.Failure != nil || got.Code != 0 || !strings.HasSuffix(got.Output, "read\n") {
					t.Fatalf("%s, of %d bytes: %+v", script, size, got)
				}
			}
			if got, _ := os.ReadFile(dir + "/got"); !bytes.Equal(got, feed) {
				t.Errorf("%d bytes arrived as %d others", size, len(got))
			}
		}
		if host.Session(false) != 1 {
			t.Error("the session didn't last")
		}
	})
}
