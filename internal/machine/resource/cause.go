package resource

import (
	"regexp"
	"strings"
	"sync"
)

// SameCause reports whether two details have one cause. What stands before the first colon is our own finding, such
// as "exit 1" or a mode, and must be equal. The rest is a program's words, whose counts, times and ids may differ.
func SameCause(a, b string) bool {
	return a == b || SameFinding(a, b) && gist(a) == gist(b)
}

// SameFinding reports whether two details differ only in a program's words.
func SameFinding(a, b string) bool {
	findingA, _, _ := strings.Cut(a, ": ")
	findingB, _, _ := strings.Cut(b, ": ")
	return findingA == findingB
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+`) })

// movingWord matches a number with any unit, an id in hex, and the words of dates and durations.
var movingWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d.*|[0-9a-f]*\d[0-9a-f]{2,}|[0-9a-f]{2,}\d[0-9a-f]*` +
		`|(mon|tues?|wed|wednes|thu|thurs|fri|sat|satur|sun)(day)?|[ap]m` +
		`|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?` +
		`|sep(tember)?|oct(ober)?|(nov|dec)(ember)?` +
		`|(sec|second|min|minute|hour|day|week|month|year|byte)s?|ms|[kmgt]i?b)$`)
})

// namesCode has the words after which a number says what went wrong, and not how much.
var namesCode = map[string]bool{
	"code": true, "curl": true, "errno": true, "error": true, "exit": true,
	"http": true, "signal": true, "status": true,
}

// httpVersions stand between that word and its code.
var httpVersions = strings.NewReplacer("http/1.0", "http", "http/1.1", "http", "http/2", "http", "http/3", "http")

// gist is a detail without what moves by itself. It ends before the place where a long one may have been cut.
func gist(detail string) string {
	const longestGist = maxDetail / 2
	const longestCode = 3
	var kept []string
	var previous string
	detail = httpVersions.Replace(strings.ToLower(detail))
	for _, word := range words().FindAllString(detail, -1) {
		isCode := namesCode[previous] && len(word) <= longestCode
		if isCode || !movingWord().MatchString(word) {
			kept = append(kept, strings.TrimSuffix(word, "s")) // "1 job", "2 jobs"
		}
		previous = word
	}
	joined := strings.Join(kept, " ")
	return joined[:min(len(joined), longestGist)]
}
