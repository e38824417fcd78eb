// Package facts gathers what machines have, such as their packages, accounts and listeners, and keeps its history.
package facts

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
)

const runKind = "facts"

// Observer is the observer of facts. Its zero value gathers those that the manifest asks for and that are due.
type Observer struct {
	observers.Base

	// Choice, if set, is gathered now, whatever the manifest asks for.
	Choice *Choice

	// Again gathers now whatever was gathered before or is asked for: of Machines, or of all if that is nil.
	Again    bool
	Machines []string
	Also     []string // kinds to gather of those Machines in any case

	// Used gathers now, of these machines, only the facts that templates and conditions can use.
	Used []string
}

// A Choice says what to gather. Its zero value is every kind, of the manifest's machines or else of localhost.
type Choice struct {
	Hosts     []string // [USER@]HOST[:PORT]
	SSHConfig string   // for those, in place of the user's
	Inventory string

	Machines []string // names, globs or role:NAME; they narrow the above, or choose among all that the store has
	Kinds    []string
	Sudo     bool
}

// Traits says that the facts are one subject, whatever each run selects.
func (Observer) Traits() observers.Traits { return observers.Traits{Kind: runKind, Noun: "fact"} }

// Jobs returns one for all machines, if there is anything to gather.
func (o Observer) Jobs(ctx context.Context, store *db.Store, request observers.Request) ([]observers.Job, error) {
	configJSON, err := db.Get(ctx, store, func(tx *db.Tx) string {
		config := db.One[string](tx.Query(`SELECT facts FROM project`))
		if config == "" && request.Scheduled && len(UsedBy(tx, nil)) > 0 { // a server keeps those fresh
			return fmt.Sprintf(`{"every": %d}`, manifest.DefaultFactsEvery)
		}
		return config
	})
	if err != nil || configJSON == "" && o.Choice == nil && !o.Again && o.Used == nil {
		return nil, err
	}
	var config manifest.Facts
	if err := json.Unmarshal([]byte(cmp.Or(configJSON, "{}")), &config); err != nil {
		return nil, err
	}
	poll := func(ctx context.Context) (observers.Report, error) {
		g := &gatherer{store: store, request: request.ForRound(), config: config}
		report, err := g.observe(ctx, o)
		if report == nil || err != nil {
			return nil, err
		}
		return report, nil
	}
	// A server asks more often than facts are due, so that a machine which failed or is new needn't wait.
	every := min(config.Every, cmp.Or(request.Every, time.Minute))
	job := observers.Job{Subject: observers.Everything, Settings: configJSON, Poll: poll, Every: every, AfterEdit: true}
	return []observers.Job{job}, nil
}

// Subjects returns observers.Everything, if any facts are to be kept fresh.
func (Observer) Subjects(tx *db.Tx) (subjects []string) {
	const anyIsExpected = `
		SELECT 1 FROM internal_fact_sight s
		WHERE expected AND (is_regular OR machine IN (SELECT name FROM host WHERE undeclared))`
	if tx.Query(anyIsExpected).Exists() {
		subjects = []string{observers.Everything}
	}
	return subjects
}
