package advisories

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/state/state/db"
	"github.com/state/state/observers/advisories/internal/osv"
)

// A feed is a row of advisory_feed.
type feed struct {
	edition
	Location, Kept, DatedAt string
}

func (f feed) store(tx *db.Tx) (key int64) {
	return db.One[int64](tx.Query(`
		INSERT INTO advisory_feed (location, etag, last_modified, kept, dated_at) VALUES (?1, ?2, ?3, ?4, min(?5, ?6))
		ON CONFLICT DO UPDATE SET etag = ?2, last_modified = ?3, kept = ?4, dated_at = min(?5, ?6)
		RETURNING key`, f.Location, db.Null(f.Etag), db.Null(f.LastModified), f.Kept, f.DatedAt, tx.Now))
}

type storedAdvisory struct {
	Key, Feed, Digest int64
	ID, ModifiedAt    string
}

// An update brings the advisories of one feed to what was read of it.
type update struct {
	tx     *db.Tx
	feed   int64
	stored map[string]storedAdvisory // those that the feed hasn't been seen to have yet
	fresh  map[int64]*osv.Advisory   // new or edited, by key
	stale  []int64                   // edited or gone
}

// storeReading returns how many advisories are new, edited or gone. Only a whole reading removes any.
func storeReading(tx *db.Tx, f feed, r *reading) (changed int) {
	u := update{tx: tx, feed: f.store(tx), stored: map[string]storedAdvisory{}, fresh: map[int64]*osv.Advisory{}}
	for a := range db.Rows[storedAdvisory](tx.Query(`SELECT key, feed, digest, id, modified_at FROM advisory`)) {
		u.stored[a.ID] = a
	}
	slices.SortFunc(r.advisories, func(a, b *osv.Advisory) int {
		return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(b.Modified, a.Modified))
	})
	newest := slices.CompactFunc(r.advisories, func(a, b *osv.Advisory) bool { return a.ID == b.ID })
	nextKey := db.One[int64](tx.Query(`SELECT max(key) FROM advisory`))
	for _, a := range newest {
		nextKey++
		u.put(a, nextKey)
	}
	changed = len(u.fresh)
	if r.fault == nil {
		changed += u.removeTheRest()
	}
	u.storeRanges()
	u.storeReleases(newest, r.fault == nil)
	return changed
}

func digestOf(a *osv.Advisory) int64 {
	sum := fnv.New64a()
	write := func(fields ...string) { _, _ = sum.Write([]byte(strings.Join(fields, "\n"))) }
	write(a.Summary, string(a.Severity), a.Published, a.Modified, a.Withdrawn, "")
	write(a.CVEs...)
	for _, r := range a.Ranges {
		write("", string(r.Release), r.Package, r.Introduced, r.Fixed, r.LastAffected, r.Streams, string(r.Severity))
	}
	return int64(sum.Sum64())
}

func (u *update) put(a *osv.Advisory, freeKey int64) {
	old, isKnown := u.stored[a.ID]
	delete(u.stored, a.ID)
	digest := digestOf(a)
	switch {
	case !isKnown && a.Releases == nil: // withdrawn, and of some other ecosystem
		return
	case !isKnown:
		old.Key = freeKey
	case old.Feed != u.feed && a.Modified < old.ModifiedAt:
		return
	case old.Digest != digest:
		u.stale = append(u.stale, old.Key)
	default:
		if old.Feed != u.feed {
			u.tx.Exec(`UPDATE advisory SET feed = ? WHERE key = ?`, u.feed, old.Key)
		}
		return
	}
	u.fresh[old.Key] = a
	u.tx.Insert(`
		INSERT OR REPLACE INTO advisory
		(key, id, feed, cves, summary, severity, published_at, modified_at, withdrawn_at, digest)`,
		old.Key, a.ID, u.feed, db.JSON(a.CVEs), db.Null(a.Summary), db.Null(string(a.Severity)),
		db.Null(a.Published), db.Null(a.Modified), db.Null(a.Withdrawn), digest)
}

func (u *update) removeTheRest() int {
	var gone []int64
	for _, a := range u.stored {
		if a.Feed == u.feed {
			gone = append(gone, a.Key)
		}
	}
	u.tx.Exec(`DELETE FROM advisory WHERE key IN (SELECT value FROM json_each(?))`, db.JSON(gone))
	u.stale = append(u.stale, gone...)
	return len(gone)
}

// storeRanges inserts them in the order of their table, which is the fastest.
func (u *update) storeRanges() {
	if len(u.stale) > 0 {
		u.tx.Exec(`DELETE FROM advisory_range WHERE advisory IN (SELECT value FROM json_each(?))`, db.JSON(u.stale))
	}
	type row struct {
		*osv.Range
		advisory int64
		position int
	}
	var rows []row
	for key, a := range u.fresh {
		for i := range a.Ranges {
			rows = append(rows, row{&a.Ranges[i], key, i})
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.Release, b.Release), cmp.Compare(a.Package, b.Package),
			cmp.Compare(a.advisory, b.advisory))
	})
	for _, r := range rows {
		u.tx.Insert(`
			INSERT INTO advisory_range
			(advisory, release, package, position, introduced, fixed, last_affected, streams, severity)`,
			r.advisory, string(r.Release), r.Package, r.position,
			db.Null(r.Introduced), db.Null(r.Fixed), db.Null(r.LastAffected),
			db.Null(r.Streams), db.Null(string(r.Severity)))
	}
}

// storeReleases leaves out a release of AlmaLinux that only stray records name, as some of those for 9 name 8 and 10.
// So few advisories would make it look clean.
func (u *update) storeReleases(advisories []*osv.Advisory, isWhole bool) {
	counts := map[osv.Release]int{}
	most := map[*osv.Distribution]int{}
	for _, a := range advisories {
		for _, release := range a.Releases {
			counts[release]++
			most[release.Distribution()] = max(most[release.Distribution()], counts[release])
		}
	}
	if isWhole {
		u.tx.Exec(`DELETE FROM advisory_release WHERE feed = ?`, u.feed)
	}
	for release, count := range counts {
		if d := release.Distribution(); d != osv.Alma || count*strayShare >= most[d] {
			u.tx.Exec(`INSERT OR IGNORE INTO advisory_release VALUES (?, ?)`, string(release), u.feed)
		}
	}
}

// A release with fewer than one in so many of the records of its distribution's largest has only strays.
const strayShare = 20
