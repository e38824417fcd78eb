package resource

import (
	"context"
	_ "embed"
	"os"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

//go:embed sh/read_files.sh
var readFilesShell string

// readFiles is a probe for the text of one file that must be there, followed by that of others that may not be.
func readFiles(required string, optional ...string) probe {
	script := readFilesShell + shell.Call("read_files", append([]string{required}, optional...)...)
	return probe{script: script, read: func(context.Context) transport.Result {
		var all strings.Builder
		for i, path := range append([]string{required}, optional...) {
			text, err := os.ReadFile(path)
			if err != nil && (i == 0 || !os.IsNotExist(err)) {
				return transport.Result{Code: 1, Output: err.Error()}
			}
			all.Write(text)
		}
		return transport.Result{Output: all.String()}
	}}
}

// shellPath quotes a path so that it is never an option, and ~/ is the login's home.
func shellPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return `"$HOME"/` + transport.Quote(rest)
	}
	if path == "~" {
		return `"$HOME"`
	}
	return transport.Quote(anchored(path))
}

func anchored(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return "./" + path
}
