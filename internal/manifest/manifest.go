// Package manifest reads state.yaml, and all that it names, into a validated and hashed graph.
package manifest

import (
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/secret"
)

// Composite is the type of an instance that only groups others.
const Composite = "composite"

// Junction is the type of an instance that stands for a set of units, which it needs. Where many units need the
// same many, each has one edge to a junction, so the edges are the sum of the two and not their product.
const Junction = "junction"

// A Manifest is what a project should be.
type Manifest struct {
	Name       string
	Machines   []*Machine
	Clusters   []Cluster
	Advisories *Advisories // nil without that key
	Facts      *Facts      // nil without that key
	Journal    *Journal    // nil where it is turned off
	Secrets    map[string]secret.Source
	Receivers  []Receiver
	Heartbeat  *Receiver  // has only a webhook; nil without that key
	Instances  []Instance // a composite comes before what is beneath it, and junctions come last
	Moves      []Move
	Sources    map[string][]byte // the bytes of each source file, by SHA-256
	Inputs     []Input
	Warnings   []string

	FactUses     map[string]*FactUse                   // by machine
	ChangedFacts map[ledger.UnitID][]ledger.FactChange // by unit, also for one that a condition now leaves out

	// Unenforced are forjar's rules for an apply, each with its place. While there are any, no host may be changed.
	Unenforced []string

	// MayBeCutShort is set for one that only gathers facts. It is an error where the store has units.
	MayBeCutShort Problems
}

// A Machine is a name for an endpoint.
type Machine struct {
	Name           string
	Hostname, Arch string
	Roles          []string
	Endpoint       transport.Endpoint

	route string // the endpoint's, which each of its units asks for
}

// An Instance is a unit, a composite or a junction.
type Instance struct {
	ID          string
	At          yamldoc.Place // where it is declared
	Family      string        // the path without the item, under for_each
	Type        string
	Machine     string // empty for a composite and an application
	Spec        *Spec  // nil unless it is a unit
	TriggerHash string // over the input hashes of its triggers; empty without any
	Needs       []Edge

	// TriggersAwaitFacts says that TriggerHash is provisional, since a trigger's spec is.
	TriggersAwaitFacts bool

	Options
}

// Options are what a unit takes from the manifest without moving its hash.
type Options struct {
	Description    string
	Tags           []string
	Timeout        time.Duration
	Settle         *time.Duration // nil unless it is given
	Destroy        string
	PreventDestroy bool
	KeepDiffs      bool
	Manual         bool
	Latest         bool // a package's version
	IgnoreDrift    []string
}

// An Edge points to the instance, by its index, that a unit depends on.
type Edge struct {
	To       int32
	Triggers bool
}

// A Spec is a resource's spec with its hash. Units with equal specs share one.
type Spec struct {
	resource.Spec
	Hash string
}

// AwaitsFacts reports whether the spec only stands in for one that needs facts which aren't there.
func (s *Spec) AwaitsFacts() bool { return s != nil && resource.IsAwaitingFacts(s.Unsupported) }

// A Move renames a path, or with @old and @new a machine.
type Move struct {
	From string `json:"from" is:"required" doc:"The old path or id, or @name of a machine."`
	To   string `json:"to" is:"required" doc:"The new one."`
}
