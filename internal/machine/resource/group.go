package resource

import (
	"cmp"
	_ "embed"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/group.sh
var groupShell string

// A Group is a group of accounts.
type Group struct {
	Name        string `json:"name" doc:"Its name; by default the resource's."`
	GID         *int   `json:"gid,omitempty" doc:"Its number."`
	SystemGroup bool   `json:"system_group,omitempty" doc:"Create it as a system group."`
	State       string `json:"state" enum:"present,absent" doc:"By default present."`
}

func (g *Group) traits() traits {
	can := traits{applier: g, claimant: g, name: &g.Name, makesNotes: true}
	can.prober = compared{func() string { return userLookupShell + groupShell + g.settings() }}
	if g.State != "absent" {
		can.remover = g
		can.surveyor = g
	}
	return can
}

// Normalize implements Fields.
func (g *Group) Normalize() []Problem {
	g.State = cmp.Or(g.State, "present")
	if !isWord(g.Name) || strings.Contains(g.Name, ":") || strings.Trim(g.Name, "0123456789") == "" {
		return problem("name", "%q is not a group's name", g.Name)
	}
	return nil
}

func (g *Group) claim() Claim { return Claim{Kind: "group", Name: g.Name} }

func (g *Group) footprint() Footprint { return Footprint{Claims: []Claim{g.claim()}} }

func (g *Group) settings() string {
	var gid string
	if g.GID != nil {
		gid = strconv.Itoa(*g.GID)
	}
	return shell.Set("name", g.Name, "gid", gid,
		"system", shell.Flag(g.SystemGroup), "absent", shell.Flag(g.State == "absent"))
}

func (g *Group) survey() string {
	return g.startScript(false) + surveyPart(Part{Claim: g.claim()}, "survey_group")
}

func (g *Group) startScript(preview bool) string {
	return unlessPreview(preview, differencesShell, userLookupShell, groupShell) + g.settings()
}

func (g *Group) applyScript(change ApplyInput) string {
	return g.startScript(change.Preview) + setList("ignored", change.Untouched...) + "apply_group\n"
}

func (g *Group) removeScript(removal Removal) string {
	return g.startScript(removal.Preview) + "undo_group\n"
}
