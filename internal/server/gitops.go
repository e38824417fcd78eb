package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/state/state/internal/txn"
	"github.com/state/state/observers"
)

// These types are the reply of Hanzo's route of the same name, with a few fields added.

type gitopsReply struct {
	Installed    bool        `json:"installed"`
	Reason       string      `json:"reason,omitempty"`
	Applications []gitopsApp `json:"applications"`
}

type gitopsApp struct {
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
	Operation      *gitopsOperation `json:"operation,omitempty"`
	History        []gitopsDeploy   `json:"history"`

	Cluster          string `json:"cluster"`
	ComparedRevision string `json:"comparedRevision,omitempty"`
	LiveRevision     string `json:"liveRevision,omitempty"`
	ObservedAt       string `json:"observedAt"`
}

type gitopsOperation struct {
	Phase      string `json:"phase"`
	Message    string `json:"message,omitempty"`
	StartedAt  string `json:"startedAt,omitempty"`
	FinishedAt string `json:"finishedAt,omitempty"`
	Revision   string `json:"revision,omitempty"`
}

type gitopsDeploy struct {
	ID         int64  `json:"id"`
	Revision   string `json:"revision"`
	StartedAt  string `json:"startedAt,omitempty"`
	DeployedAt string `json:"deployedAt,omitempty"`
	Automated  bool   `json:"automated"`
}

func (s *server) gitops(w http.ResponseWriter, r *http.Request) error {
	cluster := r.URL.Query().Get("cluster")
	history, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("history"), "10"))
	if err != nil || history < 0 {
		return badRequest(errors.New("history takes a number of deploys, from 0"))
	}
	reply := gitopsReply{Applications: []gitopsApp{}}
	err = s.readHeavily(r, func(tx *txn.Tx) error {
		if err := reply.readClusters(tx, cluster); err != nil {
			return refusal{http.StatusServiceUnavailable, err}
		}
		reply.readApplications(tx, cluster, history)
		return nil
	})
	if err != nil {
		return err
	}
	return writeJSON(w, reply)
}

// readClusters fails unless every cluster asked for was seen at its last attempt: a stale answer would pass for a fresh one.
func (g *gitopsReply) readClusters(tx *txn.Tx, asked string) error {
	var name, outcome, detail string
	for range tx.Query(`SELECT name, outcome, detail FROM cluster WHERE name = ?1 OR ?1 = '' AND NOT retired ORDER BY name`, asked).Each(&name, &outcome, &detail) {
		switch outcome {
		case observers.OK:
			g.Installed = true
		case observers.Absent:
			g.Reason = detail
		default:
			return fmt.Errorf("cluster %s could not be observed: %s", name, cmp.Or(detail, "there is no observation yet"))
		}
	}
	if name == "" {
		return fmt.Errorf("there is no observation yet of %s", cmp.Or(asked, "any cluster"))
	}
	if g.Installed {
		g.Reason = ""
	}
	return nil
}

func (g *gitopsReply) readApplications(tx *txn.Tx, cluster string, history int) {
	var key int64
	var a gitopsApp
	var op gitopsOperation
	var d gitopsDeploy
	for range tx.Query(`
		SELECT a.key, name, namespace, project, repo_url, path, target_revision, applied_revision, sync, health, reconciled_at,
		       a.automated, self_heal, resources, cluster, compared_revision, live_revision, observed_at,
		       s.phase, s.message, s.started_at, s.finished_at, s.revision
		FROM application a
		LEFT JOIN sync s ON s.application = a.key AND s.started_at = (SELECT max(started_at) FROM sync WHERE application = a.key)
		WHERE gone_at IS NULL AND cluster IN (SELECT name FROM cluster WHERE name = ?1 OR ?1 = '' AND NOT retired)
		ORDER BY namespace, name, cluster, api_group`, cluster).Each(
		&key, &a.Name, &a.Namespace, &a.Project, &a.RepoURL, &a.Path, &a.TargetRevision, &a.Revision, &a.Sync, &a.Health, &a.ReconciledAt,
		&a.Automated, &a.SelfHeal, &a.Resources, &a.Cluster, &a.ComparedRevision, &a.LiveRevision, &a.ObservedAt,
		&op.Phase, &op.Message, &op.StartedAt, &op.FinishedAt, &op.Revision,
	) {
		if a.Operation, a.History = nil, []gitopsDeploy{}; op.StartedAt != "" {
			a.Operation = new(op)
		}
		// The limit is an expression because SQLite compiles a statement again for each plain bound one.
		for range tx.Query(`
			SELECT history_id, revision, started_at, deployed_at, automated FROM deploy
			WHERE application = ? ORDER BY deployed_at DESC, history_id DESC LIMIT ? + 0`, key, history).
			Each(&d.ID, &d.Revision, &d.StartedAt, &d.DeployedAt, &d.Automated) {
			a.History = append(a.History, d)
		}
		g.Applications = append(g.Applications, a)
	}
}
