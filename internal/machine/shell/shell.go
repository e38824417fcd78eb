// Package shell has the functions that all scripts share, and the few kinds of line that Go may add to them.
//
// A script is some .sh files, which define functions, followed by lines that set variables and call those functions.
package shell

import (
	_ "embed"
	"strings"

	"github.com/state/state/internal/machine/transport"
)

var (
	// Common defines has, has_word, refuse and to_disk.
	//
	//go:embed common.sh
	Common string

	// WhyMissing defines why_missing.
	//
	//go:embed why_missing.sh
	WhyMissing string

	// Accounts defines entries, and needs Common.
	//
	//go:embed accounts.sh
	Accounts string
)

// Set returns lines that set variables. It takes name, value, name, value.
func Set(pairs ...string) string {
	var lines strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		lines.WriteString(SetWord(pairs[i], transport.Quote(pairs[i+1])))
	}
	return lines.String()
}

// SetWord is Set for one value that is quoted already.
func SetWord(name, word string) string { return name + "=" + word + "\n" }

// Flag is the value of a variable that a script tests with -n.
func Flag(set bool) string {
	if set {
		return "1"
	}
	return ""
}

// Call returns a line that calls a function.
func Call(function string, args ...string) string {
	if len(args) == 0 {
		return function + "\n"
	}
	return CallWords(function, transport.QuoteAll(args))
}

// CallWords is Call for arguments that are quoted already.
func CallWords(function string, words ...string) string {
	return function + " " + strings.Join(words, " ") + "\n"
}

// Function wraps a whole script as a function, for a .sh file to call.
func Function(name, script string) string { return name + "() {\n" + script + "\n}\n" }

// Compact joins .sh files without their comments and blank lines, for a script that is sent once for each unit.
// It goes by lines, so no quoted text in them may have such a line. Directives for shellcheck stay.
func Compact(files ...string) string {
	var kept strings.Builder
	for line := range strings.Lines(strings.Join(files, "")) {
		text := strings.TrimSpace(line)
		if text != "" && (text[0] != '#' || strings.HasPrefix(text, "# shellcheck ")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
