package journal

import (
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestShellcheck(t *testing.T) {
	t.Parallel()
	j := Journal{Folder: FolderOf("", "shop"), Machine: "web1", Ours: Stamp{Store: "store", Token: "token"}}
	entries := []Entry{{Path: "a", Serial: 1}}
	testbed.Shellcheck(t, map[string]string{
		"read":    j.readScript(),
		"take":    j.takeScript(true),
		"append":  j.appendScript(entries, true),
		"rewrite": j.rewriteScript(entries),
		"release": j.releaseScript(),
	})
}
