package cd

import (
	"context"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/observers"
	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/git"
	"github.com/state/state/observers/cd/internal/history"
	"github.com/state/state/observers/cd/internal/kube"
)

const notInstalled = "CD isn't installed: neither argoproj.io nor apps.hanzo.ai serves applications"

// Observe lists a cluster's Applications once and stores them. A cluster that can't be read is in
// the report, as unknown, and is no error.
func Observe(ctx context.Context, store *db.Store, cluster Cluster) (*Report, error) {
	c, err := connect(ctx, store, cluster)
	if err != nil {
		return nil, err
	}
	defer c.release()
	if cluster.From != "" {
		return c.observeFile(ctx)
	}
	return c.observe(ctx, func() *finding {
		seen, _ := c.list(ctx)
		return &finding{Observation: seen}
	})
}

func (c *connection) observeFile(ctx context.Context) (*Report, error) {
	seen, err := c.readFile()
	if err != nil {
		seen = &decode.Observation{Failure: err}
	}
	return c.observe(ctx, func() *finding { return &finding{Observation: seen} })
}

// A finding is an observation, with what a watch and git know of it.
type finding struct {
	*decode.Observation
	cursors   []kube.Cursor // where a watch goes on from
	overtaken bool          // as in history.Input
	confirms  bool          // as in history.Input
	commits   []git.Commit
}

// observe polls and stores the result, as one run.
func (c *connection) observe(ctx context.Context, poll func() *finding) (*Report, error) {
	// The connection holds the lock, since a watch keeps it from one run to the next.
	options := ledger.RunOptions{
		Kind:       runKind,
		Subject:    c.Name,
		Every:      c.Every,
		Continuous: c.watches,
		InPassing:  c.InPassing,
	}
	return observers.Perform(ctx, c.store, options, func(run *ledger.Run) (*Report, error) {
		report := &Report{Run: run.ID, Cluster: c.Name}
		return report, c.pollAndSave(ctx, poll, run, report)
	})
}

func (c *connection) pollAndSave(ctx context.Context, poll func() *finding, run *ledger.Run, report *Report) error {
	writesBefore, err := db.Get(ctx, c.store, func(tx *db.Tx) int64 { return history.Writes(tx, c.Name) })
	found := poll()
	if c.asksGit() {
		found.Warnings = append(found.Warnings, c.heads.Refresh(ctx, found.Apps)...)
		c.fetchCommits(ctx, found)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	input := c.newInput(found, report)
	input.WritesBefore = writesBefore
	if !c.InPassing {
		input.Routine = &history.Routine{MaxAge: run.MaxAge, StaleAfter: c.StaleAfter}
	}
	return c.store.Write(ctx, func(tx *db.Tx) error {
		c.save(tx, input, found.cursors, report)
		ledger.LogProblems(tx, run.ID)
		report.Held = ledger.ReadHeld(tx).Cluster(c.Name) != nil
		run.Partial = found.Failure == nil && history.LeftUnseen(tx, c.Name)
		if since, isStale := history.StaleSince(tx, c.Name, c.StaleAfter); isStale && found.Failure == nil {
			report.StaleSince = &since
		}
		return nil
	})
}

// fetchCommits adds those that lead up to the apps' heads, and that the store lacks.
func (c *connection) fetchCommits(ctx context.Context, found *finding) {
	if !c.asksGit() {
		return
	}
	lacks := func(revisions []string) []string {
		// A fault of the store shows when the finding is saved.
		lacking, _ := db.Get(ctx, c.store, func(tx *db.Tx) []string { return history.LacksCommits(tx, revisions) })
		return lacking
	}
	commits, warnings := c.heads.Commits(ctx, found.Apps, lacks)
	found.commits = commits
	found.Warnings = append(found.Warnings, warnings...)
}

// newInput makes a finding ready to store, and starts its report.
func (c *connection) newInput(found *finding, report *Report) history.Input {
	outcome, detail := outcomeOf(found.Observation)
	report.Outcome = outcome
	report.Detail = detail
	report.Applications = len(found.Apps)
	report.Skipped = found.Skipped
	report.Warnings = append([]string{}, found.Warnings...)

	input := history.Input{
		Run:        report.Run,
		Cluster:    c.Name,
		Namespaces: c.Namespaces,
		Outcome:    outcome,
		Detail:     detail,
		Seen:       found.Observation,
		Overtaken:  found.overtaken,
		Confirms:   found.confirms,
		AsksGit:    c.asksGit(),
		Commits:    found.commits,
	}
	if c.client != nil && found.Failure == nil {
		input.Server = c.client.Server
	}
	return input
}

// save stores the input and fills in its report.
func (c *connection) save(tx *db.Tx, input history.Input, cursors []kube.Cursor, report *Report) {
	saved := history.Save(tx, input)
	report.NewDeploys = saved.NewDeploys
	report.Gone = saved.Gone
	report.Warnings = append(report.Warnings, saved.Warnings...)
	report.listed = saved.Listed
	for _, cursor := range cursors {
		history.StoreCursor(tx, c.Name, c.client.Server, cursor.Scope, cursor.ResourceVersion)
	}
}

func outcomeOf(seen *decode.Observation) (outcome ledger.Outcome, detail *string) {
	switch {
	case seen.Failure != nil:
		return ledger.OutcomeUnknown, new(seen.Failure.Error())
	case seen.Absent:
		return ledger.OutcomeAbsent, new(notInstalled)
	}
	return ledger.OutcomeOK, nil
}
