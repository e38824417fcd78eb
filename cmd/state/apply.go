package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/service"
	"github.com/state/state/planner"
)

type applyCmd struct {
	planFlags
	Refresh bool    `default:"true" negatable:"" help:"First observe what the plan could select. With --no-refresh, trust the store."`
	Yes     bool    `short:"y" help:"Don't ask."`
	Force   bool    `help:"Run each step, whatever its check says."`
	Serial  *string `placeholder:"N" help:"Finish N machines before the next N, and stop at the first batch with a failure. N may be a percentage, or a list such as 1,25%."`

	Expect     *string `placeholder:"DIGEST" help:"Change nothing, and exit 1, unless the plan has this digest."`
	AllowOlder bool    `help:"Apply also where the journal is stamped with a commit that this checkout lacks."`
	Reason     string  `placeholder:"TEXT" help:"Why, for the view runs."`
}

func (applyCmd) Help() string {
	return `It observes first, and then plans, asks and runs. Examples:

  state apply
  state apply edge --serial 1 --yes
  state apply patch --machine role:web --serial 1,25%
  state apply --expect "$reviewed" --reason 'rotate the keys' --yes
  state apply preview edge/site@web1    # the diff against the host's file`
}

func (c applyCmd) Run(e *env) error {
	e.stopOnSignal()
	progress := &stepProgress{env: e}
	result, err := e.service.Apply(e.ctx, service.ApplyOptions{
		PlanOptions: c.planOptions(e, c.Refresh),
		Force:       c.Force,
		Serial:      c.Serial,
		Expect:      c.Expect,
		AllowOlder:  c.AllowOlder,
		Reason:      c.Reason,
		Confirm: func(plan *planner.Plan, changes bool) error {
			progress.expect(plan)
			return c.confirm(e, plan, changes && !c.Yes)
		},
		OnStep: progress.show,
		OnNotice: func(text string) {
			e.stderr.Progress("")
			e.warn(text)
		},
	})
	e.stderr.Progress("")
	if result == nil {
		return err
	}
	return cmp.Or(err, c.show(e, result), exitFor(result.ExitStatus(), false))
}

func (c applyCmd) show(e *env, result *service.ApplyResult) error {
	if result.Preview != nil {
		return e.showPlan(result.Preview, c.Verbose, true)
	}
	return e.report(result.Summary, func() {
		e.warn(result.Warnings...)
		if result.Summary.Run != nil {
			e.stdout.Summary(result.Summary)
		}
	})
}

// confirm shows the plan and, if it must, asks.
func (c applyCmd) confirm(e *env, plan *planner.Plan, asks bool) error {
	if asks {
		e.flushHeld()
	}
	switch {
	case e.Format != "json":
		e.stdout.Plan(plan, c.Verbose)
		e.warn(plan.Warnings...)
	case asks: // stdout is for the JSON alone
		e.stderr.Plan(plan, c.Verbose)
		e.warn(plan.Warnings...)
	}
	switch {
	case !asks:
		return nil
	case !stdinIsTerminal():
		return errors.New("nothing was applied: there is no terminal to ask on, so give --yes")
	case !e.askYesOrNo("Apply this plan?"):
		return errors.New("nothing was applied")
	}
	return nil
}

// askYesOrNo takes anything but a yes for a no, Ctrl-C too.
func (e *env) askYesOrNo(question string) bool {
	_, _ = fmt.Fprint(e.stderr, question+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-e.ctx.Done():
		e.stderr.Linef("")
		return false
	}
}

// A stepProgress prints a line as each step ends, and on a terminal keeps one beneath them for those that run.
type stepProgress struct {
	env        *env
	running    []string
	ended, all int
}

func (p *stepProgress) expect(plan *planner.Plan) {
	for _, phase := range plan.Phases {
		p.all += len(phase.Steps)
	}
}

func (p *stepProgress) show(step apply.Result) {
	screen := p.env.stderr
	if step.Outcome == "" {
		p.running = append(p.running, step.ID.String())
	} else {
		p.running = slices.DeleteFunc(p.running, func(id string) bool { return id == step.ID.String() })
		p.ended++
		screen.Progress("")
		screen.Step(step)
	}
	all := max(p.all, p.ended+len(p.running)) // assertions that are run again aren't in the plan
	screen.Progress(fmt.Sprintf("[%d/%d] %s", p.ended, all, strings.Join(p.running, ", ")))
}
