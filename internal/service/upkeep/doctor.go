package upkeep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/internal/notify"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/secret"
	"github.com/state/state/observers"
)

const (
	probesAtOnce = 32
	restoreCure  = "move it away and restore a backup; or start afresh, since observing records all that is healthy"
)

// DiagnoseOptions say what to examine.
type DiagnoseOptions struct {
	StorePath    string
	ManifestPath string // empty if there is none
	Secrets      secret.Values
	Observers    []observers.Observer
}

type doctor struct {
	DiagnoseOptions
	examination observers.Examination // what the observers' probes are made from
	findings    []observers.Finding
}

// Diagnose examines the store, the manifest if there is one, and all that the observers look at.
// It loads and stores nothing.
func Diagnose(ctx context.Context, options DiagnoseOptions) []observers.Finding {
	d := &doctor{DiagnoseOptions: options}
	if store := d.openStore(ctx); store != nil {
		defer store.Close()
		d.examinePermissions(store.Path())
		d.examineStore(ctx, store)
	}
	if d.ManifestPath != "" {
		d.examineManifest()
	}
	d.runProbes(ctx)
	return d.findings
}

func (d *doctor) fine(subject, format string, args ...any) {
	d.findings = append(d.findings, observers.Fine(subject, fmt.Sprintf(format, args...)))
}

func (d *doctor) problem(subject, detail, cure string) {
	d.findings = append(d.findings, observers.Problem(subject, detail, cure))
}

// openStore returns nil if there is no store to examine.
func (d *doctor) openStore(ctx context.Context) *db.Store {
	store, err := db.Open(ctx, d.StorePath, db.Options{})
	switch {
	case db.IsMissing(err):
		d.fine("store", "none yet at %s; the first observe or load makes it", d.StorePath)
	case err != nil:
		d.problem("store", err.Error(), "do as that says; if the file is damaged, "+restoreCure)
	}
	return store
}

func (d *doctor) examinePermissions(path string) {
	const groupWritesOrOthersEnter = 0o027
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Mode().Perm()&groupWritesOrOthersEnter != 0:
		d.problem("permissions",
			fmt.Sprintf("the store has mode %04o, and holds commands that observers run", info.Mode().Perm()),
			"chmod 600 "+transport.Quote(path)+"*, or 640 for a group of readers")
	case !isWritable(path) || !isWritable(filepath.Dir(path)):
		d.problem("permissions",
			"this user can query the store, but not write to it or its folder",
			"run observers as its owner")
	}
}

func isWritable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

func (d *doctor) examineStore(ctx context.Context, store *db.Store) {
	// The first few things that are wrong with the file, or with the references between its rows.
	const storeFaultsSQL = `
		SELECT integrity_check AS fault
		FROM pragma_integrity_check
		WHERE integrity_check <> 'ok'
		UNION ALL
		SELECT DISTINCT 'a row of ' || "table" || ' refers to a missing ' || parent
		FROM pragma_foreign_key_check
		LIMIT 5`
	err := store.Read(ctx, func(tx *db.Tx) error {
		faults := db.All[string](tx.Query(storeFaultsSQL))
		if len(faults) > 0 || tx.Err() != nil {
			return errors.New("the store is corrupt: " + strings.Join(faults, "; "))
		}
		d.fine("store", "%s is whole, in format %d", store.Path(), db.Format())
		d.examination.HasManifest = report.HoldsManifest(tx)
		for _, o := range report.ReadObservers(tx, d.Observers) {
			d.examineFreshness(o)
		}
		for _, name := range notify.Unmatched(tx) {
			d.problem(name, "no known app has its cluster, project and selector", "look for a typo in those")
		}
		return nil
	})
	if err != nil {
		d.problem("store", err.Error(), restoreCure)
		return
	}
	d.examination.Store = store
}

func (d *doctor) examineFreshness(o report.Observer) {
	subject := "observer " + o.Kind
	if o.Subject != observers.Everything {
		subject += " " + o.Subject
	}
	switch {
	case o.LastRun == nil:
		d.fine(subject, "has not run yet")
	case o.Quiet:
		d.problem(subject, "has gone quiet: its last run was at "+*o.LastRun,
			"check the cron job or service that runs `state observe` or `state serve`")
	case o.Partial:
		d.fine(subject, "last ran at %s, over a part: `state status` shows the rest", *o.LastRun)
	case *o.Outcome == ledger.OutcomeUnknown:
		detail := "its last run could not see everything: "
		if o.Detail != nil {
			detail += *o.Detail
		}
		d.problem(subject, detail, "fix what `state query problems` lists, and observe again")
	default:
		d.fine(subject, "last ran at %s: %s", *o.LastRun, *o.Outcome)
	}
}

func (d *doctor) examineManifest() {
	d.examination.HasManifest = true
	m, err := manifest.Read(d.ManifestPath)
	if err != nil {
		d.problem("manifest", err.Error(), "fix it, and check with `state load --dry-run`")
		return
	}
	d.examination.Manifest = m
	d.Secrets = d.Secrets.WithSources(func() map[string]secret.Source { return m.Secrets })

	units := 0
	reported := map[string]bool{} // a missing secret is reported once, by the first unit that needs it
	for _, instance := range m.Instances {
		if instance.Spec == nil {
			continue
		}
		units++
		if instance.Spec.Unsupported != "" && !instance.Spec.AwaitsFacts() {
			d.problem(instance.ID, "unsupported: "+instance.Spec.Unsupported,
				"fix that, or write it as a task with a completion_check")
			continue
		}
		missing := instance.Spec.MissingSecret(d.Secrets)
		if missing != nil && !reported[missing.Error()] {
			reported[missing.Error()] = true
			d.problem(instance.ID, missing.Error(), "set it wherever observe and apply run")
		}
	}
	d.fine("manifest", "%s is valid, with %d units", d.ManifestPath, units)
	d.examineReceivers(m)
}

// examineReceivers sends nothing. Without it, a missing secret would first show when there is an alert to send.
func (d *doctor) examineReceivers(m *manifest.Manifest) {
	examine := func(name string, receiver manifest.Receiver) {
		if err := d.Secrets.Unset(receiver.Webhook + receiver.Command); err != nil {
			d.problem(name, err.Error(), "set it wherever observe and apply run, cron included")
		}
	}
	for i, receiver := range m.Receivers {
		examine(receiver.Name(i+1), receiver)
	}
	if m.Heartbeat != nil {
		examine("heartbeat", *m.Heartbeat)
	}
}

// runProbes runs them side by side, and keeps their findings in order.
func (d *doctor) runProbes(ctx context.Context) {
	var probes []observers.Probe
	for _, observer := range d.Observers {
		its, err := observer.Probes(ctx, d.examination)
		if err != nil {
			d.problem("store", err.Error(), restoreCure)
		}
		probes = append(probes, its...)
	}
	found := make([][]observers.Finding, len(probes))
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for i, probe := range probes {
		group.Go(func() error {
			found[i] = probe(ctx)
			return nil
		})
	}
	_ = group.Wait() // a probe has findings, and no error
	d.findings = append(d.findings, slices.Concat(found...)...)
}
