package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// listingCommands are the tools that a poll which finds nothing new runs, without our filters and digests.
const listingCommands = `uname -nrm; cat /proc/stat /proc/meminfo /etc/os-release
dpkg-query -W -f '${db:Status-Status} ${Package} ${Architecture} ${Version} ${source:Package}\n'
getent passwd; getent group; cat ~/.ssh/authorized_keys /proc/net/tcp* /proc/net/udp* /proc/self/mounts
systemctl list-units --type=service --all; stat -f /; cat /etc/ssl/certs/ssl-cert-*; true`

func BenchmarkFactsOverSSH(b *testing.B) {
	dir, sshd, ansible := sshFleet(b, 1, 0)
	play := "- hosts: all\n  gather_facts: false\n  tasks:\n  - setup:\n  - package_facts:\n  - service_facts:\n"
	testbed.Write(b, filepath.Join(dir, "play.yaml"), play, 0o644)
	bare := func(commands string) job {
		const onEach = `for m in m1 m2 m3 m4; do ssh -F "$0" $m "$1" & done; wait`
		return job{dir: dir, command: []string{"sh", "-c", onEach, sshd.Config, commands}}
	}
	again := state(b, dir, "observe", "facts").expect(b, "facts of 4 machines")
	costs := medians(b, 15, again, bare(listingCommands))
	theirs := medians(b, 3, ansible)[0]
	compare("facts of 4 machines, against ssh with the same commands", costs[0].wall, costs[1].wall, "2 times")
	compare("the same, against Ansible's three modules", costs[0].wall, theirs.wall, "10 times less")

	first := again
	first.before = remove(b, dir, ".state")
	const slower = `; ls -l /proc/[0-9]*/fd
		apt list --upgradable -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=; true`
	costs = medians(b, 3, first, bare(listingCommands+slower))
	compare("a first poll, against ssh with its commands", costs[0].wall, costs[1].wall, "2 times")
	compare("the same, against Ansible, which lists no updates", costs[0].wall, theirs.wall, "10 times less")
}

// dpkgStatus has 800 of 1,000 packages, a tenth of them at one of five older versions.
func dpkgStatus(random *rand.Rand) string {
	var status strings.Builder
	for _, n := range random.Perm(1000)[:800] {
		patch := 9
		if random.IntN(10) == 0 {
			patch = random.IntN(5)
		}
		fmt.Fprintf(&status, "Package: libexample%d-common\nVersion: 3.%d.%d-1+deb13u1\n", n, n%40, patch)
		status.WriteString("Status: install ok installed\nArchitecture: amd64\nMaintainer: test\nDescription: test\n\n")
	}
	return status.String()
}

func BenchmarkFactsOfAFleet(b *testing.B) {
	dir := testbed.Dir(b)
	testbed.Write(b, dir+"/bin/apt", "#!/bin/sh\n", 0o755) // this machine's lists say nothing of those packages
	random := rand.New(rand.NewPCG(1, 1))
	manifest := "facts: {kinds: [packages]}\nmachines:\n"
	for i := range 1000 {
		testbed.Write(b, fmt.Sprint(dir, "/", i, "/status"), dpkgStatus(random), 0o644)
		manifest += fmt.Sprintf("  m%d: {exec: [env, DPKG_ADMINDIR=%s/%[1]d, 'PATH=%[2]s/bin:/usr/bin']}\n", i, dir)
	}
	testbed.Write(b, dir+"/state.yaml", manifest, 0o644)
	gather := state(b, dir, "observe", "facts")
	figure("first poll at 1,000 machines × 800 packages, through exec", gather.run(b).wall.Seconds(), "s", "none")
	state(b, dir, "query", "select count(*) from packages").expect(b, "800000")
	info, err := os.Stat(dir + "/.state/state.db")
	testbed.Must(b, err)
	figure("its store", float64(info.Size())/1e6, "MB", "40")

	lookUp := state(b, dir, "query", "package", "-p", "name=libexample7-common", "-p", "below=3.7.9")
	all := state(b, dir, "query", "package", "-p", "name=libexample7-common")
	costs := medians(b, 51, lookUp.expect(b, "3.7.4-1"), all, state(b, dir, "query", "select 1"))
	compare("package with below, against select 1", costs[0].wall, costs[2].wall, "3 times")
	compare("package on all 800 machines that have it", costs[1].wall, costs[2].wall, "3 times")
	differences := state(b, dir, "query", "differences", "-p", "a=m1", "-p", "b=m2")
	figure("differences", milliseconds(differences.run(b).wall), "ms", "none")
	figure("outliers", state(b, dir, "query", "outliers", "-p", "machine=m1").run(b).wall.Seconds(), "s", "none")
}
