package inventory

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/state/state/internal/machine/resource"
)

// IsListing reports whether a file is the output of ansible-inventory --list, by its key _meta.
// It finds the key in UTF-16 too, and ignores a name such as app_meta.
func IsListing(data []byte) bool {
	return regexp.MustCompile(`(?m)(^|["'{\x{FEFF}])\s*_meta["']?\s*:`).Match(bytes.ReplaceAll(data, []byte{0}, nil))
}

//go:embed static_inventory.py
var staticInventory []byte

// List runs ansible-inventory --list in dir, with each value of a vault file marked as encrypted and left out.
// It allows only static inventories, since the hosts of a script or a cloud plugin can change while no file does.
func List(path, dir string) ([]byte, error) {
	const advice = "save what `ansible-inventory -i %s --list` prints, and name that file"
	plugins, err := os.MkdirTemp("", "state-inventory-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(plugins)
	plugin := filepath.Join(plugins, "static_inventory.py")
	if err := os.WriteFile(plugin, staticInventory, 0o600); err != nil {
		return nil, err
	}
	env := []string{
		"ANSIBLE_INVENTORY_PLUGINS=" + plugins, "ANSIBLE_INVENTORY_ENABLED=static_inventory",
		"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1",
		"ANSIBLE_INVENTORY_EXPORT=0", "ANSIBLE_ASK_VAULT_PASS=0",
	}
	listing, said, err := runAnsible(dir, env, "ansible-inventory", "-i", path, "--list")
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		// Ansible stops if it can't get a password that is configured. A wrong one only leaves the vaults locked.
		env = append(env, "ANSIBLE_VAULT_PASSWORD_FILE="+plugin, "ANSIBLE_VAULT_IDENTITY_LIST="+plugin)
		listing, said, err = runAnsible(dir, env, "ansible-inventory", "-i", path, "--list")
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("only Ansible reads this kind, and it isn't installed here: "+advice, path)
	case err != nil && strings.Contains(said, "it is encrypted"):
		return nil, errors.New("it is encrypted, and state stores hosts in the clear: " +
			"decrypt it, and keep its secrets in group_vars or host_vars")
	case err != nil:
		return nil, fmt.Errorf("ansible-inventory failed (%w): %s; for a script or a plugin, "+advice,
			err, resource.OneLine(said), path)
	}
	return listing, nil
}

// runAnsible returns a program's output, and its stderr as one line.
func runAnsible(dir string, env []string, program string, args ...string) (output []byte, said string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // without a terminal, it can't prompt
	cmd.Env = append(cmd.Environ(),
		"ANSIBLE_LOCAL_TEMP="+os.TempDir(), "ANSIBLE_NOCOLOR=1", "ANSIBLE_VERBOSITY=0", "LC_ALL=C.UTF-8")
	if config := namedConfig(); config != "" {
		env = append([]string{"ANSIBLE_CONFIG=" + config}, env...)
	}
	cmd.Env = append(cmd.Env, env...)
	output, err = cmd.Output()
	return output, strings.Join(strings.Fields(stderr.String()), " "), err
}
