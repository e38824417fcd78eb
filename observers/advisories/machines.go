package advisories

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/state/state/db"
	"github.com/state/state/observers/advisories/internal/osv"
)

// A stretch is in Unix seconds. Until is 0 while it lasts.
type stretch struct{ Since, Until int64 }

func (s stretch) overlaps(other stretch) bool {
	return (s.Until == 0 || s.Until > other.Since) && (other.Until == 0 || s.Since < other.Until)
}

// A scope is the key of one machine, or allMachines.
type scope int64

const allMachines scope = 0

// spansSQL has the present and past spans of the items i that meet a condition, oldest first.
func (s scope) spansSQL(columns, condition string) string {
	join, filter := "JOIN", ""
	if s != allMachines {
		join, filter = "CROSS JOIN", "AND f.machine = ?1"
	}
	return fmt.Sprintf(`
		SELECT %[1]s, f.machine, first_seen AS since, ended_at AS until, f.rowid AS turn
		FROM fact_span f CROSS JOIN fact_item i USING (item) WHERE %[2]s %[4]s
		UNION ALL
		SELECT %[1]s, f.machine, first_seen, NULL, ?1 + (1 << 62)
		FROM fact f %[3]s fact_item i USING (item) WHERE %[2]s %[4]s
		ORDER BY since, turn`, columns, condition, join, filter)
}

// A system is what a machine ran from one time on.
type system struct {
	stretch
	id, version, uname, boot string
}

func (s system) release() osv.Release { return osv.ReleaseOf(cmp.Or(s.id, "linux"), s.version) }

type systemFact struct {
	stretch
	Machine, Turn int64
	Name, Value   string
}

// readSystems returns what each machine has run, oldest first.
func readSystems(tx *db.Tx, of scope) map[int64][]system {
	const columns = `i.name, coalesce(i.columns ->> 'boot_id', i.value) AS value`
	const named = `i.kind = 'facts' AND i.name IN ('os.id', 'os.version', 'kernel', 'boot_time')`
	facts := map[int64][]systemFact{}
	for f := range db.Rows[systemFact](tx.Query(of.spansSQL(columns, named), of)) {
		facts[f.Machine] = append(facts[f.Machine], f)
	}
	systems := map[int64][]system{}
	for machine, facts := range facts {
		systems[machine] = systemsOf(facts)
	}
	return systems
}

func systemsOf(facts []systemFact) (systems []system) {
	latest := map[string]systemFact{}
	for i, f := range facts {
		latest[f.Name] = f
		if i+1 < len(facts) && facts[i+1].Since == f.Since {
			continue
		}
		value := func(name string) string {
			if known := latest[name]; known.Until == 0 || known.Until > f.Since || known.Since == f.Since {
				return known.Value
			}
			return ""
		}
		now := system{stretch{Since: f.Since}, value("os.id"), value("os.version"), value("kernel"), value("boot_time")}
		if len(systems) > 0 {
			systems[len(systems)-1].Until = f.Since
		}
		systems = append(systems, now)
	}
	return systems
}

// storeMachines derives the releases and the running kernels of some machines from their facts.
func storeMachines(tx *db.Tx, of scope) {
	type row struct {
		kernelSpan
		Turn int64
	}
	kernels := map[int64][]kernelSpan{}
	const mayBeKernel = `i.kind = 'packages' AND (i.name GLOB 'linux-*' OR i.name GLOB 'kernel*')`
	for span := range db.Rows[row](tx.Query(of.spansSQL(pkgColumns, mayBeKernel), of)) {
		if span.isKernel() {
			kernels[span.Machine] = append(kernels[span.Machine], span.kernelSpan)
		}
	}
	systems := readSystems(tx, of)
	for _, table := range []string{"machine_release", "running_kernel"} {
		tx.Exec(`DELETE FROM `+table+` WHERE machine BETWEEN ?1 AND iif(?1, ?1, 1 << 62)`, of)
	}
	for machine, systems := range systems {
		storeReleases(tx, machine, systems)
		storeKernels(tx, machine, systems, kernels[machine])
	}
}

// storeReleases takes the first to hold from the start, since packages may have been gathered before it was.
func storeReleases(tx *db.Tx, machine int64, systems []system) {
	releases := slices.CompactFunc(slices.Clone(systems), func(a, b system) bool { return a.release() == b.release() })
	releases[0].Since = 0
	for i, s := range releases {
		var until int64
		if i+1 < len(releases) {
			until = releases[i+1].Since
		}
		tx.Insert(`INSERT INTO machine_release (machine, release, since, until)`,
			machine, string(s.release()), s.Since, db.Null(until))
	}
}

func storeKernels(tx *db.Tx, machine int64, systems []system, installed []kernelSpan) {
	var boot system
	for _, s := range systems {
		if s.boot != boot.boot || s.uname != boot.uname {
			boot = s // its kernel stays that of its release while the rest is upgraded to the next
		}
		for _, p := range runningIn(stretch{boot.Since, s.Until}, s.uname, installed) {
			tx.Insert(`INSERT INTO running_kernel (machine, release, item, since, until)`,
				machine, string(boot.release()), db.Null(p.Item), s.Since, db.Null(s.Until))
		}
	}
}
