// Package observers says what an observer is. The observers themselves are in the packages beneath, and poll runs them.
package observers

import (
	"context"
	"errors"
	"log/slog"

	"github.com/state/state/db"
	"github.com/state/state/internal/manifest"
)

// An Observer looks at one kind of thing, and stores what it sees. It never changes what it looks at.
//
// An implementation embeds Base, which has a default for all but Traits and Jobs.
type Observer interface {
	Traits() Traits

	// Jobs returns the work that the store's manifest calls for. A server asks again and again, so it must be quick.
	Jobs(ctx context.Context, store *db.Store, request Request) ([]Job, error)

	// Subjects names what it is expected to keep fresh. Status, metrics and doctor show how fresh each one is.
	Subjects(tx *db.Tx) []string

	// Gauges returns its metrics, beyond those of its runs.
	Gauges(tx *db.Tx) []Gauge

	// Probes returns what doctor should try, to learn whether observing would work.
	Probes(ctx context.Context, examination Examination) ([]Probe, error)

	// Prune drops its old history, but never what it last saw.
	Prune(tx *db.Tx, options PruneOptions) Pruned

	// Log says in a server's log how a round of one of its jobs went.
	Log(log *slog.Logger, round Round)
}

// Traits are what never changes about an observer.
type Traits struct {
	Kind string // of its runs and locks
	Noun string // for one of the things that it looks at

	// BySubject says that each subject has runs of its own. Otherwise the only subject is Everything, and any run
	// of the kind speaks for it.
	BySubject bool
}

// Everything is the subject of a run that leaves nothing out.
const Everything = "all"

// Base is what every Observer embeds. It has no subjects, gauges, probes or history.
type Base struct{}

// Subjects returns none.
func (Base) Subjects(*db.Tx) []string { return nil }

// Gauges returns none.
func (Base) Gauges(*db.Tx) []Gauge { return nil }

// Probes returns none.
func (Base) Probes(context.Context, Examination) ([]Probe, error) { return nil, nil }

// Prune drops nothing.
func (Base) Prune(*db.Tx, PruneOptions) Pruned { return Pruned{} }

// Log writes a line whenever a job ends otherwise than it did before.
func (Base) Log(log *slog.Logger, round Round) {
	log = log.With("kind", round.Kind, "subject", round.Subject)
	switch {
	case !round.Changed:
	case errors.Is(round.Err, ErrBusy):
		log.Info("another run is observing")
	case round.Err != nil:
		log.Error("could not observe", "error", round.Err)
	default:
		summary := round.Report.Summary()
		log.Info("observed", "outcome", summary.Outcome, "detail", summary.Detail)
	}
}

// A Gauge is a metric. Its series must stay few, however many units there are.
type Gauge struct {
	Name    string // without the prefix state_
	Help    string
	Samples []Sample
	Counter bool // it never falls, and its name ends in _total
}

// A Sample is one value of a gauge.
type Sample struct {
	Labels []string // name, value, name, value
	Value  int64
}

// Add appends a sample. It takes labels as name, value, name, value.
func (g *Gauge) Add(value int64, labels ...string) {
	g.Samples = append(g.Samples, Sample{Labels: labels, Value: value})
}

// An Examination is what doctor has to go on.
type Examination struct {
	Store       *db.Store // nil if there is none, or it is damaged
	HasManifest bool      // on disk or in the store

	// Manifest is the one on disk, which counts for more than the one that the store last loaded. It is nil if there
	// is none, or it has errors.
	Manifest *manifest.Manifest
}

// A Probe tries one thing, and stores nothing. Many run at once.
type Probe func(ctx context.Context) []Finding

// A Finding is one thing that was examined. A problem has a cure.
type Finding struct {
	Subject string  `json:"subject"`
	OK      bool    `json:"ok"`
	Detail  string  `json:"detail"`
	Cure    *string `json:"cure"`
}

// Fine is the finding that nothing is wrong with a subject.
func Fine(subject, detail string) Finding { return Finding{Subject: subject, OK: true, Detail: detail} }

// Problem is the finding that something is.
func Problem(subject, detail, cure string) Finding {
	return Finding{Subject: subject, Detail: detail, Cure: &cure}
}

// PruneOptions say what to drop of all that ended before a time.
type PruneOptions struct {
	Before  string // as the store formats a time
	Deploys bool   // and syncs

	// MaxSpans, unless it is 0, keeps a transaction small enough for a disk that is nearly full. Prune is then called
	// again until it drops fewer.
	MaxSpans int64
}

// Pruned counts the rows that an observer dropped.
type Pruned struct {
	Spans   int64
	Deploys int64
	Syncs   int64
}
