package resource

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

const (
	defaultCheckTimeout = 30 * time.Second
	maxFacts            = 64 << 20
)

// A probe gathers facts. Units with equal probes share one run of it, which is how packages,
// mounts and ports are batched.
type probe struct {
	script string
	users  bool // the script is the user's, not ours

	// read, if set, does the script's work without a process when the machine is this one.
	read func(context.Context) transport.Result
}

// A prober is a type that is checked by one probe.
type prober interface {
	probe(checking) probe
	judge(transport.Result, checking) Judgement
}

// A followUpProber is a prober that may need a second script, which is too slow to run on every host.
type followUpProber interface {
	// followUp returns a script whose output is added to the probe's, or nothing.
	followUp(transport.Result, checking) string
}

// checking is what a check needs beyond the spec.
type checking struct {
	ignored Ignored
	secrets secret.Values
	lists   Lists
	asserts bool // so it doesn't mind how a thing came there
}

// A Check asks for a verdict on a spec that is Checkable.
type Check struct {
	Spec    Spec
	Ignored Ignored
	Timeout time.Duration
	Lists   Lists

	// Ask judges a spec that is a Query.
	Ask func(context.Context, *Query) Judgement
}

func (c Check) ask(ctx context.Context) Judgement {
	timeout := cmp.Or(c.Timeout, defaultCheckTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timeout: no answer in %v", timeout))
	defer cancel()
	return c.Ask(ctx, c.Spec.Query())
}

// A pendingCheck has its secrets put in, and knows where its judgement goes.
type pendingCheck struct {
	checking
	prober    prober
	file      *File // if it has no prober
	timeout   time.Duration
	judgement *Judgement
}

// RunChecks returns a judgement for each check, from one session and a second for those under sudo.
func RunChecks(ctx context.Context, host *transport.Host, checks []Check, secrets secret.Values) []Judgement {
	judgements := make([]Judgement, len(checks))
	bySudo := map[bool][]pendingCheck{}
	for i, check := range checks {
		if check.Spec.Unsupported != "" {
			judgements[i] = Unsupported(check.Spec.Unsupported)
			continue
		}
		if check.Spec.Query() != nil {
			judgements[i] = check.ask(ctx)
			continue
		}
		spec, err := check.Spec.revealed(secrets, forCheck)
		if err != nil {
			judgements[i] = unknown("%v", err)
			continue
		}
		sudo := spec.UsesSudo(host.Sudo)
		traits := spec.traits()
		if traits.readsLists {
			check.Timeout = cmp.Or(check.Timeout, listsTimeout)
		}
		if spec.Assert {
			check.Lists = ""
		}
		bySudo[sudo] = append(bySudo[sudo], pendingCheck{
			checking:  checking{ignored: check.Ignored, secrets: secrets, lists: check.Lists, asserts: spec.Assert},
			prober:    traits.prober,
			file:      traits.file,
			timeout:   cmp.Or(check.Timeout, defaultCheckTimeout),
			judgement: &judgements[i],
		})
	}
	host.BeginChecks()
	for _, sudo := range []bool{false, true} {
		runSession(ctx, host, sudo, bySudo[sudo])
	}
	for i, judgement := range judgements {
		if judgement.Verdict != Pass {
			judgements[i].Detail = OneLine(secrets.Mask(judgement.Detail))
			judgements[i].Output = Captured(judgement.Output, secrets)
		}
	}
	return judgements
}

// A round is the jobs for one session, each with what to do with its result.
type round struct {
	jobs    []transport.Job
	receive []func(transport.Result)
}

func (r *round) add(job transport.Job, receive func(transport.Result)) {
	r.jobs = append(r.jobs, job)
	r.receive = append(r.receive, receive)
}

func (r *round) run(ctx context.Context, host *transport.Host, sudo bool) {
	for i, result := range host.Check(ctx, sudo, r.jobs) {
		r.receive[i](result)
	}
}

func runSession(ctx context.Context, host *transport.Host, sudo bool, checks []pendingCheck) {
	files, ours, users := groupChecks(checks)
	inProcess := host.InProcess(sudo)
	if inProcess {
		files = checkFilesInProcess(ctx, host.Dir, files)
	}

	// Our probes go first, so that nothing a user's command leaves running can write into their facts.
	var first, retries round
	addFileJobs(&first, &retries, files)
	for _, shared := range ours {
		if shared.read != nil && inProcess {
			shared.judgeInProcess(ctx, host)
			continue
		}
		job := transport.Job{Script: shared.script, Timeout: longestTimeout(shared.checks), Keep: maxFacts}
		first.add(job, func(result transport.Result) { shared.followUpOrJudge(&retries, job, result) })
	}
	for _, own := range users {
		first.add(transport.Job{Script: own.script, Timeout: longestTimeout(own.checks), Bash: true}, own.judge)
	}
	first.run(ctx, host, sudo)
	retries.run(ctx, host, sudo)
}

// A sharedProbe is a probe with the checks that its result decides.
type sharedProbe struct {
	probe
	checks []pendingCheck
}

// groupChecks sorts checks by how they are run. A user's command is never shared.
func groupChecks(checks []pendingCheck) (files []pendingCheck, ours, users []*sharedProbe) {
	byScript := map[string]*sharedProbe{}
	for _, check := range checks {
		if check.prober == nil {
			files = append(files, check)
			continue
		}
		p := check.prober.probe(check.checking)
		if p.users {
			users = append(users, &sharedProbe{p, []pendingCheck{check}})
			continue
		}
		shared := byScript[p.script]
		if shared == nil {
			shared = &sharedProbe{probe: p}
			byScript[p.script] = shared
			ours = append(ours, shared)
		}
		shared.checks = append(shared.checks, check)
	}
	return files, ours, users
}

func (p *sharedProbe) judgeInProcess(ctx context.Context, host *transport.Host) {
	ctx, cancel := context.WithTimeout(ctx, longestTimeout(p.checks))
	defer cancel()
	p.judge(host.CheckInProcess(func() transport.Result { return p.read(ctx) }))
}

func (p *sharedProbe) followUpOrJudge(next *round, job transport.Job, result transport.Result) {
	job.Script = ""
	for _, check := range p.checks {
		if d, ok := check.prober.(followUpProber); ok && result.Failure == nil && result.Code == 0 {
			job.Script += d.followUp(result, check.checking)
		}
	}
	if job.Script == "" {
		p.judge(result)
		return
	}
	next.add(job, func(more transport.Result) {
		more.Output = result.Output + "\n" + more.Output
		p.judge(more)
	})
}

func (p *sharedProbe) judge(result transport.Result) {
	for _, check := range p.checks {
		if result.Failure != nil {
			*check.judgement = Judgement{Verdict: Unknown, Detail: result.Failure.Error(), Output: result.Output}
		} else {
			*check.judgement = check.prober.judge(result, check.checking)
		}
	}
}

func longestTimeout(checks []pendingCheck) time.Duration {
	var longest time.Duration
	for _, check := range checks {
		longest = max(longest, check.timeout)
	}
	return longest
}
