package fact

import (
	_ "embed"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
)

//go:embed sh/system.sh
var systemShell string

var system = Kind{
	Name:   "facts",
	Value:  "value",
	script: fixed(resource.RebootRequiredShell, systemShell, platformShell),
	read:   readSystem,
	asked:  askedOfSystem,
	covers: coversSystem,
	same:   isSameBoot,
}

type factColumns[T string | int64] struct {
	BootID string `json:"boot_id,omitempty"`
	Value  T      `json:"value"`
}

func namedFact[T string | int64](name string, value T) Row {
	return Row{Key: name, Name: name, Columns: columnsOf(factColumns[T]{Value: value})}
}

var releaseFacts = map[string]string{
	"ID":               "os.id",
	"ID_LIKE":          "os.like",
	"PRETTY_NAME":      "os.name",
	"VERSION_CODENAME": "os.codename",
	"VERSION_ID":       "os.version",
}

func readSystem(l *Listing, all lines) {
	names := strings.Fields(all.first("uname"))
	if len(names) < 3 {
		l.fail("uname gave no names")
		return
	}
	host := names[:len(names)-2]
	l.add(namedFact("hostname", strings.Join(host, " ")))
	l.add(namedFact("kernel", names[len(host)]))
	l.add(namedFact("arch", names[len(host)+1]))
	isLikeDebian := false
	for line := range all.each("release", 1) {
		variable, value, _ := strings.Cut(strings.TrimSpace(line[0]), "=")
		if name := releaseFacts[variable]; name != "" {
			l.add(namedFact(name, bounded(strings.Trim(value, `"'`))))
		}
		if (variable == "ID" || variable == "ID_LIKE") && strings.Contains(value, "debian") {
			isLikeDebian = true
		}
	}
	readPlatform(l, all, strings.Join(host, " "), isLikeDebian)

	number := func(tag string) int64 {
		value, err := strconv.ParseInt(all.first(tag), 10, 64)
		if err != nil {
			l.fail("/proc gave no %s", tag)
		}
		return value
	}
	l.add(namedFact("cpus", number("cpus")))
	l.add(namedFact("memory_bytes", number("memory_kib")<<10))
	l.add(namedFact("swap_bytes", number("swap_kib")<<10))
	l.add(namedFact("reboot_required", oneIf(all.has("reboot_required"))))
	boot := factColumns[string]{all.first("boot_id"), timeText(time.Unix(number("boot_time"), 0))}
	l.add(Row{Key: "boot_time", Name: "boot_time", Columns: columnsOf(boot)})
}

// isSameBoot allows for the kernel, which moves the time of its boot whenever the clock is set.
func isSameBoot(old, now Row) bool {
	var before, after struct {
		BootID string    `json:"boot_id"`
		Value  time.Time `json:"value"`
	}
	isReadable := now.Name == "boot_time" &&
		json.Unmarshal([]byte(old.Columns), &before) == nil && json.Unmarshal([]byte(now.Columns), &after) == nil
	return isReadable && before.BootID == after.BootID && after.Value.Sub(before.Value).Abs() < time.Hour
}

func timeText(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
