// Package cd reads the Applications of Argo CD and Hanzo CD, and keeps all the history that it ever
// sees of them. Every request that it sends is a GET.
//
// An observation first reads the cluster, and then stores what it saw in one short transaction. This package puts
// the steps in order and holds the locks. Each step is a package beneath internal:
//
//	kube     lists and watches a cluster
//	decode   reads objects and saved listings, and keeps only the allowed fields
//	redact   takes secrets out of URLs and messages
//	git      asks for the heads of branches, and what a commit contains
//	history  stores an observation, and derives the deploys, syncs and spans from it
package cd

import (
	"context"
	"encoding/json"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers/cd/internal/decode"
)

// A Cluster says where to read Applications.
type Cluster struct {
	Name       string   `json:"name"`       // by default the context's, or "file"
	Kubeconfig string   `json:"kubeconfig"` // by default what kubectl would read, or a pod's service account
	Context    string   `json:"context"`
	Namespaces []string `json:"namespaces"` // by default all
	From       string   `json:"from"`       // a saved listing to read instead; "-" is stdin
	Git        bool     `json:"git"`        // resolve target revisions with git ls-remote
	GitLocal   bool     `json:"git_local"`  // also of repositories that are local paths

	// StaleAfter is how long no app may be reconciled before the controller counts as stopped. Zero is any time, and
	// nil is what the manifest says, or else an hour.
	StaleAfter *time.Duration `json:"-"`

	// RequireApps treats a saved listing without apps as a failed poll. Nil is true.
	RequireApps *bool `json:"require_apps"`

	// These say when the next run is due, as in ledger.RunOptions.
	Every     time.Duration `json:"-"`
	InPassing bool          `json:"-"`

	// NewServer lets the name stand for another server than the one that the store remembers.
	NewServer bool `json:"-"`

	// Exclusive makes a run return observers.ErrBusy while another exclusive one is at work on the cluster.
	Exclusive bool `json:"-"`

	declared bool // in the manifest, so that a bad kubeconfig is a failed poll and not a usage error
}

// A Report is what one observation of a cluster found.
type Report struct {
	Run          int64          `json:"run"`
	Cluster      string         `json:"cluster"`
	Outcome      ledger.Outcome `json:"outcome"`
	Detail       *string        `json:"detail"` // why it is absent or unknown
	Applications int            `json:"applications"`
	NewDeploys   int            `json:"new_deploys"`
	Gone         int            `json:"gone"`
	Skipped      int            `json:"skipped"` // objects that aren't CD Applications
	Warnings     []string       `json:"warnings"`

	// StaleSince is when the controller was last at work, if that is too long ago.
	StaleSince *string `json:"stale_since"`

	Held bool `json:"held"`

	whyUnseen string // for a report from the store, of those of its apps that aren't fresh

	// listed has each app that was there, and whether the store now holds just what was seen of it.
	listed map[decode.AppName]bool
}

// Configured returns the clusters of the store's manifest, by name.
func Configured(ctx context.Context, store *db.Store) (clusters []Cluster, err error) {
	err = store.Read(ctx, func(tx *db.Tx) error {
		configs := tx.Query(`SELECT config FROM cluster WHERE config IS NOT NULL ORDER BY name`)
		for _, config := range db.All[string](configs) {
			cluster := Cluster{declared: true}
			tx.Fail(json.Unmarshal([]byte(config), &cluster))
			clusters = append(clusters, cluster)
		}
		return nil
	})
	return clusters, err
}

func (c Cluster) requiresApps() bool { return c.RequireApps == nil || *c.RequireApps }

func (c Cluster) readFile() (*decode.Observation, error) {
	return decode.ReadFile(c.From, decode.Wanted{Namespaces: c.Namespaces, RequireApps: c.requiresApps()})
}

func (c Cluster) asksGit() bool { return c.Git || c.GitLocal }
