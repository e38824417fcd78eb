package main

import (
	"encoding/json"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/service"
)

type clusterFlags struct {
	Kubeconfig string   `placeholder:"FILE" help:"By default what kubectl would read, or a pod's service account."`
	Context    string   `placeholder:"NAME" help:"By default the kubeconfig's current one."`
	Cluster    string   `placeholder:"NAME" help:"The cluster's name in the store, or one of the manifest's; by default the context's."`
	Namespace  []string `short:"n" placeholder:"NAME" help:"Only this namespace. May be repeated."`
	From       string   `placeholder:"FILE" help:"Read what kubectl get applications -A -o json|yaml printed; - is stdin."`
	Git        bool     `help:"Ask each repository what its target revision is now."`
	GitLocal   bool     `help:"As --git, and also ask repositories that are local paths."`

	StaleAfter  *time.Duration `placeholder:"DURATION" help:"How long no app may be reconciled before the cluster is stale; by default 1h, and 0 for any time."`
	RequireApps *bool          `negatable:"" help:"A saved listing without apps is a failure, unless --no-require-apps says that there really are none."`
}

func (f clusterFlags) choice() service.ClusterChoice {
	return service.ClusterChoice{
		Name:       f.Cluster,
		Kubeconfig: f.Kubeconfig,
		Context:    f.Context,
		From:       f.From,
		Namespaces: f.Namespace,
		Git:        f.Git,
		GitLocal:   f.GitLocal,

		StaleAfter:  f.StaleAfter,
		RequireApps: f.RequireApps,
	}
}

type observeCDCmd struct {
	clusterFlags
	Watch bool `help:"Keep watching, so that no failed sync is missed."`
}

func (observeCDCmd) Help() string {
	return `It never writes to a cluster. Examples:

  state observe cd --context prod-eu --git
  state observe cd --watch -n argocd
  kubectl get applications -A -o json | state observe cd --from - --cluster prod`
}

func (o observeCDCmd) Run(e *env, c *observeCmd) error {
	e.stopOnSignal()
	if o.Watch {
		printer := watchPrinter{env: e, onlyChanges: c.Changes}
		return e.service.Watch(e.ctx, service.WatchOptions{
			Clusters: o.choice(),
			OnStart:  e.unmute,
			OnEvent:  printer.print,
			OnBusy:   printer.noteBusy,
		})
	}
	result, err := e.service.ObserveClusters(e.ctx, o.choice(), c.options(e))
	return c.finish(e, result, err)
}

// A watchPrinter says when a cluster comes or goes, and between those each change as it is stored.
// A watch has no exit code to wait for, so it applies --quiet itself.
type watchPrinter struct {
	*env
	onlyChanges bool
}

func (w watchPrinter) print(event service.WatchEvent) {
	defer w.flush()
	summary := event.Report.Summary()
	reportsEachOutcome := !w.Quiet && !w.onlyChanges
	if event.Changed && (reportsEachOutcome || summary.Outcome == ledger.OutcomeUnknown) {
		w.stderr.Observed(event.Report)
	}
	if w.Quiet && !w.onlyChanges {
		return
	}
	w.warn(summary.Warnings...)
	switch {
	case event.First && !w.onlyChanges: // the first listing's changes are all of history
	case w.Format == "json":
		for _, change := range event.Changes {
			_ = json.NewEncoder(w.stdout).Encode(change)
		}
	default:
		w.stdout.Changes(event.Changes)
	}
}

func (w watchPrinter) noteBusy(busy error) {
	if !w.Quiet {
		w.env.noteBusy(busy)
	}
}
