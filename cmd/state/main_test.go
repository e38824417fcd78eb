package main

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The test binary is also `state`, on the PATH of every test.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"state": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("STATE_ACTOR", "tester")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE COMMAND… is exec with an exact exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := exitCodeOf(ts.Exec(args[1], args[2:]...)); strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit %d, want %s", got, args[0])
				}
			},
		},
	})
}

func (r *process) signal(signal syscall.Signal) *process {
	_ = r.Process.Signal(signal)
	return r
}
