package advisories

import (
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/version"
	"github.com/state/state/observers/advisories/internal/osv"
)

// MatchMachine is for the transaction that stores a machine's facts, so that no new package ever looks clean.
func MatchMachine(tx *db.Tx, machine int64) {
	if !ledger.ExpectsAdvisories(tx) {
		return
	}
	storeMachines(tx, scope(machine))
	matchItems(tx, `
		SELECT item, release FROM machine_release r CROSS JOIN fact f USING (machine)
		WHERE machine = ?1 AND r.until IS NULL
		UNION ALL
		SELECT item, release FROM machine_release CROSS JOIN fact_span USING (machine)
		WHERE machine = ?1 AND `+inRelease+`
		UNION ALL
		SELECT item, release FROM running_kernel WHERE machine = ?1`, machine)
}

const inRelease = `ended_at >= since AND first_seen <= coalesce(until, first_seen)`

// matchAll starts again, as new advisories call for.
func matchAll(tx *db.Tx) {
	for _, table := range []string{"build_match", "build_item", "build"} {
		tx.Exec(`DELETE FROM ` + table)
	}
	storeMachines(tx, allMachines)
	matchItems(tx, `
		SELECT item, release FROM (SELECT DISTINCT release FROM machine_release) run CROSS JOIN fact_item i
		WHERE kind = 'packages' AND EXISTS (
		  SELECT 1 FROM fact f CROSS JOIN machine_release r USING (machine)
		  WHERE f.item = i.item AND r.release = run.release)
		UNION ALL
		SELECT item, release FROM fact_span CROSS JOIN machine_release USING (machine) WHERE `+inRelease+`
		UNION ALL
		SELECT item, release FROM running_kernel`)
}

// matchItems matches the packages among some items, each in a release, that haven't been.
func matchItems(tx *db.Tx, itemsSQL string, args ...any) {
	type row struct {
		pkg
		Release osv.Release
	}
	unmatched := db.All[row](tx.Query(`
		SELECT DISTINCT `+pkgColumns+`, release
		FROM (`+itemsSQL+`) had CROSS JOIN fact_item i USING (item)
		WHERE NOT EXISTS (SELECT 1 FROM build_item
		WHERE item = had.item AND release = had.release) AND i.kind = 'packages'
		ORDER BY release, source, name`, args...))
	m := matcher{tx: tx}
	for _, p := range unmatched {
		tx.Insert(`INSERT INTO build_item (item, release, build, is_kernel)`,
			p.Item, string(p.Release), m.keyOf(buildOf(p.pkg, p.Release)), p.isKernel())
	}
}

// A matcher is given the versions of one package in a row, and so keeps the ranges that it read last.
type matcher struct {
	tx *db.Tx

	lastRelease osv.Release
	lastPackage string
	lastRanges  [][]storedRange
}

type storedRange struct {
	osv.Range
	Advisory int64
}

// keyOf matches a build that is new.
func (m *matcher) keyOf(b build) int64 {
	if key, isKnown := db.First[int64](m.tx.Query(`SELECT key FROM build WHERE identity = ?`, b.identity())); isKnown {
		return key
	}
	key := db.One[int64](m.tx.Query(`INSERT INTO build (identity) VALUES (?) RETURNING key`, b.identity()))
	for _, hit := range m.hits(b) {
		m.tx.Insert(`INSERT INTO build_match (build, advisory, fixed_version, severity)`,
			key, hit.Advisory, db.Null(hit.Fixed), db.Null(string(hit.Severity)))
	}
	return key
}

// hits has one range for each advisory that affects a build. What names it most closely decides.
func (m *matcher) hits(b build) (hits []storedRange) {
	judged := map[int64]bool{}
	judge := func(release osv.Release, name string, affects func([]storedRange) int) {
		for _, ranges := range m.rangesOf(release, name) {
			advisory := ranges[0].Advisory
			if i := affects(ranges); i >= 0 && !judged[advisory] {
				hits = append(hits, ranges[i])
			}
			judged[advisory] = true
		}
	}
	if next, original := b.backportedFrom(); next != "" {
		judge(next, b.source.name, b.affecting(original, false))
	}
	judge(b.release, b.binary.name, b.affecting(b.binary.version, false))
	judge(b.release, b.source.name, b.affecting(b.source.version, b.binary.name != ""))
	return hits
}

// affecting returns a function that finds the range that has a version, among those of one advisory.
func (b build) affecting(installed string, lacksEpoch bool) func([]storedRange) int {
	return func(ranges []storedRange) int {
		manager := b.release.Distribution().Manager
		has := func(r storedRange) bool {
			if lacksEpoch {
				r.Introduced = version.WithoutEpoch(r.Introduced)
				r.Fixed = version.WithoutEpoch(r.Fixed)
				r.LastAffected = version.WithoutEpoch(r.LastAffected)
			}
			return r.Has(manager, installed)
		}
		if manager != "rpm" {
			return slices.IndexFunc(ranges, has)
		}
		return slices.IndexFunc(ranges, func(r storedRange) bool {
			// A module is built anew for each architecture, so a record may list several builds that each have the fix.
			hasFix := func(twin storedRange) bool {
				return twin.Introduced == r.Introduced && isSameBuildOfModule(twin.Fixed, r.Fixed) && !has(twin)
			}
			return r.IsForStream(installed, b.module) && has(r) && !slices.ContainsFunc(ranges, hasFix)
		})
	}
}

func isSameBuildOfModule(a, b string) bool {
	a, _, isModular := strings.Cut(a, ".module")
	b, _, _ = strings.Cut(b, ".module")
	return isModular && a == b
}

// rangesOf has a list for each advisory.
func (m *matcher) rangesOf(release osv.Release, name string) [][]storedRange {
	if name == "" {
		return nil
	}
	if release == m.lastRelease && name == m.lastPackage {
		return m.lastRanges
	}
	var byAdvisory [][]storedRange
	for r := range db.Rows[storedRange](m.tx.Query(`
		SELECT advisory, introduced, fixed, last_affected, streams, severity FROM advisory_range
		WHERE release = ? AND package = ? ORDER BY advisory, position`, string(release), name)) {
		if last := len(byAdvisory) - 1; last >= 0 && byAdvisory[last][0].Advisory == r.Advisory {
			byAdvisory[last] = append(byAdvisory[last], r)
		} else {
			byAdvisory = append(byAdvisory, []storedRange{r})
		}
	}
	m.lastRelease, m.lastPackage, m.lastRanges = release, name, byAdvisory
	return byAdvisory
}
