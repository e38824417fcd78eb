package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

const linkRoundTrip = 80 * time.Millisecond

// distantMachine returns a project of 50 files and a reload that they trigger, on one machine behind the proxy.
// All that an apply leaves there is in the project's folder host.
func distantMachine(b *testing.B) (dir string, proxy *testbed.DelayProxy) {
	sshd := testbed.StartSSHD(b, "")
	proxy = testbed.StartDelayProxy(b, sshd.Port, linkRoundTrip)
	dir = testbed.Dir(b)
	direct, err := os.ReadFile(sshd.Config)
	testbed.Must(b, err)
	testbed.Write(b, dir+"/ssh_config", "Port "+proxy.Port+"\n"+string(direct), 0o644) // the first value counts

	manifest := fmt.Sprintf("machines:\n  m1: {ssh_config: %s/ssh_config}\nresources:\n", dir)
	var files []string
	for i := range 50 {
		const file = "  f%d: {type: file, machine: m1, path: %s/host/f%[1]d, content: \"line %[1]d\\n\"}\n"
		manifest += fmt.Sprintf(file, i, dir)
		files = append(files, fmt.Sprint("f", i))
	}
	const reload = "  reload: {type: task, machine: m1, command: 'true', triggers: [%s]}\n"
	manifest += fmt.Sprintf(reload, strings.Join(files, ", "))
	testbed.Write(b, dir+"/released.yaml", manifest, 0o644) // the release has no journal
	testbed.Write(b, dir+"/state.yaml", "journal: "+dir+"/host/journal\n"+manifest, 0o644)
	return dir, proxy
}

// overLink runs a job only once, since the link sets its time. The job must print the text.
func overLink(b *testing.B, proxy *testbed.DelayProxy, name string, j job, text string) {
	before := proxy.RoundTrips()
	began := time.Now()
	j.expect(b, text)
	fmt.Printf("  %-58s %9.1f ms, %d round trips of %s\n",
		name, milliseconds(time.Since(began)), proxy.RoundTrips()-before, linkRoundTrip)
}

func BenchmarkDelayedLink(b *testing.B) {
	released := buildReleased(b)
	dir, proxy := distantMachine(b)
	overLink(b, proxy, "ssh true", peer(b, dir, "ssh", "-F", "ssh_config", "m1", "true"), "")

	measure := func(whose string, command func(args ...string) job) {
		remove(b, dir, "host")()
		testbed.Must(b, os.Mkdir(dir+"/host", 0o755))
		overLink(b, proxy, "a first apply of 50 files and a reload"+whose, command("apply", "--yes"), "51 done")
		overLink(b, proxy, "a poll of them"+whose, command("observe", "hosts"), "50 pass")
	}
	measure("", func(args ...string) job { return state(b, dir, args...) })
	measure(", by the release", func(args ...string) job {
		return released.does(state(b, dir, append([]string{"-f", "released.yaml"}, args...)...))
	})
}
