package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestTheWeeksAppliesSucceedAndStayInItsFolder(t *testing.T) {
	home := testbed.Dir(t)
	t.Setenv("XDG_STATE_HOME", home)
	w, err := newWeek(t.Context(), filepath.Join(testbed.Dir(t), "week"))
	testbed.Must(t, err)
	defer w.service.Close()
	for _, hour := range []int{0, 30, 44} {
		testbed.Must(t, w.live(t.Context(), hour))
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("outside its folder it left %v (%v)", left, err)
	}
}
