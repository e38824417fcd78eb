package manifest

import (
	"time"

	"github.com/state/state/internal/manifest/yamldoc"
)

// A Cluster says where CD Applications are read from. It is stored as JSON.
type Cluster struct {
	Name       string   `json:"name"`
	Kubeconfig string   `json:"kubeconfig,omitempty" doc:"By default what kubectl would read, or a pod's service account."`
	Context    string   `json:"context,omitempty" doc:"By default the kubeconfig's current one."`
	Namespaces []string `json:"namespaces,omitempty" doc:"By default all."`
	Git        bool     `json:"git,omitempty" doc:"Ask each repository what its target revision is now."`
	GitLocal   bool     `json:"git_local,omitempty" doc:"Also ask repositories that are local paths."`
	From       string   `json:"from,omitempty" doc:"A saved listing to read in place of the cluster."`

	StaleAfter  *time.Duration `json:"stale_after,omitempty" doc:"How long no app may be reconciled; by default 1h, and 0 for any time."`
	Grace       *time.Duration `json:"grace,omitempty" doc:"How long an app may be Progressing, behind or out of sync before that is a problem; by default 15m."`
	RequireApps *bool          `json:"require_apps,omitempty" doc:"False says that a saved listing without apps is true, and no failure."`
}

func (r *reader) readClusters(entries []yamldoc.Entry) {
	for _, e := range entries {
		cluster := Cluster{Name: e.Key}
		r.decodeAll(e.Value, &cluster)
		cluster.Kubeconfig = resolvePath(r.dir, cluster.Kubeconfig)
		cluster.From = resolvePath(r.dir, cluster.From)
		r.Clusters = append(r.Clusters, cluster)
	}
}
