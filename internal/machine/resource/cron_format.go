package resource

import (
	"regexp"
	"slices"
	"strings"
)

// A cronDialect is one way of reading a command from a crontab.
type cronDialect string

const (
	cronie      cronDialect = "cronie"  // a % ends the command, and \% is a %
	debianCron  cronDialect = "debian"  // the same, and \\ is one backslash
	busyboxCron cronDialect = "busybox" // a % is nothing special, but any # starts a comment
)

var cronDialects = []cronDialect{cronie, debianCron, busyboxCron}

var (
	percentWithBackslashes = regexp.MustCompile(`\\*%`)
	backslashesBeforeText  = regexp.MustCompile(`\\+%?`)
	secretReference        = regexp.MustCompile(`\{\{secrets\..*?\}\}`)
)

// format returns what a crontab must have for the shell to get the command. With a refusal, that is never written.
func (d cronDialect) format(command string) (formatted, refusal string) {
	command = strings.Trim(command, " \t")
	switch {
	case strings.ContainsAny(command, "\r\n"):
		return "", "a secret has a line end, which a crontab can't hold: have the job read it from a file"
	case d == busyboxCron:
		return formatForBusybox(command)
	}
	command, ambiguous := withoutEscapedPercents(command)
	if ambiguous {
		refusal = `the command has \% in quotes, where a shell would keep the backslash: ` +
			`write % alone, which is escaped for you, or move the command to a script`
	}
	if d == debianCron {
		command = backslashesBeforeText.ReplaceAllStringFunc(command, doubleBackslashes)
	}
	return strings.ReplaceAll(command, "%", `\%`), refusal
}

func formatForBusybox(command string) (formatted, refusal string) {
	hash := strings.IndexByte(command, '#')
	switch {
	case hash >= 0 && (!strings.HasSuffix(command[:hash], " ") || isQuoted(command[:hash])):
		return "", "busybox's crond would cut the command at its #: move the command to a script"
	case strings.HasSuffix(command, `\`):
		return "", "busybox's crond would join the next line to a command that ends in a backslash: remove that"
	}
	return command, ""
}

// doubleBackslashes leaves a single one alone, unless it is before a %: Debian's cron passes that on as it is.
func doubleBackslashes(run string) string {
	if run == `\` {
		return run
	}
	return strings.ReplaceAll(run, `\`, `\\`)
}

// withoutEscapedPercents turns \% into %. Outside quotes a shell does the same. Inside them it is ambiguous whether
// the backslash was meant for cron or for the program.
func withoutEscapedPercents(command string) (plain string, ambiguous bool) {
	var kept strings.Builder
	from := 0
	for _, run := range percentWithBackslashes.FindAllStringIndex(command, -1) {
		percent := run[1] - 1
		if backslashes := percent - run[0]; backslashes%2 == 1 {
			kept.WriteString(command[from : percent-1])
			from = percent
			ambiguous = ambiguous || isQuoted(command[:run[0]])
		}
	}
	return kept.String() + command[from:], ambiguous
}

// isQuoted reports whether what follows this start of a command is in quotes or in ${}.
func isQuoted(start string) bool {
	closers := []byte{0} // what ends each construct that is open
	for i := 0; i < len(start); i++ {
		inner := closers[len(closers)-1]
		switch closer := closerOf(start[i:], inner); {
		case start[i] == inner:
			closers = closers[:len(closers)-1]
		case inner == '\'':
		case start[i] == '\\':
			i++
		case closer != 0:
			closers = append(closers, closer)
		}
	}
	return strings.IndexByte(`'"}`, closers[len(closers)-1]) >= 0
}

// closerOf returns what ends the construct that text starts with, or 0 if it starts none within inner.
func closerOf(text string, inner byte) byte {
	switch {
	case strings.HasPrefix(text, "$("):
		return ')'
	case strings.HasPrefix(text, "${"):
		return '}'
	case text[0] == '"', text[0] == '`', text[0] == '\'' && inner != '"':
		return text[0]
	}
	return 0
}

// escapePercents is how people, and entries that earlier releases wrote, write a command for any cron.
func escapePercents(command string) string {
	return strings.NewReplacer(`\%`, `\%`, "%", `\%`).Replace(command)
}

// variants are the ways in which a crontab may have a command, rightly or not.
func variants(command string) []string {
	command = strings.Trim(command, " \t")
	all := []string{command, escapePercents(command)}
	for _, d := range cronDialects {
		formatted, _ := d.format(command)
		all = append(all, formatted)
	}
	return slices.DeleteFunc(sortedSet(all), func(formatted string) bool { return formatted == "" })
}

// withAnySecrets returns shell patterns for a command, whatever values its secrets had.
func withAnySecrets(command string) []string {
	var patterns []string
	for _, formatted := range variants(command) {
		patterns = append(patterns, strings.Join(exactly(secretReference.Split(formatted, -1)), "*"))
	}
	return patterns
}

// exactly returns a shell pattern for each text.
func exactly(texts []string) []string {
	patterns := make([]string, len(texts))
	for i, text := range texts {
		patterns[i] = literalPattern(text)
	}
	return patterns
}

// literalPattern is a shell pattern that matches only that text. Shells differ on a backslash outside brackets.
var literalPattern = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", `\`, `[\\]`).Replace

// patternLines has one pattern on each line. One with a newline could match no line of a crontab, so it is left out.
func patternLines(patterns []string) string {
	hasNewline := func(pattern string) bool { return strings.Contains(pattern, "\n") }
	return strings.Join(slices.DeleteFunc(sortedSet(patterns), hasNewline), "\n")
}
