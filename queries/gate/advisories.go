package gate

import (
	"slices"
	"strings"

	"github.com/state/state/db/reader"
)

// matchesTopic is what a question reads of the facts through the packages that advisories affect.
func (i *inquiry) matchesTopic() (t topic, isRead bool) {
	reads := func(table string) bool {
		return slices.ContainsFunc(i.usage.Reads, func(r reader.Read) bool { return strings.EqualFold(r.Table, table) })
	}
	isOfHistory := i.At == nil && reads("internal_installations")
	kinds := append(i.factKindsRead(), "packages")
	return topic{isNeeded: true, hasHistory: isOfHistory, needsOnlyRows: true, factKinds: kinds},
		reads("build_match") || reads("vulnerabilities")
}

// addAdvisoryGaps has only those of the present, since advisories that are read late still tell of the past.
func (s search) addAdvisoryGaps() {
	if !s.topic.isNeeded && s.At != nil {
		return
	}
	if len(s.column(`SELECT 1 FROM advisory_poll`, nil)) == 0 {
		if s.topic.isNeeded {
			s.addNothingSeen("advisories")
		}
		return
	}
	s.add(`SELECT * FROM (` + s.gapsNowSQL() + `) WHERE machine IS NOT NULL`)
	if s.topic.isNeeded && (s.topic.hasHistory || s.At != nil) {
		s.add(readSQL("past_without_advisories.sql"))
	}

	s.places = places{} // the rest bears on every machine
	s.add(`SELECT * FROM (` + s.gapsNowSQL() + `) WHERE machine IS NULL`)
	if s.Query.IsShipped() && s.given("cve") != "" {
		s.values["cve"] = s.Values["cve"]
		s.add(readSQL("unknown_cve.sql"))
		s.noteLateStart()
	}
}

// noteLateStart is for a question without a start, to which the time before the first poll is otherwise no gap.
func (s search) noteLateStart() {
	if s.given("since") != "" {
		return
	}
	for _, began := range s.column(readSQL("published_before_facts.sql"), s.values) {
		s.found.Notes = append(s.found.Notes,
			"it was published before any machine's packages were seen, so exposure before "+began+" is not known")
	}
}
