package osv

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// A Severity is one of severities, or empty for what isn't rated.
type Severity string

var severities = []Severity{"negligible", "low", "medium", "high", "critical"}

func worse(a, b Severity) Severity {
	if slices.Index(severities, b) > slices.Index(severities, a) {
		return b
	}
	return a
}

var synonyms = map[string]Severity{"unimportant": "negligible", "moderate": "medium", "important": "high"}

func named(word string) Severity {
	word = strings.ToLower(strings.TrimRight(word, "*")) // Debian's stars say where a rating came from
	if slices.Contains(severities, Severity(word)) {
		return Severity(word)
	}
	return synonyms[word]
}

type score struct {
	Type  string `json:"type"`
	Score string `json:"score"`
}

// A rating is in a part of a record that each database shapes as it likes.
type rating struct {
	Urgency  json.RawMessage `json:"urgency"`
	Priority json.RawMessage `json:"ubuntu_priority"`
	Severity json.RawMessage `json:"severity"`
}

func (r rating) severity() Severity {
	word := func(value json.RawMessage) Severity { return named(strings.Trim(string(value), `"`)) }
	return cmp.Or(word(r.Urgency), word(r.Priority), word(r.Severity))
}

// severity prefers the distribution's own word to a CVSS score, since that is about its build.
func (r *record) severity(entry affected) Severity {
	var own, scored Severity
	for _, s := range slices.Concat(entry.Scores, r.Scores) {
		own = cmp.Or(own, named(s.Score))
		scored = worse(scored, ofVector(s.Score))
	}
	heading, _, _ := strings.Cut(r.Summary, ":")
	return cmp.Or(entry.Rating.severity(), own, named(heading), r.Database.severity(), scored)
}

func ofVector(vector string) Severity {
	var points float64
	if v, err := cvss31.ParseVector(vector); err == nil {
		points = v.BaseScore()
	} else if v, err := cvss30.ParseVector(vector); err == nil {
		points = v.BaseScore()
	} else if v, err := cvss40.ParseVector(vector); err == nil {
		points = v.Score()
	}
	word, _ := cvss31.Rating(points)
	return named(word)
}
