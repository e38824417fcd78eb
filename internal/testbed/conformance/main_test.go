package conformance

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/state/state/internal/testbed"
)

const module = "../../.."

// programs is the folder that state and survey are built in, and that has all temporary files.
var programs string

// vm is the host Systemd, which tests use one at a time.
var vm *testbed.VM

func TestMain(m *testing.M) {
	// The suite sets its own limits, and the virtual machine, which takes longest, must not wait in line.
	err := flag.Set("test.parallel", "10000")
	if err != nil {
		log.Fatal(err)
	}
	programs, err = os.MkdirTemp("", "state-conformance-")
	if err != nil {
		log.Fatal(err)
	}
	remove, err := holdTemporaryFiles(programs)
	if err != nil {
		log.Fatal(err)
	}
	defer remove()
	vm = &testbed.VM{Dir: programs, Survey: filepath.Join(programs, "survey")}
	defer vm.Stop()
	m.Run()
}

// holdTemporaryFiles makes a folder the temporary one. Another process removes it, so that it goes even when this one
// is killed.
func holdTemporaryFiles(folder string) (remove func(), err error) {
	remover := exec.Command("sh", "-c", `trap '' INT TERM HUP; cat; rm -rf "$0"`, folder)
	lifeline, err := remover.StdinPipe()
	if err != nil {
		return nil, err
	}
	remove = func() {
		_ = lifeline.Close()
		_ = remover.Wait()
	}
	return remove, errors.Join(remover.Start(), os.Setenv("TMPDIR", folder))
}

// program returns the path of state or survey, which are built when a test first needs one.
func program(t *testing.T, name string) string {
	t.Helper()
	testbed.Must(t, build())
	return filepath.Join(programs, name)
}

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "./cmd/state", "./internal/testbed/survey")
	cmd.Dir = module
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	return dependOnSources()
})

// dependOnSources lists the module's folders. go test reuses a result until something that the test itself has
// looked at changes, and it can't see what the build read.
func dependOnSources() error {
	return filepath.WalkDir(module, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
}
