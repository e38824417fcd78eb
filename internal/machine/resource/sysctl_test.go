package resource

import (
	"os/exec"
	"testing"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/testbed"
)

func TestSysctlValuesCompareAsTheKernelReadsThem(t *testing.T) {
	const ports = "net.ipv4.ip_local_reserved_ports"
	for _, c := range []struct {
		name, value, printed string
		isSame               bool
	}{
		{ports, "10050,10051", "10050-10051", true},
		{ports, "9,0x10,1-5,3-8,2", "1-9,16", true},
		{ports, "10050,10052", "10050-10052", false},
		{ports, "1", "", false},
		{ports, "1", "1,3", false},
		{"net.ipv4.tcp_fastopen", "0x3", "3", true},
		{"vm.swappiness", "010", "8", true},
		{"vm.swappiness", "010", "10", false},
		{"vm.swappiness", "08", "8", false},
		{"vm.swappiness", "1", "10", false},
		{"kernel.perf_event_paranoid", "-0x1", "-1", true},
		{"kernel.shmmax", "0xffffffffffffffff", "18446744073709551615", true},
		{"kernel.shmmax", "18446744073709551614", "18446744073709551615", false},
		{"kernel.printk", "3 4", "3 4 1 7", true},
		{"kernel.printk", "3 4 1 7", "3 4", false},
		{"net.core.rps_default_mask", "F", "00000000,0000000f", true},
		{"kernel.hostname", "010", "8", false},
		{"net.ipv4.tcp_allowed_congestion_control", "reno", "reno cubic", false},
	} {
		script := sysctlValueShell + shell.Set("name", c.name, "value", c.value) + shell.Call("means_value", c.printed)
		for _, sh := range [][]string{{"dash"}, {"bash"}, {"busybox", "sh"}} {
			said, err := exec.Command(testbed.Program(t, sh[0]), append(sh[1:], "-c", script)...).CombinedOutput()
			if (err == nil) != c.isSame || len(said) > 0 {
				t.Errorf("%s, %+v: %v %s", sh[0], c, err, said)
			}
		}
	}
}
