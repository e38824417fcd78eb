package fact

import (
	"testing"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/testbed"
)

func TestShellcheck(t *testing.T) {
	t.Parallel()
	scripts := map[string]string{"custom": customScript("true")}
	for _, kind := range Kinds {
		scripts[kind.Name] = kind.functions(Settings{}) + shell.Call("print_listing", "digest")
	}
	testbed.Shellcheck(t, scripts)
}
