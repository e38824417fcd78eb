package report

import (
	"cmp"
	_ "embed" // for the SQL

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/refusal"
)

//go:embed sql/gitops_applications.sql
var gitopsApplicationsSQL string

// GitOps is the reply of Hanzo's route /v1/deploy/gitops, with a few fields added.
type GitOps struct {
	Installed    bool        `json:"installed"`
	Reason       string      `json:"reason,omitempty"`
	Applications []GitOpsApp `json:"applications"`
}

// A GitOpsApp is an application that isn't gone.
type GitOpsApp struct {
	Name           string           `json:"name"`
	Namespace      string           `json:"namespace"`
	Project        string           `json:"project,omitempty"`
	RepoURL        string           `json:"repoURL,omitempty"`
	Path           string           `json:"path,omitempty"`
	TargetRevision string           `json:"targetRevision,omitempty"`
	Revision       string           `json:"revision,omitempty"`
	Sync           string           `json:"sync"`
	Health         string           `json:"health"`
	ReconciledAt   string           `json:"reconciledAt,omitempty"`
	Automated      bool             `json:"automated"`
	SelfHeal       bool             `json:"selfHeal"`
	Resources      int              `json:"resources"`
	Operation      *GitOpsOperation `json:"operation,omitempty"`
	History        []GitOpsDeploy   `json:"history"`

	Cluster          string `json:"cluster"`
	ComparedRevision string `json:"comparedRevision,omitempty"`
	LiveRevision     string `json:"liveRevision,omitempty"`
	ObservedAt       string `json:"observedAt"`
}

// A GitOpsOperation is an application's latest sync.
type GitOpsOperation struct {
	Phase      string `json:"phase"`
	Message    string `json:"message,omitempty"`
	StartedAt  string `json:"startedAt,omitempty"`
	FinishedAt string `json:"finishedAt,omitempty"`
	Revision   string `json:"revision,omitempty"`
}

// A GitOpsDeploy is an entry of an application's history.
type GitOpsDeploy struct {
	ID         int64  `json:"id"`
	Revision   string `json:"revision"`
	StartedAt  string `json:"startedAt,omitempty"`
	DeployedAt string `json:"deployedAt,omitempty"`
	Automated  bool   `json:"automated"`
}

// How the last observation went at the cluster ?1, or if that is empty at each that isn't retired.
const gitopsClustersSQL = `
	SELECT name, outcome, detail
	FROM cluster
	WHERE name = ?1 OR ?1 = '' AND NOT retired
	ORDER BY name`

// ReadGitOps reads the applications of one cluster, or if none is asked for of all, each with that many deploys.
// It refuses unless each of those clusters was seen at its last attempt: a stale answer would pass for a fresh one.
func ReadGitOps(tx *db.Tx, asked string, deploys int) (*GitOps, error) {
	type lastObservation struct {
		Name    string
		Outcome ledger.Outcome
		Detail  string
	}
	reply := &GitOps{}
	var clusters []string
	for cluster := range db.Rows[lastObservation](tx.Query(gitopsClustersSQL, asked)) {
		isInstalled := cluster.Outcome == ledger.OutcomeOK
		isAbsent := cluster.Outcome == ledger.OutcomeAbsent
		switch {
		case isInstalled:
			reply.Installed = true
		case isAbsent:
			reply.Reason = cluster.Detail
		default:
			why := cmp.Or(cluster.Detail, "there is no observation yet")
			return nil, refusal.Unavailable.Errorf("cluster %s could not be observed: %s", cluster.Name, why)
		}
		clusters = append(clusters, cluster.Name)
	}
	if len(clusters) == 0 {
		return nil, refusal.Unavailable.Errorf("there is no observation yet of %s", cmp.Or(asked, "any cluster"))
	}
	if reply.Installed {
		reply.Reason = ""
	}
	reply.Applications = readGitOpsApps(tx, clusters, deploys)
	return reply, nil
}

// The latest ?2 deploys of the application with the key ?1.
// The limit is an expression because SQLite compiles a statement again for each plain bound one.
const gitopsHistorySQL = `
	SELECT history_id AS id, revision, started_at, deployed_at, automated
	FROM deploy
	WHERE application = ?1
	ORDER BY deployed_at DESC, history_id DESC
	LIMIT ?2 + 0`

func readGitOpsApps(tx *db.Tx, clusters []string, deploys int) []GitOpsApp {
	type row struct {
		GitOpsApp
		Key    int64
		Latest GitOpsOperation
	}
	apps := []GitOpsApp{}
	for found := range db.Rows[row](tx.Query(gitopsApplicationsSQL, db.JSON(clusters))) {
		app := found.GitOpsApp
		if found.Latest.StartedAt != "" {
			app.Operation = new(found.Latest)
		}
		app.History = db.All[GitOpsDeploy](tx.Query(gitopsHistorySQL, found.Key, deploys))
		apps = append(apps, app)
	}
	return apps
}
