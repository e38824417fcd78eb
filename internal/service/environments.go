package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/state/state/db/reader"
	"github.com/state/state/queries"
	"github.com/state/state/queries/runner"
)

// Environments are the applications that are in several, by the pairing of the saved query promotion.
type Environments struct {
	Stages []string // in the order that changes take
	Apps   []StagedApp
}

// A StagedApp is one application in each environment that has it.
type StagedApp struct {
	Name    string
	ByStage map[string][]Placement // more than one where an environment has several clusters
}

// A Placement is what runs in one cluster.
type Placement struct{ Cluster, Version string }

// Environments tells them apart by a label.
func (s *Service) Environments(ctx context.Context, label string) (Environments, error) {
	promotion, err := queries.Choose("promotion", "") // ours, whatever the project has of that name
	if err != nil {
		return Environments{}, err
	}
	session, err := s.QuerySource().OpenSession(ctx, runner.SessionOptions{})
	if err != nil {
		return Environments{}, err
	}
	defer session.Close()
	pairs := &pairSink{follows: map[string][]string{}}
	noChanges := map[string]string{"label": label, "since": "9999-01-01"}
	_, err = session.Query(ctx, runner.Options{Query: promotion, Parameters: noChanges}, pairs)
	return Environments{Stages: pairs.stages(), Apps: pairs.apps}, err
}

// A pairSink takes the rows of promotion, which come in order of app.
type pairSink struct {
	columns []string
	apps    []StagedApp
	follows map[string][]string // for each stage, those that come just before it
}

func (p *pairSink) Columns(names []string) error {
	p.columns = slices.Clone(names)
	return nil
}

func (p *pairSink) Row(values []reader.Value) error {
	text := func(column string) string { return string(values[slices.Index(p.columns, column)].Bytes) }
	if len(p.apps) == 0 || p.apps[len(p.apps)-1].Name != text("app") {
		p.apps = append(p.apps, StagedApp{Name: text("app"), ByStage: map[string][]Placement{}})
	}
	app := p.apps[len(p.apps)-1]
	for _, side := range []string{"from", "to"} {
		stage := text(side + "_stage")
		placement := Placement{Cluster: text(side + "_cluster"), Version: text(side + "_version")}
		if !slices.Contains(app.ByStage[stage], placement) {
			app.ByStage[stage] = append(app.ByStage[stage], placement)
		}
	}
	if from, to := text("from_stage"), text("to_stage"); !slices.Contains(p.follows[to], from) {
		p.follows[to] = append(p.follows[to], from)
	}
	return nil
}

// stages puts each after all that it follows. The query's order has no circle.
func (p *pairSink) stages() []string {
	depths := map[string]int{}
	var depthOf func(stage string) int
	depthOf = func(stage string) int {
		if _, isKnown := depths[stage]; !isKnown {
			depths[stage] = 0
			for _, earlier := range p.follows[stage] {
				depths[stage] = max(depths[stage], depthOf(earlier)+1)
			}
		}
		return depths[stage]
	}
	for stage := range p.follows {
		depthOf(stage)
	}
	return slices.SortedFunc(maps.Keys(depths), func(a, b string) int {
		return cmp.Or(depths[a]-depths[b], strings.Compare(a, b))
	})
}
