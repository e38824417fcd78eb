package server

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/state/state/internal/render"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/txn"
	"github.com/state/state/planner"
)

type drawnPlan struct {
	Operations []string
	Error      string
	Warnings   []string
	Steps      int
	Waves      []*wave

	lines []phaseLine
}

type phaseLine struct {
	phase string
	*render.PlanLine
}

type wave struct {
	Phase  string
	Number int
	Lines  []*render.PlanLine
}

// A planCache holds the last plan drawn. A selection can't be made a page at a time, so this is
// what keeps turning the pages of a large one quick.
type planCache struct {
	sync.Mutex
	key  string
	made time.Time
	plan drawnPlan
}

func (s *server) planPage(r *http.Request) (*page, error) {
	p := &page{Title: "Plan", Template: "plan", Section: "/plan", Pager: newPager(r, "from", 200)}
	drawn, err := s.drawPlan(r)
	if err != nil && s.statusOf(r, err) != http.StatusBadRequest {
		return nil, err
	} else if err != nil {
		drawn.Error = err.Error()
	}
	drawn.Operations = report.Operations[:len(report.Operations)-1] // a preview has no waves
	for _, line := range trim(p.Pager, drawn.lines[min(p.Pager.offset, len(drawn.lines)):]) {
		if last := len(drawn.Waves) - 1; last < 0 || drawn.Waves[last].Phase != line.phase || drawn.Waves[last].Number != line.Wave {
			drawn.Waves = append(drawn.Waves, &wave{Phase: line.phase, Number: line.Wave})
		}
		last := drawn.Waves[len(drawn.Waves)-1]
		last.Lines = append(last.Lines, line.PlanLine)
	}
	p.Body = drawn
	return p, nil
}

func (s *server) drawPlan(r *http.Request) (drawn drawnPlan, err error) {
	query := r.URL.Query()
	query["target"] = strings.Fields(strings.Join(query["target"], " "))
	if operation := query.Get("operation"); len(query["target"]) == 0 && (operation == planner.Destroy || operation == planner.Recreate) {
		query.Set("all", "true") // it is only drawn
	}
	options, err := planOptions(query)
	if err != nil {
		return drawn, err
	}
	var key string // whatever moves a condition is also a change
	if err := txn.Read(r.Context(), s.Store, func(tx *txn.Tx) error {
		key = fmt.Sprintf("%d %#v", report.LastChange(tx), options)
		return nil
	}); err != nil {
		return drawn, err
	}
	cache := &s.lastPlan
	cache.Lock()
	defer cache.Unlock()
	if cache.key == key && query.Has("from") && time.Since(cache.made) < time.Minute {
		return cache.plan, nil
	}
	plan, err := s.buildPlan(r, options)
	if err != nil {
		return drawn, err
	}
	drawn.Warnings = plan.Warnings[:min(len(plan.Warnings), mostListed)]
	for _, phase := range plan.Phases {
		drawn.Steps += len(phase.Steps)
		for _, line := range render.PlanLines(phase, false) {
			drawn.lines = append(drawn.lines, phaseLine{phase.Phase, line})
		}
	}
	cache.key, cache.made, cache.plan = key, time.Now(), drawn
	return drawn, nil
}
