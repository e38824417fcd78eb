package testbed

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// uncheckedShellRules are off for every script. Any other is disabled where it doesn't hold, with the reason.
var uncheckedShellRules = []string{
	"SC2015", // A && B || C is written where C is meant to run after either fails
	"SC2016", // what Go quotes, and the formats of other programs, have a $ that must not expand
	"SC2030", // it follows variables in the order of the text, not of the calls, so any subshell sets it off
	"SC2031", // the same, seen from where the variable is read
	"SC2034", // a shared function sets variables that only some of its callers read
	"SC2119", // a function that takes a list may be called with none
	"SC2120", // the same, seen from the function
	"SC2317", // a script calls only some of the shared functions, and others by name
	"SC3013", // test's -ef and -nt are in POSIX since 2024, and in dash, bash and busybox
}

// Shellcheck fails the test for all that shellcheck finds in the scripts, as POSIX sh. The keys are their names.
func Shellcheck(t testing.TB, scripts map[string]string) {
	t.Helper()
	cmd := exec.Command(Program(t, "shellcheck"), "--norc", "--shell=sh",
		"--exclude="+strings.Join(uncheckedShellRules, ","))
	cmd.Dir = t.TempDir()
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if script := scripts[name]; !seen[script] {
			seen[script] = true
			// A directive before the first command would hold for the whole script.
			Write(t, filepath.Join(cmd.Dir, name), ":\n"+script, 0o644)
			cmd.Args = append(cmd.Args, name)
		}
	}
	if findings, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("shellcheck: %v\n%s", err, findings)
	}
}
