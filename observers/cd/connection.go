package cd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/state/state/db"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/git"
	"github.com/state/state/observers/cd/internal/history"
	"github.com/state/state/observers/cd/internal/kube"
)

// A connection is one cluster's client and lock.
type connection struct {
	Cluster
	store  *db.Store
	client *kube.Client // nil for a file, and while the kubeconfig can't be used
	lock   *db.Lock
	heads  *git.Heads

	watches bool
}

// connect settles the cluster's name, and takes its lock if the run is exclusive.
func connect(ctx context.Context, store *db.Store, cluster Cluster) (*connection, error) {
	c := &connection{Cluster: cluster, store: store, heads: git.NewHeads(cluster.GitLocal)}
	if c.From != "" {
		c.Name = cmp.Or(c.Name, "file")
	} else if err := c.identify(ctx); err != nil {
		return nil, err
	}
	// Stdin is always read, since what it holds can't be read again.
	if c.Exclusive && c.From != decode.Stdin {
		if err := c.acquire(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// identify reads the kubeconfig for the first time. One that can't be used is an error only where there is no cluster
// to record the failure under, or the user has named a new server; otherwise list reports it.
func (c *connection) identify(ctx context.Context) error {
	client, err := kube.NewClient(c.Kubeconfig, c.Context)
	if err == nil {
		c.Name = cmp.Or(c.Name, client.Context)
		return c.adopt(ctx, client)
	}
	if c.Name == "" || (c.NewServer && !c.declared) {
		return err
	}
	return nil
}

// adopt takes a client, unless it leads to another server than the store remembers. That keeps two clusters apart whose
// kubeconfigs both call their context "default".
func (c *connection) adopt(ctx context.Context, client *kube.Client) error {
	known, err := db.Get(ctx, c.store, func(tx *db.Tx) string { return history.Server(tx, c.Name) })
	if err != nil {
		return err
	}
	if known != "" && known != client.Server && !c.NewServer {
		return fmt.Errorf("the store knows the cluster %q as %s, and this is %s: "+
			"name this one with --cluster NAME, or give --cluster %[1]s if it has moved", c.Name, known, client.Server)
	}
	c.client = client
	return nil
}

// list reads the cluster, and before that the kubeconfig, if it couldn't be used so far.
func (c *connection) list(ctx context.Context) (*decode.Observation, []kube.Cursor) {
	if err := c.ensureClient(ctx); err != nil {
		return &decode.Observation{Failure: err}, nil
	}
	return c.client.List(ctx, c.Namespaces)
}

func (c *connection) ensureClient(ctx context.Context) error {
	if c.client != nil {
		return nil
	}
	client, err := kube.NewClient(c.Kubeconfig, c.Context)
	if err != nil {
		return err
	}
	return c.adopt(ctx, client)
}

// lockSubject names the file too: another one may hold history that this run would never see.
func (c *connection) lockSubject() string {
	subject := c.Name
	for _, namespace := range c.Namespaces {
		subject += " -n " + namespace
	}
	if c.From != "" {
		path, _ := filepath.Abs(c.From)
		subject += " --from " + path
	}
	return subject
}

func (c *connection) acquire() (err error) {
	c.lock, err = observers.Lock(c.store, runKind, c.lockSubject())
	return err
}

func (c *connection) release() {
	if c.lock != nil {
		c.lock.Release()
		c.lock = nil
	}
}
