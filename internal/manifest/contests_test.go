package manifest

import "testing"

func TestLinesAndPackagesThatWouldUndoEachOtherAreAnError(t *testing.T) {
	const (
		line     = "type: line, path: /f, "
		packages = "type: package, packages: "
		accepted = "a@localhost b@localhost"
	)
	for _, c := range [][3]string{
		{packages + "[dma]", packages + "[b], allow_remove: [dma]", "…b@localhost may remove the package dma"},
		{packages + "[dma], state: absent", packages + "[b], allow_remove: [dma]", accepted},
		{line + "match: ^a=, line: a=0", line + "match: '^a ?=', line: a=1", `…would take the line "a=1" out of /f`},
		{line + "line: a=0", line + "match: ^a=, line: a=1", `…b@localhost would take the line "a=0"`},
		{line + "line: a=0", line + "line: a=0, state: absent", `…b@localhost would take the line "a=0"`},
		{line + "match: ^a=, line: a=0", line + "match: '^a ?=', line: a=0", accepted},
		{line + "match: ^a=, line: a=0, section: x", line + "match: ^a=, line: a=1, section: z", accepted},
	} {
		wantOutline(t, project(t, "resources: {a: {"+c[0]+"}, b: {"+c[1]+"}}"), c[2])
	}
}
