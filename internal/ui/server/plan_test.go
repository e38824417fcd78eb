package server

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlans(t *testing.T) {
	s := newSite(t).fill()
	s.want(200, "GET /v1/plan?target=after&dependencies=all", "", `"reason":"dependency","cause":"after@localhost"`)
	s.want(200, "GET /v1/plan?operation=preview&target=after", "", `"commands":"x"`)
	s.want(200, "GET /v1/plan?operation=destroy&all", "", `"phases":[]`)
	s.want(400, "GET /v1/plan?operation=destroy", "", "needs targets")
	s.want(400, "GET /v1/plan?ghosts=first&ghosts=last", "", "both")
	s.want(400, "GET /v1/plan?target=nope", "", "no unit")
	s.want(400, "GET /v1/plan?machine=nope", "", "no machine")
	s.want(400, "GET /v1/plan?targets=after", "", "no option")
}

func TestAPlanRefusesEveryEmptyValue(t *testing.T) {
	s := newSite(t).fill()
	for _, key := range planKeys {
		s.want(400, "GET /v1/plan?"+key+"=", "", "was given an empty value")
	}
	s.want(400, "GET /v1/plan?machine", "", "--machine was given an empty value")
	s.want(400, "GET /v1/plan?machine=localhost&machine=", "", "--machine was given an empty value")
	s.want(400, "GET /v1/plan?operation=destroy&all=", "", "--all was given an empty value")
}

func TestAnEmptyBoxOfThePlanPageIsNotGiven(t *testing.T) {
	s := newSite(t).fill()
	s.wantPage(200, "/plan?operation=update&target=&machine=&tag=", "2 steps")
	s.wantPage(200, "/plan?operation=update&target=+noisy+&machine=localhost&tag=", "1 step.")
	s.wantPage(200, "/plan?operation=destroy&target=&machine=&tag=", "No steps are known, but")
	s.wantPage(200, "/plan?operation=sideways", `role="alert"><pre>the operation can`)
}

func TestPagingThroughAPlanShowsWhatHasChanged(t *testing.T) {
	s := newSite(t)
	var manifest strings.Builder
	manifest.WriteString("resources:\n")
	for i := range planLinesPerPage + 1 {
		fmt.Fprintf(&manifest, "  t%03d: {type: task, command: x}\n", i)
	}
	s.Load(manifest.String())
	s.wantPage(200, "/plan", `href="?from=200" rel="next"`)
	s.wantPage(200, "/plan?from=200", "t200@localhost")
	s.Record("deployed", "t000")
	s.wantPage(200, "/plan?from=0", "200 steps")
}
