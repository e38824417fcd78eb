package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A VM is the Host called systemd: an emulated machine with a real systemd, udev and sshd, and the empty disks
// /dev/vdc, /dev/vdd and /dev/vde. It boots once, for the first test that borrows it.
type VM struct {
	Dir    string // for its console's log and ssh's files
	Survey string // the path of that program, built from the folder here

	borrowed sync.Mutex
	qemu     *qemu
	saved    bool
}

// Borrow waits until no other test has the machine, and puts it back as it was just after it booted.
func (v *VM) Borrow(t testing.TB) {
	t.Helper()
	folder := HostFolder(t, "systemd")
	v.borrowed.Lock()
	t.Cleanup(v.borrowed.Unlock)
	switch {
	case v.qemu == nil:
		v.boot(t, folder)
	case v.saved:
		v.qemu.monitor(t, "loadvm booted")
	default:
		t.Fatal("the virtual machine did not boot for an earlier test")
	}
	t.Cleanup(v.hangUp)
}

// Stop ends the machine, if it was ever booted.
func (v *VM) Stop() {
	if v.qemu != nil {
		v.qemu.stop()
	}
}

func (v *VM) path(name string) string { return filepath.Join(v.Dir, name) }

const surveyInVM = "/.layers/disk/survey"

func (v *VM) boot(t testing.TB, folder string) {
	Program(t, "ssh")
	port := FreePort(t)
	v.writeSSHConfig(t, folder, port)
	v.qemu = startQEMU(t, folder, port, v.path("console"))
	v.awaitBoot(t, "")

	survey, err := os.Open(v.Survey)
	Must(t, err)
	defer survey.Close()
	install := v.Command("install /dev/stdin " + surveyInVM + " && modprobe -a btrfs loop && udevadm settle")
	install.Stdin = survey
	output(t, install)
	v.hangUp()
	v.qemu.monitor(t, "savevm booted")
	v.saved = true
}

// writeSSHConfig has each user's sessions share a connection, since a login is slow when emulated.
func (v *VM) writeSSHConfig(t testing.TB, folder, port string) {
	lines := []string{
		"HostName 127.0.0.1",
		"Port " + port,
		"IdentityFile " + filepath.Join(folder, "id"),
		"IdentitiesOnly yes",
		"IdentityAgent none",
		"HostKeyAlias box",
		"UserKnownHostsFile " + filepath.Join(folder, "known_hosts"),
		"GlobalKnownHostsFile /dev/null",
		"StrictHostKeyChecking yes",
		"UpdateHostKeys no",
		"BatchMode yes",
		"ConnectTimeout 10",
		"ServerAliveInterval 5", // a connection that was made as the machine went down is never closed
		"ControlMaster auto",
		"ControlPersist yes",
		"ControlPath " + v.path("ssh-%r"),
	}
	Write(t, v.path("ssh_config"), strings.Join(lines, "\n")+"\n", 0o644)
}

func (v *VM) ssh(user string, args ...string) *exec.Cmd {
	return exec.Command("ssh", append([]string{"-F", v.path("ssh_config"), "-l", user, "box"}, args...)...)
}

// hangUp ends the shared connections, which would hang once the machine has forgotten them.
func (v *VM) hangUp() {
	for _, user := range []string{"root", Deploy} {
		_ = v.ssh(user, "-O", "exit").Run()
	}
}

const printBootID = "cat /proc/sys/kernel/random/boot_id"

// awaitBoot waits until a boot other than the given one has started all that it will. Its limit only keeps a broken
// test from hanging.
func (v *VM) awaitBoot(t testing.TB, formerBoot string) {
	t.Helper()
	const finished = "systemctl is-system-running --wait | grep -qE 'running|degraded' && " + printBootID
	deadline := time.Now().Add(5 * time.Minute)
	earlier := len(v.console())
	for {
		boot, err := v.Command(finished).Output()
		if err == nil && string(boot) != formerBoot {
			return
		}
		v.hangUp()
		said := v.console()[earlier:]
		isStuck := strings.Contains(said, "emergency mode") || strings.Contains(said, "Kernel panic")
		if isStuck || time.Now().After(deadline) {
			t.Fatalf("the virtual machine did not boot: %v\n%s", err, said)
		}
		time.Sleep(time.Second)
	}
}

func (v *VM) console() string {
	text, _ := os.ReadFile(v.path("console"))
	return string(text)
}

// Reboot has systemd shut the machine down, and waits until it is up again.
func (v *VM) Reboot(t testing.TB) {
	t.Helper()
	boot := output(t, v.Command(printBootID))
	// The connection may end before the command does.
	_ = v.Command("systemctl start --no-block --job-mode=replace-irreversibly reboot.target").Run()
	v.hangUp()
	v.awaitBoot(t, boot)
}

// Reset restarts the machine as a power cut would: what it hasn't written to its disks is lost.
func (v *VM) Reset(t testing.TB) {
	t.Helper()
	boot := output(t, v.Command(printBootID))
	v.hangUp()
	v.qemu.monitor(t, "system_reset")
	v.awaitBoot(t, boot)
}

// Forward returns a port of 127.0.0.1 that leads to one of the machine's.
func (v *VM) Forward(t testing.TB, to string) (port string) {
	t.Helper()
	port = FreePort(t)
	v.qemu.monitor(t, "hostfwd_add tcp:127.0.0.1:"+port+"-:"+to)
	t.Cleanup(func() {
		v.qemu.call(t, `{"execute": "human-monitor-command", "arguments": {"command-line": `+
			`"hostfwd_remove tcp:127.0.0.1:`+port+`"}}`)
	})
	return port
}

// Command is Host's.
func (v *VM) Command(script string) *exec.Cmd { return v.ssh("root", "exec sh -c "+Quote(script)) }

// Machine is Host's.
func (v *VM) Machine(_ testing.TB, user string) string {
	return "transport: ssh, addr: box, user: " + user + ", ssh_config: " + v.path("ssh_config")
}

// listUnits prints those that aren't inactive, for Snapshot.addLines. Each start of a unit has an id of its own.
const listUnits = `
{
	find /run/systemd/units -name 'invocation:*' -printf '%f %l\n'
	systemctl list-units --type=service,socket,timer,path --plain --no-legend
} | awk '
	sub(/^invocation:/, "") { start[$1] = $2; next }
	{ print "unit:" $1 "\t" $3 "\tstart " start[$1] }'`

// Snapshot is Host's.
func (v *VM) Snapshot(t testing.TB) Snapshot {
	t.Helper()
	mounts, units, _ := strings.Cut(output(t, v.Command("cat /proc/self/mountinfo; echo"+listUnits)), "\n\n")
	snapshot := Snapshot{}
	snapshot.addLines(units)
	survey := surveyInVM + " /.layers/lower /.layers/disk/upper ''"
	for _, point := range snapshot.addMounts(mounts) {
		survey += " " + Quote(point)
	}
	snapshot.addFiles(t, output(t, v.Command(survey)))
	return snapshot
}
