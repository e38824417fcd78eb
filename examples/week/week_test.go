package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/state/state/db"
	"github.com/state/state/internal/testbed"
)

func TestTheWeekIsWatchedAndAppliedWithinItsFolder(t *testing.T) {
	home := testbed.Dir(t)
	t.Setenv("XDG_STATE_HOME", home)
	w, err := newWeek(t.Context(), filepath.Join(testbed.Dir(t), "week"))
	testbed.Must(t, err)
	defer w.service.Close()
	for _, hour := range []int{0, 30, 44} {
		testbed.Must(t, w.live(t.Context(), hour))
		w.now = w.now.Add(time.Hour)
	}
	gaps, err := db.Get(t.Context(), w.store, func(tx *db.Tx) []string {
		return db.All[string](tx.Query(`SELECT subject FROM coverage WHERE reason = 'quiet'`))
	})
	if err != nil || len(gaps) > 0 {
		t.Errorf("these went unwatched: %v (%v)", gaps, err)
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("outside its folder it left %v (%v)", left, err)
	}
}
