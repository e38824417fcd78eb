package soak

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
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
	load         float64 // of this machine, at its end
}

// figures are printed for each tenth. One with a factor may not exceed the second tenth's times that, plus its slack.
var figures = []struct {
	name          string
	of            func(tenth) float64
	factor, slack float64
}{
	{"memory, MiB", func(t tenth) float64 { return t.memory }, 1.25, 0},
	// The pool of connections to the store grows and shrinks.
	{"lasting open files", func(t tenth) float64 { return t.lastingFiles }, 1, 16},
	{"peak of open files", func(t tenth) float64 { return t.peakFiles }, 0, 0},
	// The server empties the WAL only once it has 16 MiB, so any size below that is the same.
	{"WAL, MiB", func(t tenth) float64 { return t.wal }, 1, 16},
	{"peak of the WAL, MiB", func(t tenth) float64 { return t.peakWAL }, 0, 0},
	{"a round's CPU, ms", func(t tenth) float64 { return t.cpu }, 1.3, 0},
	// Other work on this machine moves the wall time.
	{"a round's wall time, ms", func(t tenth) float64 { return t.wall }, 2, 0},
	{"rounds", func(t tenth) float64 { return t.rounds }, 0, 0},
	{"pages read", func(t tenth) float64 { return t.pages }, 0, 0},
	{"store, MiB", func(t tenth) float64 { return t.store }, 0, 0},
	{"load average", func(t tenth) float64 { return t.load }, 0, 0},
}

func growth(second, last tenth) (faults []string) {
	if second.rounds == 0 || last.rounds == 0 {
		return []string{"the second or the last tenth has no round, so they can't be compared"}
	}
	for _, f := range figures {
		before, after := f.of(second), f.of(last)
		if limit := before*f.factor + f.slack; f.factor > 0 && after > limit {
			faults = append(faults, fmt.Sprintf("%s grew from %.1f to %.1f, beyond %.1f", f.name, before, after, limit))
		}
	}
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
		t.addRounds(v.takeRounds())
		tenths = append(tenths, t)
	}
	return tenths
}

func (s *soak) sample(pid int, end time.Time) (t tenth) {
	store := s.fleet.dir + "/.state/state.db"
	var memory, wal []float64
	lasting := openFiles(pid)
	for ; len(memory) == 0 || time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		memory = append(memory, field(fmt.Sprintf("/proc/%d/statm", pid), 1)*float64(os.Getpagesize())/(1<<20))
		wal = append(wal, sizeMiB(store+"-wal"))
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
	t.load = field("/proc/loadavg", 0)
	if t.memory == 0 || t.lastingFiles == 0 || t.peakWAL == 0 {
		s.Errorf("the server could not be measured: %+v", t)
	}
	return t
}

// addRounds counts checks, since a round leaves out the machines that another run is at.
func (t *tenth) addRounds(rounds []round) {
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
