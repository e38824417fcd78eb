package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/state/state/internal/testbed"
)

func example(t *testing.T, name string) string {
	text, err := os.ReadFile("../../examples/" + name)
	testbed.Must(t, err)
	return string(text)
}

func needMountNamespace(t *testing.T) {
	if exec.Command(testbed.Program(t, "unshare"), "--mount", "true").Run() != nil {
		testbed.Missing(t, "a mount namespace", "run the tests as root")
	}
}
