package testbed

import (
	"os"
	"path/filepath"
	"testing"
)

// AnsiblePython returns a Python that has the ansible-core whose templating we follow. Debian's is older.
func AnsiblePython(t testing.TB) string {
	t.Helper()
	return inAnsibleFolder(t, "bin/python", "ansible-core 2.20")
}

// AnsibleCollections returns the folder of those in Debian's package ansible.
func AnsibleCollections(t testing.TB) string {
	t.Helper()
	return inAnsibleFolder(t, "debian/usr/lib/python3/dist-packages/ansible_collections", "Debian's package ansible")
}

func inAnsibleFolder(t testing.TB, name, what string) string {
	t.Helper()
	folder := os.Getenv("STATE_TEST_ANSIBLE")
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil || folder == "" {
		Missing(t, what, "run .ci/ansible FOLDER, and set STATE_TEST_ANSIBLE to that")
	}
	return path
}
