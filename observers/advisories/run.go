package advisories

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
	"github.com/state/state/observers/host"
)

func (p *poller) run(ctx context.Context, run int64) (observers.Summary, error) {
	summary := observers.Summary{Run: run, Kind: Subject, Outcome: ledger.OutcomeOK}
	var failures []string
	for _, location := range p.locations() {
		f, r, fault := p.read(ctx, location)
		if ctx.Err() != nil {
			return summary, ctx.Err()
		}
		if fault == nil {
			if err := p.store.Write(ctx, func(tx *db.Tx) error { return p.storeFeed(tx, run, f, r) }); err != nil {
				return summary, err
			}
			fault = r.fault
		}
		if fault != nil {
			failures = append(failures, fmt.Sprintf("can't read %s: %v", f.Location, fault))
		}
	}
	failure := resource.OneLine(strings.Join(failures, "; "))
	err := p.store.Write(ctx, func(tx *db.Tx) error { return p.finish(tx, failure, &summary) })
	if err == nil && (p.isForced || p.request.Scheduled) { // otherwise the hosts' checks come next
		summary.Failing, err = host.JudgePoliciesAgain(ctx, p.store, run, p.request.Secrets)
	}
	return summary, err
}

// read gives a reading without records for a download that hasn't changed.
func (p *poller) read(ctx context.Context, location string) (feed, *reading, error) {
	f := feed{Location: shownAs(location), Kept: p.kept()}
	r := &reading{keeps: p.keeps}
	if !manifest.IsURL(location) {
		err := r.readPath(ctx, location)
		f.DatedAt = r.newestFile.UTC().Format(time.RFC3339)
		return f, r, err
	}
	known, err := db.Get(ctx, p.store, func(tx *db.Tx) edition {
		const query = `SELECT etag, last_modified FROM advisory_feed WHERE location = ? AND kept = ?`
		return db.One[edition](tx.Query(query, f.Location, f.Kept))
	})
	if err != nil {
		return f, r, err
	}
	f.edition, err = p.readURL(ctx, location, known, r)
	f.DatedAt = p.last.Now
	// A mirror may have stopped, while OSV's own export is current however long ago it changed.
	if modified, err := http.ParseTime(f.LastModified); err == nil && p.config.From != "" {
		f.DatedAt = modified.UTC().Format(time.RFC3339)
	}
	if r.fault != nil {
		f.edition = edition{}
	}
	return f, r, err
}

// readURL spools the zip, whose index is at its end, beside the store: the folder for temporary files may be in memory.
func (p *poller) readURL(ctx context.Context, address string, known edition, r *reading) (edition, error) {
	spool := p.store.Path() + ".download" // the lock makes it ours, and one that a crash has left is written over
	file, err := os.OpenFile(spool, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return known, err
	}
	defer os.Remove(spool)
	got, err := download(ctx, address, known, file)
	if err = cmp.Or(err, file.Close()); errors.Is(err, errUnchanged) {
		return got, nil
	} else if err != nil {
		return got, err
	}
	return got, r.readPath(ctx, spool)
}

func (p *poller) storeFeed(tx *db.Tx, run int64, f feed, r *reading) error {
	ledger.ExpectAdvisories(tx)
	if r.records == 0 {
		if r.fault == nil {
			f.store(tx)
		}
		return nil
	}
	before := newsSince(tx)
	changed := storeReading(tx, f, r)
	if changed > 0 || !tx.Query(`SELECT 1 FROM machine_release`).Exists() {
		matchAll(tx)
		before.log(tx, run, p.last.TriedAt)
	}
	p.changed += changed
	return nil
}

func (p *poller) finish(tx *db.Tx, failure string, summary *observers.Summary) error {
	ledger.ExpectAdvisories(tx)
	if !tx.Query(`SELECT 1 FROM advisory_feed`).Exists() {
		storeMachines(tx, allMachines)
	}
	standing := failure
	if p.isAside {
		standing = cmp.Or(p.last.Failure, failure)
	}
	tx.Exec(`
		UPDATE advisory_poll SET tried_at = ?1, asked = ?2, failure = ?3,
		                         failing_since = iif(?3 IS NULL, NULL, coalesce(failing_since, ?1))`,
		tx.Now, p.asked(), db.Null(standing))
	summary.Detail = fmt.Sprintf("%d advisories, %d new or changed; %d affect the machines",
		db.One[int](tx.Query(`SELECT count(*) FROM advisory`)), p.changed,
		db.One[int](tx.Query(`SELECT count(*) FROM (`+hittingSQL+`)`)))
	if failure != "" {
		summary.Outcome = ledger.OutcomeUnknown
		summary.Detail = failure
		return nil
	}
	summary.Warnings = db.All[string](tx.Query(`
		SELECT 'advisories' || coalesce(' of ' || min(machine) || iif(count(*) > 1, ' and others', ''), '')
		|| ': ' || detail
		FROM internal_unseen_advisories WHERE reason IS NOT NULL GROUP BY detail`))
	return nil
}
