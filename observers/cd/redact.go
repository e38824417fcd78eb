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
		host, _, inPath := strings.Cut(user, "/")
		_, port, hasColon := strings.Cut(host, ":")
		isPort := !hasColon || port != "" && strings.Trim(port, "0123456789") == ""
		switch {
		case user == "git" && !strings.HasPrefix(scheme, "http"):
		case inPath && isPort && strings.Contains(host, ".") && !strings.Contains(host, "@"):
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
		return regexp.MustCompile("[a-zA-Z][a-zA-Z0-9+.-]*://[^\\s\"'`<>]+|[^\\s\"'`<>/:@]+:[^\\s\"'`<>/@]+@[\\w.-]+[:/]")
	})
	flagPattern = sync.OnceValue(func() *regexp.Regexp {
		const flags = `set(?:-[a-z]+)?|(?:ext|tla)-(?:str|code)|from-literal|[a-z-]*(?:password|token|secret|key)|username|env|var`
		// A value runs to white space, except inside quotes or a JSON value's brackets.
		const value = `(?:"(?:\\.|[^"\\])*"|'[^']*'|\{[^` + "`" + `\n]*\}|\[[^` + "`" + `\n]*\]|\\.|\S)+`
		return regexp.MustCompile(`(--(?:` + flags + `)(?:=|["']?,?\s+))` + value)
	})
	headerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(authorization:\s*(?:bearer|basic|token)\s+|\b(?:password|passwd|token|secret)=)[^\s"']+`)
	})
)

const longestMessage = 8 << 10

// redact strikes from a message the values that the app hands to its tools, the credentials of
// URLs, and the values of flags such as --set.
func (s *objectSpec) redact(message string) string {
	var secrets []string
	for _, source := range s.declaredSources() {
		jsonnet := source.Directory.Jsonnet
		for _, parameter := range slices.Concat(source.Helm.Parameters, source.Plugin.Env, source.Plugin.Parameters, jsonnet.ExtVars, jsonnet.TLAs) {
			for _, value := range []any{parameter.Value, parameter.String} {
				if text, ok := value.(string); ok && len(text) >= 8 { // shorter ones, such as "true", are ordinary words
					secrets = append(secrets, text)
				}
			}
		}
		if _, rest, ok := strings.Cut(source.RepoURL, "://"); ok && strings.Contains(rest, "@") {
			user := rest[:strings.LastIndexByte(rest, '@')]
			if password := user[strings.IndexByte(user, ':')+1:]; len(password) >= 8 {
				secrets = append(secrets, password)
			}
		}
	}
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
		text = flagPattern().ReplaceAllString(text, "${1}"+redacted)
	}
	if strings.ContainsAny(text, "=:") {
		text = headerPattern().ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}
