package service

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/report"
)

// WhyOptions name a unit, and the plan that it may be in.
type WhyOptions struct {
	Target  string // must name one unit
	Request PlanRequest
}

// Why explains a unit's condition, and what puts it in a plan.
func (s *Service) Why(ctx context.Context, options WhyOptions) (*report.Why, error) {
	selection, err := options.Request.resolve()
	if err != nil {
		return nil, err
	}
	if err := s.openProject(ctx); err != nil {
		return nil, err
	}
	return findStored(ctx, s, func(tx *db.Tx) (*report.Why, error) {
		return report.Explain(tx, options.Target, selection)
	})
}

// GraphOptions say where a graph starts, and which way it goes.
type GraphOptions struct {
	Targets    []string // by default every unit
	Dependents bool     // follow what depends on them, not what they depend on
}

// Graph reads units with their dependencies, or their dependents.
func (s *Service) Graph(ctx context.Context, options GraphOptions) (*report.Graph, error) {
	if err := s.openProject(ctx); err != nil {
		return nil, err
	}
	return findStored(ctx, s, func(tx *db.Tx) (*report.Graph, error) {
		return report.ReadGraph(tx, options.Targets, options.Dependents)
	})
}
