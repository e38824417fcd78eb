package soak

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/state/state/internal/testbed"
)

// A tenth is what was measured of the server in a tenth of the length.
type tenth struct {
	memory       float64 // resident MiB, the median
	lastingFiles float64 // that were open in every sample, which leaves out the pipes of the checks under way
	lastingNames map[string]int
	peakFiles    float64
	wal          float64 // MiB, the median
	peakWAL      float64
	store        float64 // MiB, at its end
	rounds       float64
	wall, cpu    float64 // ms for a round: the median, and the server's own CPU for each whole set of checks
	pages        float64
	period       float64 // ms from one round to the next
	contention   float64 // how many times longer than its CPU time a busy thread took
}

var figures = []struct {
	name string
	of   func(tenth) float64
}{
	{"memory, MiB", func(t tenth) float64 { return t.memory }},
	{"lasting open files", func(t tenth) float64 { return t.lastingFiles }},
	{"peak of open files", func(t tenth) float64 { return t.peakFiles }},
	{"WAL, MiB", func(t tenth) float64 { return t.wal }},
	{"peak of the WAL, MiB", func(t tenth) float64 { return t.peakWAL }},
	{"a round's CPU, ms", func(t tenth) float64 { return t.cpu }},
	{"a round's wall time, ms", func(t tenth) float64 { return t.wall }},
	{"ms from round to round", func(t tenth) float64 { return t.period }},
	{"rounds", func(t tenth) float64 { return t.rounds }},
	{"pages read", func(t tenth) float64 { return t.pages }},
	{"store, MiB", func(t tenth) float64 { return t.store }},
	{"contention", func(t tenth) float64 { return t.contention }},
}

func growth(second, last tenth) (faults []string) {
	if second.rounds == 0 || last.rounds == 0 {
		return []string{"the second or the last tenth has no round, so they can't be compared"}
	}
	limit := func(name string, before, after, limit float64) {
		if after > limit {
			faults = append(faults, fmt.Sprintf("%s grew from %.1f to %.1f, beyond %.1f", name, before, after, limit))
		}
	}
	limit("memory", second.memory, last.memory, 1.25*second.memory)
	// The pools of connections to the store grow and shrink.
	limit("open files", second.lastingFiles, last.lastingFiles, second.lastingFiles+16)
	// The server empties the WAL only once it has 16 MiB.
	limit("the WAL", second.wal, last.wal, second.wal+16)
	// What the server does by the clock takes up to a tenth of a core. A slower round has more of that in it.
	byTheClock := max(0, last.period-second.period) / 10
	limit("a round's CPU", second.cpu, last.cpu, 1.3*second.cpu+byTheClock)
	busier := max(1, last.contention/second.contention)
	limit("a round's wall time", second.wall, last.wall, 1.5*second.wall*busier)
	return faults
}

func printTenths(tenths []tenth) {
	fmt.Printf("%-24s", "tenth")
	for i := range tenths {
		fmt.Printf("%8d", i+1)
	}
	for _, f := range figures {
		fmt.Printf("\n%-24s", f.name)
		for _, t := range tenths {
			fmt.Printf("%8.1f", f.of(t))
		}
	}
	fmt.Println("\nlasting in the second:", tenths[1].lastingNames)
	fmt.Println("lasting in the last:  ", tenths[9].lastingNames)
}

func (s *soak) measure(v *server) (tenths []tenth) {
	for range 10 {
		pagesBefore := v.pagesRead.Load()
		t := s.sample(v.Process.Pid, time.Now().Add(s.length/10))
		t.pages = float64(v.pagesRead.Load() - pagesBefore)
		t.addRounds(v.takeRounds(), s.length/10)
		tenths = append(tenths, t)
	}
	return tenths
}

func (s *soak) sample(pid int, end time.Time) (t tenth) {
	store := s.fleet.dir + "/.state/state.db"
	var memory, wal []float64
	var spinWall, spinCPU time.Duration
	lasting := openFiles(pid)
	for ; len(memory) == 0 || time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		memory = append(memory, field(fmt.Sprintf("/proc/%d/statm", pid), 1)*float64(os.Getpagesize())/(1<<20))
		wal = append(wal, sizeMiB(store+"-wal"))
		if len(memory)%8 == 1 {
			wall, cpu := s.spin()
			spinWall += wall
			spinCPU += cpu
		}
		open := openFiles(pid)
		maps.DeleteFunc(lasting, func(descriptor, file string) bool { return open[descriptor] != file })
		t.peakFiles = max(t.peakFiles, float64(len(open)))
	}
	t.memory = median(memory)
	t.lastingFiles = float64(len(lasting))
	t.lastingNames = map[string]int{}
	for _, file := range lasting {
		name, _, _ := strings.Cut(filepath.Base(file), ":") // a pipe or a socket has its number after that
		t.lastingNames[name]++
	}
	t.wal = median(wal)
	t.peakWAL = slices.Max(wal)
	t.store = sizeMiB(store)
	t.contention = spinWall.Seconds() / spinCPU.Seconds()
	if t.memory == 0 || t.lastingFiles == 0 || t.peakWAL == 0 {
		s.Errorf("the server could not be measured: %+v", t)
	}
	return t
}

// spin times a short loop that waits for nothing but a core.
func (s *soak) spin() (wall, cpu time.Duration) {
	loop := exec.Command("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done")
	began := time.Now()
	testbed.Must(s, loop.Run())
	return time.Since(began), loop.ProcessState.UserTime() + loop.ProcessState.SystemTime()
}

// addRounds counts checks, since a round leaves out the machines that another run is at.
func (t *tenth) addRounds(rounds []round, length time.Duration) {
	var walls []time.Duration
	var cpu time.Duration
	for _, r := range rounds {
		t.rounds += float64(r.checks) / checkCount
		walls = append(walls, r.wall)
		cpu += r.cpu
	}
	if t.rounds > 0 {
		t.wall = median(walls).Seconds() * 1e3
		t.cpu = cpu.Seconds() * 1e3 / t.rounds
		t.period = length.Seconds() * 1e3 / t.rounds
	}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// openFiles has what each descriptor stands for.
func openFiles(pid int) map[string]string {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir)
	files := map[string]string{}
	for _, entry := range entries {
		if file, err := os.Readlink(dir + entry.Name()); err == nil {
			files[entry.Name()] = file
		}
	}
	return files
}

// cpuTime is the user and system time of a process without its children, which /proc gives in hundredths of a second.
func cpuTime(pid int) time.Duration {
	stat := fmt.Sprintf("/proc/%d/stat", pid)
	return time.Duration(field(stat, 13)+field(stat, 14)) * 10 * time.Millisecond
}

// field is a number in a file of /proc, or 0 once the process has gone.
func field(path string, index int) (value float64) {
	text, _ := os.ReadFile(path)
	if fields := strings.Fields(string(text)); index < len(fields) {
		value, _ = strconv.ParseFloat(fields[index], 64)
	}
	return value
}

func sizeMiB(path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return float64(info.Size()) / (1 << 20)
}
