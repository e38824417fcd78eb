package cd

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const redacted = "********"

// cleanRepoURL drops a URL's credentials and query. Of an ssh URL it keeps the login, which git
// needs and which is no secret, when that is the customary "git".
func cleanRepoURL(repo string) string {
	scheme, rest, hasScheme := strings.Cut(repo, "://")
	if hasScheme {
		scheme += "://"
	} else {
		scheme, rest = "", repo
	}
	if strings.HasPrefix(rest, "/") {
		return repo
	}
	// A password may hold /, ? or @ unescaped, so the user part runs to the last @ unless it is plainly in the path.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user := rest[:at]
		before, _, inPath := strings.Cut(user, "/")
		after, _, hasPath := strings.Cut(rest[at+1:], "/")
		switch {
		case user == "git" && !strings.HasPrefix(scheme, "http"):
		case inPath && strings.Contains(before, ".") && !strings.ContainsAny(before, ":@") && (!hasPath || !strings.Contains(after, ".")):
		default:
			rest = rest[at+1:]
		}
	}
	if query := strings.IndexAny(rest, "?#"); query >= 0 {
		rest = rest[:query]
	}
	return scheme + rest
}

// The patterns are compiled on first use, to keep them out of every command's start-up.
var (
	urlPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[a-zA-Z][a-zA-Z0-9+.-]*://(?:[^\\s\"`<>/]*@)?[^\\s\"'`<>]+|[^\\s\"'`<>/:@]+:[^\\s\"'`<>/@]+@[\\w.-]+[:/(]")
	})
	flagPattern = sync.OnceValue(func() *regexp.Regexp {
		const flags = `set(?:-[a-z]+)?|(?:ext|tla)-(?:str|code)|from-literal|[a-z-]*(?:password|token|secret|key)|username|env|var`
		// A value runs to white space, except inside quotes or a JSON value's brackets.
		const value = `(?:"(?:\\.|[^"\\])*"|'[^']*'|\{[^` + "`" + `\n]*\}|\[[^` + "`" + `\n]*\]|\\.|\S)+`
		return regexp.MustCompile(`(--(?:` + flags + `)(?:=|["']?,?\s+))` + value)
	})
	headerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(authorization:\s*(?:bearer|basic|token)\s+|(?:password|passwd|token|secret|key)=)[^\s"']+`)
	})
)

const longestMessage = 8 << 10

// redact strikes from a message the app's own secrets, the credentials of URLs, and the values of flags such as --set.
func (o *object) redact(message string) string {
	if message == "" || strings.HasPrefix(message, "successfully synced (") && !strings.ContainsAny(message, ":=") {
		return message // nearly all are this, which isn't worth reading the values for
	}
	secrets := o.secrets()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		message = strings.ReplaceAll(message, secret, redacted)
	}
	if message = redactText(message); len(message) > longestMessage {
		message = strings.ToValidUTF8(message[:longestMessage], "") + "…"
	}
	return message
}

func redactText(text string) string {
	if strings.ContainsAny(text, "@?") {
		text = urlPattern().ReplaceAllStringFunc(text, cleanRepoURL)
	}
	if strings.Contains(text, "--") {
		// CD shows a command between backticks without quoting its words, so there a value runs to the next flag.
		parts := strings.Split(text, "`")
		for i := 1; i < len(parts); i += 2 {
			words := strings.Split(parts[i], " --")
			for j, word := range words {
				if flag, _, hasValue := strings.Cut(word, " "); j > 0 && hasValue && strings.HasPrefix(flag, "set") && !strings.Contains(flag, "=") {
					words[j] = flag + " " + redacted
				}
			}
			parts[i] = strings.Join(words, " --")
		}
		text = strings.Join(parts, "`")
		text = flagPattern().ReplaceAllString(text, "${1}"+redacted)
	}
	if strings.ContainsAny(text, "=:") {
		text = headerPattern().ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}
