package resource

import (
	_ "embed"

	"github.com/state/state/internal/machine/transport"
)

//go:embed sh/edit_file.sh
var editFileShell string

// editingShell has all that a script needs to change a part of a file.
var editingShell = locateShell + keepCopyShell + makeFoldersShell + stagedShell + replaceFileShell + editFileShell

// compared is the check of a type whose script defines compare. See sh/differences.sh.
type compared struct{ script func() string }

func (c compared) probe(check checking) probe {
	return probe{script: differencesShell + c.script() + setList("ignored", check.ignored...) + "compare"}
}

func (compared) judge(result transport.Result, _ checking) Judgement {
	if result.Code != 0 {
		return CouldNotLook(result)
	}
	return judgeDifferences(result.Output)
}
