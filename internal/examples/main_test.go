// These tests follow the instructions of each shipped set-up, and of the last release's examples, with the real binary.
package main

import (
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/state/state/internal/testbed"
)

const released = "../../cmd/state/testdata/released/"

var programs string // the first folder of PATH

func TestMain(m *testing.M) {
	var err error
	programs, err = os.MkdirTemp("", "state-examples-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(programs)
	_ = os.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	m.Run()
}

var buildState = sync.OnceValues(func() ([]byte, error) {
	// go test caches a result until something changes that the test itself has opened.
	_ = filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		return nil
	})
	return exec.Command("go", "build", "-buildvcs=false", "-o", programs, "../../cmd/state").CombinedOutput()
})

func newSetUp(t *testing.T, manifest string) *project {
	testbed.Program(t, "go")
	if output, err := buildState(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return newProject(t, manifest)
}

func (r *process) stop() *process {
	_ = r.Process.Signal(syscall.SIGTERM)
	return r
}
