package resource

import (
	"strings"

	"github.com/state/state/internal/machine/shell"
)

// A script is some .sh files, followed by lines that set variables and call their functions.
type script struct{ strings.Builder }

// add passes over empty lines.
func (s *script) add(lines ...string) {
	for _, line := range lines {
		if line != "" {
			s.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
}

// call adds a line that calls a function.
func (s *script) call(function string, args ...string) { s.add(shell.Call(function, args...)) }

// callOrExit is call for a function whose failure ends the script.
func (s *script) callOrExit(function string, args ...string) {
	s.add(strings.TrimSuffix(shell.Call(function, args...), "\n") + " || exit")
}

// callExplained is call with a comment for the reader of a preview, which doesn't show the function.
func (s *script) callExplained(comment, function string, args ...string) {
	s.add("# "+comment, shell.Call(function, args...))
}

// set adds lines that set variables. It takes name, value, name, value.
func (s *script) set(pairs ...string) { s.add(shell.Set(pairs...)) }

// setPath sets a variable to a path, in which ~/ is the login's home.
func (s *script) setPath(name, path string) { s.add(shell.SetWord(name, shellPath(path))) }

// setList is a line that sets a variable to some words, with spaces between them.
func setList(name string, words ...string) string { return shell.Set(name, strings.Join(words, " ")) }

// unlessPreview leaves our functions out of a script that is for reading.
func unlessPreview(preview bool, functions ...string) string {
	if preview {
		return ""
	}
	return strings.Join(functions, "")
}
