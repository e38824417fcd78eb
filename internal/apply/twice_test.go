package apply_test

import (
	"database/sql"
	"sync"
	"testing"

	"github.com/state/state/db"
	"github.com/state/state/internal/apply"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// makeImpatient has each of the store's idle connections give up on a lock at once, and not after a minute.
func makeImpatient(t *testing.T, p *fixture.Project, connections int) {
	if connections == 0 {
		return
	}
	testbed.Must(t, p.Store.Read(t.Context(), func(tx *db.Tx) error {
		makeImpatient(t, p, connections-1)
		tx.Exec("PRAGMA busy_timeout = 20")
		return nil
	}))
}

func TestAStepWaitsForALockedStoreAndIsNotRunAgain(t *testing.T) {
	p := newProject(t)
	p.Load(`resources: {invoice: {type: task, command: "echo sent >>runs; until [ -e locked ]; do sleep 0.05; done"}}`)
	makeImpatient(t, p, 4)
	other, err := sql.Open("sqlite", p.Store.Path())
	testbed.Must(t, err)
	defer other.Close()
	other.SetMaxOpenConns(1)

	var locker sync.WaitGroup
	locker.Go(func() {
		testbed.Eventually(t, "it runs", func() bool { return p.Read("runs") != "(missing)" })
		_, err := other.Exec("BEGIN IMMEDIATE")
		testbed.Must(t, err)
		p.Write("locked", "")
	})
	notices := 0
	summary := run(t, p, apply.Options{Notice: func(string) {
		notices++
		if notices == 3 {
			_, err := other.Exec("ROLLBACK")
			testbed.Must(t, err)
		}
	}})
	locker.Wait()
	wantSteps(t, summary, "invoice create done")
	wantSteps(t, run(t, p, apply.Options{}))
	wantFile(t, p, "runs", "sent\n")
}
