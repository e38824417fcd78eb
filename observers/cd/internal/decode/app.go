// Package decode turns Applications, as a cluster or a saved listing formats them, into what we keep of them.
//
// The types in object.go are the allow-list of what is read. An App is made from one object, with its secrets gone, and
// an Observation holds the apps of one listing or watch event.
package decode

import "strings"

// An AppName identifies an app within its cluster.
type AppName struct {
	Group     string
	Namespace string
	Name      string
}

// QualifiedName is namespace/name.
func (n AppName) QualifiedName() string { return n.Namespace + "/" + n.Name }

// An App is what we keep of an Application. Its times are in the store's format, so they compare as text, and
// a revision of several sources is theirs joined by commas.
//
// Digest is over the JSON of the App, and is stored. To add, rename or reorder a field of that JSON, also in the types
// below, makes the next observation write every app again.
type App struct {
	AppName  `json:"-"`
	Digest   string `json:"-"`
	Head     string `json:"-"` // what its sources' targets resolve to, if git was asked
	HeadTags string `json:"-"` // the same, with an annotated tag's own hash in place of its commit's

	Settings Settings `json:"-"` // those that Sync speaks of
	Managers Managers `json:"-"`

	UID        string
	Created    string
	Project    string
	Reconciled string
	Sync       string
	Health     string
	Compared   string // the revision that Sync speaks of
	Message    string // of its first condition
	Labels     string // JSON
	Images     string // JSON
	Automated  bool
	SelfHeal   bool
	Resources  *int
	Sources    []Source
	History    []Deploy // oldest first
	Operation  *Operation
	Hydrations []Hydration

	InSync        bool // Synced, or but for resources that await a prune
	Deleting      bool
	Requested     bool   // a sync was asked for, and has yet to begin
	IsMending     bool   // a sync of some resources, such as a self-heal, was asked for and hasn't ended
	ErrorType     string // of its first condition that is an error
	ErrorMessage  string
	HealthMessage string
	HealthSince   string
	Destination   Destination

	Prune       bool
	Owner       string   // its ApplicationSet
	Paths       []string // of its repositories, whose commits are its own
	Unwell      string   // JSON: the resources that aren't Synced and Healthy
	HidesHealth bool     // CD keeps that of its resources elsewhere
}

// A Destination is where an app deploys to. Its server may be a name.
type Destination struct{ Server, Namespace string }

// MayBeCommit reports whether a revision could be a commit's hash, whole or cut as short as CD allows.
func MayBeCommit(revision string) bool {
	return len(revision) >= 7 && strings.Trim(revision, "0123456789abcdef") == ""
}

// The words of CD that the rules depend on. They are plain strings, since whatever else CD says is stored as it is.
const (
	Synced      = "Synced"
	OutOfSync   = "OutOfSync"
	SyncUnknown = "Unknown"

	Healthy = "Healthy"
	Missing = "Missing"

	Running     = "Running"
	Terminating = "Terminating"
	Succeeded   = "Succeeded"
	Failed      = "Failed"
	Error       = "Error"
)

// A Source is one place that an app is deployed from.
type Source struct {
	RepoURL string
	Path    string
	Chart   string
	Target  string

	TagPrefix string // of the tags among which a version is looked for
	Reads     string // among several sources, the paths that it is known to read, one to a line
}

// IsGit is false for a chart or an image, whose revision is not a commit.
func (s Source) IsGit() bool { return s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://") }

// A Deploy is an entry of an app's history.
type Deploy struct {
	ID         int64
	Revision   string
	StartedAt  string
	DeployedAt string
	By         Initiator
	Settings   Settings `json:"-"`
}

// An Operation is an app's newest sync.
type Operation struct {
	StartedAt  string
	FinishedAt string // empty until it has ended for good
	Phase      string
	Message    string
	Revision   string
	DryRun     bool
	Partial    bool // of some resources only
	Retries    int
	By         Initiator
	Settings   Settings `json:"-"`

	Cancelled      bool
	Cause          string // of its failure, or of the last before a retry
	FailedResource string // as Kind/name, if Cause is that one's
	Images         string // JSON
	Reach
}

// Reach is how far a sync got.
type Reach struct {
	AppliedAll  bool // it got to its PostSync hooks
	AppliedSome bool
	ChangedSome bool // and didn't find them as they should be
	LeftSome    bool // others, which it didn't apply, differ now
}

// An Initiator is who began a sync.
type Initiator struct {
	Username  string `json:"username"`
	Automated bool   `json:"automated"`
}

// A Hydration pairs a commit that people wrote with the one that CD rendered from it.
type Hydration struct {
	Dry      string `json:"drySHA"`
	Hydrated string `json:"hydratedSHA"`
}

// HydrationError is the type of error of an app whose hydration failed. Its message begins with the dry commit.
const HydrationError = "HydrationError"
