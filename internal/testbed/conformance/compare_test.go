package conformance

import (
	"regexp"
	"slices"
	"strings"

	"github.com/state/state/internal/testbed"
)

// Copies is the pattern of the copies that state keeps of files that it didn't write.
const Copies = "*/.local/state/state/copies"

// noise is what using a host changes: logs, caches, locks, and the backups that its tools keep for themselves.
var noise = patterns(
	"/run", "/var/log", "/var/cache", "/var/backups",
	"/etc/.pwd.lock", "/etc/*-", "/etc/ld.so.cache", "/etc/blkid.tab*",
	"/var/lib/apt/lists", "/var/lib/dpkg/lock*", "/var/lib/dpkg/*-old", "/var/lib/dpkg/triggers/Lock",
	"/var/lib/dnf", "/var/lib/rpm", "*/__pycache__",
	"/var/lib/sudo", "*/.sudo_as_admin_successful", "*/.wget-hsts",
	"/var/lib/systemd/random-seed", "/var/lib/systemd/timers", "*/systemd-private-*",
	"unit:systemd-journald.service", // any line that is logged starts it, if it isn't running
)

// stateFolder matches state's own folder on a host, what is in it, and the folders that lead there.
var stateFolder = regexp.MustCompile(`/\.local(/state(/state(/.*)?)?)?$`)

// patterns matches a subject that fits any of them, or is beneath one that does. A * matches anything, / too.
func patterns(globs ...string) *regexp.Regexp {
	alternatives := make([]string, len(globs))
	for i, glob := range globs {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
	}
	if len(globs) == 0 {
		return regexp.MustCompile(`^$`)
	}
	return regexp.MustCompile(`(?s)^(` + strings.Join(alternatives, "|") + `)(/.*)?$`)
}

// Snapshot is the whole host without its noise, and without the subjects that fit the patterns given.
func (b *Box) Snapshot(ignore ...string) testbed.Snapshot {
	b.T.Helper()
	ignored := patterns(ignore...)
	copies := patterns(Copies + "/*")
	snapshot := b.host.Snapshot(b.T)
	for subject := range snapshot {
		isBookkeeping := stateFolder.MatchString(subject) && !copies.MatchString(subject)
		if isBookkeeping || noise.MatchString(subject) || ignored.MatchString(subject) {
			delete(snapshot, subject)
		}
	}
	return snapshot
}

// WantNone fails the test if there are differences, as from Snapshot.Differences or Snapshot.Touches.
func (b *Box) WantNone(problem string, differences []testbed.Difference) {
	b.T.Helper()
	if len(differences) == 0 {
		return
	}
	const maxShown = 20
	var lines []string
	for _, difference := range differences[:min(len(differences), maxShown)] {
		lines = append(lines, difference.String())
	}
	b.T.Errorf("%s (%d in all):\n%s", problem, len(differences), strings.Join(lines, "\n"))
}

// WantOnly fails the test unless each difference fits one of the patterns, and each pattern fits a difference.
func (b *Box) WantOnly(differences []testbed.Difference, declared ...string) {
	b.T.Helper()
	for _, glob := range declared {
		if !slices.ContainsFunc(differences, fits(glob)) {
			b.T.Errorf("%s is declared to differ, and doesn't", glob)
		}
	}
	b.WantNone("the host isn't as it was", slices.DeleteFunc(slices.Clone(differences), fits(declared...)))
}

func fits(globs ...string) func(testbed.Difference) bool {
	pattern := patterns(globs...)
	return func(d testbed.Difference) bool { return pattern.MatchString(d.Subject) }
}
