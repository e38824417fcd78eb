// Package advisories reads the distributions' security advisories, and matches them with every version of a package
// that the machines have had.
package advisories

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/refusal"
	"github.com/state/state/observers"
)

// Subject is the kind of its runs, and what they are about in coverage and problems.
const Subject = "advisories"

// Observer is the observer of advisories. Its zero value reads them if the manifest asks for that, and they are due.
type Observer struct {
	observers.Base

	Now  bool   // whatever the manifest says
	From string // in place of the manifest's
}

// Traits says that all feeds are one subject.
func (Observer) Traits() observers.Traits {
	return observers.Traits{Kind: Subject, Noun: "advisory feed"}
}

// Jobs returns one for all feeds.
func (o Observer) Jobs(ctx context.Context, store *db.Store, request observers.Request) ([]observers.Job, error) {
	configJSON, err := db.Get(ctx, store, func(tx *db.Tx) string {
		return db.One[string](tx.Query(`SELECT advisories FROM project`))
	})
	if err != nil || configJSON == "" && !o.Now {
		return nil, err
	}
	var config manifest.Advisories
	if err := json.Unmarshal([]byte(cmp.Or(configJSON, "{}")), &config); err != nil {
		return nil, err
	}
	isAside := configJSON != "" && o.From != "" && shownAs(o.From) != shownAs(config.From)
	config.From = cmp.Or(o.From, config.From)
	poll := func(ctx context.Context) (observers.Report, error) {
		p := &poller{store: store, request: request.ForRound(), config: config, isForced: o.Now, isAside: isAside}
		return p.poll(ctx)
	}
	// A server asks more often than they are due, so that a new distribution needn't wait.
	every := min(config.Every, cmp.Or(request.Every, time.Minute))
	return []observers.Job{{
		Subject: observers.Everything, Settings: configJSON, Poll: poll,
		Stage: observers.AfterFacts, Every: every, AfterEdit: true,
	}}, nil
}

// Subjects returns observers.Everything, if advisories are to be kept fresh.
func (Observer) Subjects(tx *db.Tx) (subjects []string) {
	if ledger.ExpectsAdvisories(tx) {
		subjects = []string{observers.Everything}
	}
	return subjects
}

// Prune comes after that of the facts, and drops what was derived from those.
func (Observer) Prune(tx *db.Tx, _ observers.PruneOptions) observers.Pruned {
	tx.Exec(`DELETE FROM build WHERE key NOT IN (SELECT build FROM build_item)`)
	tx.Exec(`DELETE FROM build_match WHERE build NOT IN (SELECT key FROM build)`)
	return observers.Pruned{}
}

// Retire drops the advisories that a command has read, and stops expecting more.
func Retire(ctx context.Context, store *db.Store) error {
	return store.Write(ctx, func(tx *db.Tx) error {
		if tx.Query(`SELECT 1 FROM project WHERE advisories IS NOT NULL`).Exists() {
			return refusal.Invalid.Errorf("the manifest asks for advisories: take that key out")
		}
		ledger.ForgetAdvisories(tx)
		return nil
	})
}
