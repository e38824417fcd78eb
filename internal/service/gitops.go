package service

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
)

// GitOpsOptions say which applications to read, and how much of their history.
type GitOpsOptions struct {
	Cluster string // by default all that aren't retired
	Deploys int    // the limit for each application
}

// GitOps reads applications with their deploys. It is refused as unavailable if a cluster wasn't seen at the last try.
func (s *Service) GitOps(ctx context.Context, options GitOpsOptions) (*report.GitOps, error) {
	return findStored(ctx, s, func(tx *db.Tx) (*report.GitOps, error) {
		return report.ReadGitOps(tx, options.Cluster, options.Deploys)
	})
}
