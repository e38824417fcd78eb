package bench

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

const compositeSize = 50

// A fleet is a graph of units in composites of 50, with about two dependencies each: on earlier
// units of the same composite, and now and then on one of an earlier composite.
type fleet [][]int

func newFleet(units int) fleet {
	random := rand.New(rand.NewPCG(1, 2))
	needs := make(fleet, units)
	for unit := range needs {
		first := unit - unit%compositeSize
		for range min(2, unit-first) {
			needs[unit] = append(needs[unit], first+random.IntN(unit-first))
		}
		if first > 0 && unit-first > 5 && random.IntN(10) == 0 {
			needs[unit] = append(needs[unit], random.IntN(first))
		}
	}
	return needs
}

const manifestUnit = `      u%d:
        type: task
        completion_check: test -e u%[1]d
        command: touch u%[1]d
        depends_on: [%s]
`

func (f fleet) manifest() string {
	var text strings.Builder
	text.WriteString("resources:\n")
	for unit, needs := range f {
		if unit%compositeSize == 0 {
			fmt.Fprintf(&text, "  c%d:\n    type: composite\n    resources:\n", unit/compositeSize)
		}
		references := make([]string, len(needs))
		for i, other := range needs {
			references[i] = fmt.Sprintf("/c%d/u%d", other/compositeSize, other)
		}
		fmt.Fprintf(&text, manifestUnit, unit, strings.Join(references, ", "))
	}
	return text.String()
}

const openTofuResource = `resource "terraform_data" "u%d" {
  input = "touch u%[1]d"
  depends_on = [%s]
}
`

func (f fleet) openTofu() string {
	var text strings.Builder
	for unit, needs := range f {
		references := make([]string, len(needs))
		for i, other := range needs {
			references[i] = fmt.Sprint("terraform_data.u", other)
		}
		fmt.Fprintf(&text, openTofuResource, unit, strings.Join(references, ", "))
	}
	return text.String()
}

const openTofuStateFile = `{
"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "bench", "outputs": {}, "resources": [%s]}`

const openTofuStateResource = `{"mode": "managed", "type": "terraform_data", "name": "u%d",
"provider": "provider[\"terraform.io/builtin/terraform\"]",
"instances": [{"schema_version": 0, "attributes": {"id": "%[1]d", "input": {"value": "touch u%[1]d", "type": "string"},
"output": {"value": "touch u%[1]d", "type": "string"}, "triggers_replace": null}}]}`

// openTofuState is what applying that would leave, which takes OpenTofu itself many minutes to write.
func (f fleet) openTofuState() string {
	resources := make([]string, len(f))
	for unit := range f {
		resources[unit] = fmt.Sprintf(openTofuStateResource, unit)
	}
	return fmt.Sprintf(openTofuStateFile, strings.Join(resources, ","))
}

// projectOfIncludes splits the manifest into files of 1,000 composites, since one file may hold only 32 MiB.
func (f fleet) projectOfIncludes(b *testing.B) (dir string) {
	dir = testbed.Dir(b)
	var names []string
	for composites := range slices.Chunk(strings.Split(f.manifest(), "\n  c")[1:], 1000) {
		name := fmt.Sprintf("part%d.yaml", len(names))
		names = append(names, name)
		testbed.Write(b, filepath.Join(dir, name), "resources:\n  c"+strings.Join(composites, "\n  c")+"\n", 0o644)
	}
	testbed.Write(b, dir+"/state.yaml", "resources: {}\nincludes: ["+strings.Join(names, ", ")+"]", 0o644)
	return dir
}
