package load_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/manifest/load"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

func TestAMachineThatHasLeftIsNoTypo(t *testing.T) {
	testbed.Program(t, "git")
	const now = "machines: {w1: {}}\nresources: {}\n"
	path := filepath.Join(t.TempDir(), "state.yaml")
	for _, text := range []string{"machines: {w1: {}, w2: {}}\nresources: {}\n", now} {
		testbed.Write(t, path, text, 0o644)
		commit := exec.Command("sh", "-ec",
			"git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm edit")
		commit.Dir = filepath.Dir(path)
		testbed.Must(t, commit.Run())
	}
	p := fixture.New(t)
	p.Load(now)
	testbed.Must(t, load.RefuseFormerMachines(t.Context(), p.Store, path, []string{"w1", "w3"}))
	err := load.RefuseFormerMachines(t.Context(), p.Store, path, []string{"w1", "w2"})
	if err == nil || !strings.Contains(err.Error(), `"w2" has left the manifest`) {
		t.Errorf("got %v", err)
	}
}
