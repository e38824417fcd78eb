package server

import (
	"slices"
	"strings"
	"unicode"

	"github.com/state/state/internal/refusal"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/internal/report"
)

const changesPerSection = 10

func (s *server) machinesPage(v *visit) (*page, error) {
	pager := newPager(v.form, "from", rowsPerPage)
	filter := report.MachineFilter{
		NameHolds: v.form.Get("q"),
		Role:      v.form.Get("role"),
		Severity:  v.form.Get("standing"),
		Group:     v.form.Get("group"),
	}
	machines, err := v.board.ListMachines(filter, pager.Range)
	body := filteredOf(pagedOf(pager, machines), err)
	return &page{Title: "Machines", Template: "machines", Section: "/machines", Body: body}, nil
}

func (v *visit) machine(key string) (*report.ListedMachine, error) {
	name := v.form.Get(key)
	if machine := v.board.Machine(name); machine != nil {
		return machine, nil
	}
	return nil, refusal.NotFound.Errorf("there is no machine %q%s", name, suggest.Hint(name, v.board.MachineNames()))
}

type machineBody struct {
	*report.ListedMachine
	*report.MachineHistory
	Problems        paged[problemRow]
	ListedUnits     paged[*report.ListedUnit]
	ListedChanges   paged[changeRow]
	Suspects        suspects
	Vulnerabilities *answer // nil where no one has asked for advisories
	Timeline        *timeline
}

func (s *server) machinePage(v *visit) (*page, error) {
	machine, err := v.machine("name")
	if err != nil {
		return nil, err
	}
	history, err := s.Service.Machine(v.Context(), machine.Name, v.form.Get("since"))
	if err != nil {
		return nil, err
	}
	units := newPager(v.form, "units", rowsPerSection)
	problems := newPager(v.form, "problems", rowsPerSection)
	body := machineBody{
		ListedMachine:  machine,
		MachineHistory: history,
		Problems:       v.pagedProblems(problems, v.board.ProblemsOn(machine.Name, problems.Range)),
		ListedUnits:    pagedOf(units, machine.ListUnits(units.Range)),
		ListedChanges:  pagedList(newPager(v.form, "changes", changesPerSection), v.changeRows(history.Changes)),
		Timeline:       machineTimeline(machine, history),
	}
	if body.Vulnerabilities, err = s.vulnerabilitiesOf(v, machine.Name); err != nil {
		return nil, err
	}
	body.Suspects, err = s.suspectsOf(v, machine.Name, len(body.Problems.Rows))
	return &page{Title: machine.Name, Template: "machine", Section: "/machines", Body: body}, err
}

func machineTimeline(machine *report.ListedMachine, history *report.MachineHistory) *timeline {
	t := newTimeline(history.Window)
	reach := t.addTrackWithGaps("Reach", history.Untried)
	until := machine.LastContact
	if machine.IsDown() {
		until = history.Window.To
	}
	for _, change := range history.Reachability {
		reach.addWatched(change.NotAfter, until, textOf(change.New), textOf(change.Detail))
		until = change.NotAfter
	}
	if count := len(history.Reachability); count == 0 && !machine.IsDown() && until != "" {
		reach.addWatched(history.Window.From, until, "reachable", "")
	} else if count > 0 && !history.IsReachabilityCut && history.Reachability[count-1].Old != nil {
		reach.addWatched(history.Window.From, until, *history.Reachability[count-1].Old, "")
	}
	tracks := map[string]*track{
		"verdict": t.addTrackOfMoments("Verdicts"),
		"apply":   t.addTrackOfMoments("Applies"),
		"fact":    t.addTrackOfMoments("Facts"),
	}
	for _, c := range history.Changes {
		word := textOf(c.New)
		if c.Kind == "apply" { // its action, and then its outcome
			_, word, _ = strings.Cut(word, " ")
		}
		if tracks[c.Kind] != nil {
			tracks[c.Kind].add(c.NotAfter, c.NotAfter, word, c.Subject)
		}
	}
	t.addTrackWithGaps("Gaps in checks", history.CheckGaps)
	t.addTrackWithGaps("Gaps in facts", history.FactGaps)
	t.Tracks = slices.DeleteFunc(t.Tracks, func(other *track) bool { return other != reach && len(other.bars) == 0 })
	return t
}

type compareBody struct {
	A, B               *report.ListedMachine
	Units, UnseenUnits paged[report.UnitPair]
	Facts              answer
}

func (s *server) comparePage(v *visit) (_ *page, err error) {
	var body compareBody
	if body.A, err = v.machine("a"); err != nil {
		return nil, err
	}
	if body.B, err = v.machine("b"); err != nil {
		return nil, err
	}
	units := newPager(v.form, "units", rowsPerSection)
	body.Units = pagedOf(units, report.UnlikeUnits(body.A, body.B, units.Range))
	unseen := newPager(v.form, "unseen", rowsPerSection)
	body.UnseenUnits = pagedOf(unseen, report.UnseenUnits(body.A, body.B, unseen.Range))
	body.Facts, err = s.askShipped(v, "differences", map[string]string{"a": body.A.Name, "b": body.B.Name})
	for i, column := range body.Facts.Header {
		if column == "a" || column == "b" {
			body.Facts.Header[i] = v.board.Machine(v.form.Get(column)).Name
		}
	}
	return &page{Title: body.A.Name + " and " + body.B.Name, Template: "compare", Section: "/machines", Body: body}, err
}

type packagesBody struct {
	Answer answer
	Wider  string // a glob that finds more, if the name isn't one
}

func (s *server) packagesPage(v *visit) (_ *page, err error) {
	var body packagesBody
	if name := strings.TrimSpace(v.form.Get("name")); name != "" {
		parameters := map[string]string{"name": inEitherCase(name), "below": strings.TrimSpace(v.form.Get("below"))}
		body.Answer, err = s.askShipped(v, "package", parameters)
		if !strings.ContainsAny(name, "*?") {
			body.Wider = "*" + name + "*"
		}
	}
	return &page{Title: "Packages", Template: "packages", Section: "/machines", Body: body, IsStill: true}, err
}

// inEitherCase makes a glob in which only * and ? are special.
func inEitherCase(typed string) string {
	var glob strings.Builder
	for _, r := range typed {
		if unicode.IsLetter(r) || r == '[' {
			glob.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		} else {
			glob.WriteRune(r)
		}
	}
	return glob.String()
}

// RowsOf is what someone would type to see one kind of the machine's facts. Each kind has a view of its name.
func (m machineBody) RowsOf(kind string) string {
	return "select * from " + kind + " where machine = '" + strings.ReplaceAll(m.Name, "'", "''") + "'"
}
