package server

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/report"
	"github.com/state/state/internal/service"
	"github.com/state/state/internal/ui/render"
	"github.com/state/state/planner"
)

const (
	planLinesPerPage = 200
	stepsPerLine     = 20
	planCacheLife    = time.Minute
)

type planBody struct {
	Operations []string
	Error      string
	Warnings   paged[string]
	Held       paged[string]
	Patching   paged[string]
	Steps      int
	Phases     []shownPhase
	Pager      pageLinks
}

type shownPhase struct {
	Name  string
	Lines []shownLine
}

// A shownLine has the first of its steps.
type shownLine struct {
	*render.PlanLine
	Shown []shownStep
	Rest  string // a link to all of them, if there are more
}

type shownStep struct {
	ID        ledger.UnitID
	Waits     []ledger.UnitID
	WaitsMore bool
}

// A drawnPlan is a whole plan in words.
type drawnPlan struct {
	warnings []string
	held     []string
	patching []string
	steps    int
	lines    []phaseLine
	waits    map[string]report.Waits // by phase
}

type phaseLine struct {
	phase string
	*render.PlanLine
}

// A planCache holds the last plan drawn. A selection can't be made a page at a time, so this is
// what keeps paging through a large one quick.
type planCache struct {
	sync.Mutex
	key  service.PlanKey
	only string
	made time.Time
	plan drawnPlan
}

func (s *server) planPage(v *visit) (*page, error) {
	body := planBody{Operations: operationsWithSteps()}
	plan, err := s.planOfForm(v)
	if isRefusal(err) {
		body.Error = inFormWords(err.Error())
	} else if err != nil {
		return nil, err
	}
	lines := pagedList(newPager(v.form, "from", planLinesPerPage), plan.lines)
	body.Warnings = pagedList(newPager(v.form, "warnings", rowsPerSection), plan.warnings)
	body.Held = pagedList(newPager(v.form, "held", rowsPerSection), plan.held)
	body.Patching = pagedList(newPager(v.form, "patching", rowsPerSection), plan.patching)
	body.Steps = plan.steps
	body.Pager = lines.Pager
	body.Phases = v.phasesOf(lines.Rows)
	for _, phase := range body.Phases {
		if err := s.findWaits(v, phase, plan.waits[phase.Name]); err != nil {
			return nil, err
		}
	}
	return &page{Title: "Plan", Template: "plan", Section: "/plan", Body: body, IsStill: true}, nil
}

func operationsWithSteps() []string {
	isPreview := func(operation string) bool { return operation == planner.Preview }
	return slices.DeleteFunc(slices.Clone(service.Operations), isPreview)
}

// planOfForm plans afresh, unless the reader is paging and the last plan still holds.
func (s *server) planOfForm(r *visit) (drawnPlan, error) {
	form := r.URL.Query()
	if machine := r.board.Machine(form.Get("machine")); machine != nil {
		form["machine"][0] = machine.Name
	}
	only := form.Get("only")
	request, err := planRequestOfForm(form)
	if err != nil {
		return drawnPlan{}, err
	}
	key, err := s.Service.PlanKey(r.Context(), request)
	if err != nil {
		return drawnPlan{}, err
	}
	cache := &s.lastPlan
	cache.Lock()
	defer cache.Unlock()
	isPaging := r.URL.Query().Has("from")
	if isPaging && cache.key == key && cache.only == only && time.Since(cache.made) < planCacheLife {
		r.asOf = cache.made
		return cache.plan, nil
	}
	result, err := readHeavily(r.Context(), s.readers, s.Service.Plan, service.PlanOptions{Request: request})
	if err != nil {
		return drawnPlan{}, err
	}
	cache.key = key
	cache.made = time.Now()
	cache.only = only
	cache.plan = drawPlan(result.Plan, only)
	return cache.plan, nil
}

// planRequestOfForm differs from the API's reading in that a browser sends every box: an empty one wasn't given.
func planRequestOfForm(form url.Values) (service.PlanRequest, error) {
	for _, key := range planKeys {
		if !slices.Contains(planSwitches, key) {
			for i, value := range form[key] {
				form[key][i] = strings.TrimSpace(value)
			}
			form[key] = slices.DeleteFunc(form[key], func(value string) bool { return value == "" })
		}
	}
	form["target"] = strings.Fields(strings.Join(form["target"], " ")) // one box holds them all
	operation := form.Get("operation")
	removes := operation == planner.Destroy || operation == planner.Recreate
	if removes && len(form["target"]) == 0 {
		form.Set("all", "true") // it is only drawn
	}
	return planRequestOf(form)
}

// drawPlan folds steps that differ only in their machine. Given a path, it has a line for each step of that alone.
func drawPlan(plan *planner.Plan, only string) drawnPlan {
	drawn := drawnPlan{warnings: plan.Warnings, held: render.HeldLines(plan.Held), waits: map[string]report.Waits{}}
	drawn.patching = render.PatchingLines(plan)
	for _, phase := range plan.Phases {
		drawn.steps += len(phase.Steps)
		waits := report.Waits{IsStep: map[ledger.UnitID]bool{}, Destroys: phase.Phase == planner.Destroy}
		for _, step := range phase.Steps {
			waits.IsStep[step.ID] = true
		}
		drawn.waits[phase.Phase] = waits
		for _, line := range render.PlanLines(phase, only != "") {
			if only == "" || line.Path() == only {
				drawn.lines = append(drawn.lines, phaseLine{phase.Phase, line})
			}
		}
	}
	return drawn
}

func (v *visit) phasesOf(lines []phaseLine) (phases []shownPhase) {
	for i, line := range lines {
		if i == 0 || line.phase != lines[i-1].phase {
			phases = append(phases, shownPhase{Name: line.phase})
		}
		shown := shownLine{PlanLine: line.PlanLine}
		for _, id := range firstOf(line.IDs(), stepsPerLine) {
			shown.Shown = append(shown.Shown, shownStep{ID: id})
		}
		if line.Steps > stepsPerLine {
			form := maps.Clone(v.form)
			form.Set("only", line.Path())
			form.Del("from")
			shown.Rest = "/plan?" + form.Encode()
		}
		last := &phases[len(phases)-1]
		last.Lines = append(last.Lines, shown)
	}
	return phases
}

// findWaits leaves those of a refresh empty, since checks don't wait for each other.
func (s *server) findWaits(v *visit, phase shownPhase, among report.Waits) error {
	if phase.Name == planner.Refresh {
		return nil
	}
	var ids []ledger.UnitID
	for _, line := range phase.Lines {
		for _, step := range line.Shown {
			ids = append(ids, step.ID)
		}
	}
	waits, err := s.Service.Waits(v.Context(), among, ids)
	for _, line := range phase.Lines {
		for i, step := range line.Shown {
			line.Shown[i].Waits = firstOf(waits[step.ID], report.MaxWaits)
			line.Shown[i].WaitsMore = len(waits[step.ID]) > report.MaxWaits
		}
	}
	return err
}
