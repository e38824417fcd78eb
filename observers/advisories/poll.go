package advisories

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
	"github.com/state/state/observers/advisories/internal/osv"
)

const (
	// osvExports has ECOSYSTEM/all.zip for each distribution.
	osvExports = "https://osv-vulnerabilities.storage.googleapis.com/"

	// A server waits this long before it downloads again after a failure.
	retryPause = 10 * time.Minute
)

// A poller makes one run.
type poller struct {
	store    *db.Store
	request  observers.Request
	config   manifest.Advisories
	isForced bool
	isAside  bool // it reads another place than the manifest's, and so can't end the failure of that

	releases []osv.Release // that the fleet runs or has run
	last     lastPoll
	changed  int
}

type lastPoll struct{ TriedAt, Asked, Failure, Now string }

func (p *poller) poll(ctx context.Context) (observers.Report, error) {
	if err := p.store.Read(ctx, p.readFleet); err != nil || !p.isDue() {
		return nil, err
	}
	if p.isForced && len(p.locations()) == 0 {
		return nil, errors.New("no machine is known to run Debian, Ubuntu, AlmaLinux, Rocky Linux or Alpine: " +
			"run state observe facts first")
	}
	lock, err := observers.Lock(p.store, Subject, observers.Everything)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	options := ledger.RunOptions{
		Kind: Subject, Subject: observers.Everything, Every: p.config.Every, InPassing: p.request.InPassing,
	}
	return observers.Perform(ctx, p.store, options, func(run *ledger.Run) (observers.Summary, error) {
		return p.run(ctx, run.ID)
	})
}

func (p *poller) readFleet(tx *db.Tx) error {
	releases := map[osv.Release]bool{}
	if tx.Query(`SELECT 1 FROM advisory_feed`).Exists() {
		for release := range db.Rows[osv.Release](tx.Query(`SELECT DISTINCT release FROM machine_release`)) {
			releases[release] = true
		}
	} else {
		for _, systems := range readSystems(tx, allMachines) {
			for _, s := range systems {
				releases[s.release()] = true
			}
		}
	}
	p.releases = slices.Sorted(maps.Keys(releases))
	p.last = db.One[lastPoll](tx.Query(`SELECT tried_at, asked, failure FROM advisory_poll`))
	p.last.Now = tx.Now
	return nil
}

func (p *poller) isDue() bool {
	age := ledger.Between(p.last.TriedAt, p.last.Now)
	switch {
	case p.isForced:
		return true
	case len(p.releases) == 0 && p.config.From == "": // the facts have yet to come
		return false
	case p.last.Asked != p.asked(), age < 0, age >= p.config.Every:
		return true
	}
	return p.last.Failure != "" && (!p.request.Scheduled || age >= retryPause)
}

func (p *poller) asked() string {
	var shown []string
	for _, location := range p.locations() {
		shown = append(shown, shownAs(location))
	}
	return db.JSON(append(shown, p.kept()))
}

// locations has one for each distribution where the advisories come from OSV, or from a mirror of its layout.
func (p *poller) locations() (all []string) {
	base := cmp.Or(p.config.From, osvExports)
	address, err := url.Parse(base)
	if !manifest.IsURL(base) || err != nil || address.Path != "" && !strings.HasSuffix(base, "/") {
		return []string{base}
	}
	for _, release := range p.releases {
		if d := release.Distribution(); d != nil {
			all = append(all, strings.TrimSuffix(base, "/")+"/"+url.PathEscape(d.Ecosystem)+"/all.zip")
		}
	}
	return slices.Compact(all)
}

func shownAs(location string) string {
	if manifest.IsURL(location) {
		return withoutCredentials(location)
	}
	whole, _ := filepath.Abs(location)
	return whole
}

// keeps holds for every release, so that a machine can be upgraded or added without a download. Ubuntu's records repeat
// each fault of the kernel for dozens of flavours, so of those only what the fleet has run is kept.
func (p *poller) keeps(release osv.Release) bool {
	return release.Distribution() != osv.Ubuntu || len(p.releases) == 0 || slices.Contains(p.releases, release)
}

// kept differs whenever keeps does.
func (p *poller) kept() string {
	if len(p.releases) == 0 {
		return "all"
	}
	isOther := func(r osv.Release) bool { return r.Distribution() != osv.Ubuntu }
	return db.JSON(slices.DeleteFunc(slices.Clone(p.releases), isOther))
}
