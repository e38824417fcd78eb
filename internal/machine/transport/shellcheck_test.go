package transport

import (
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestShellcheck(t *testing.T) {
	t.Parallel()
	testbed.Shellcheck(t, map[string]string{"session": sessionScript("nonce"), "feed": FeedShell})
}
