package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

const doublings = 59

// doubling follows a first parameter x0 with more, each of which is THIS, and is made of the LAST before it.
func doubling(first, next string) string {
	text := first + "\n"
	for i := 1; i <= doublings; i++ {
		names := strings.NewReplacer("THIS", fmt.Sprint("x", i), "LAST", fmt.Sprint("x", i-1))
		text += names.Replace(next) + "\n"
	}
	return text
}

func forEach(count int) string {
	var items strings.Builder
	for i := range count {
		fmt.Fprint(&items, "i", i, ", ")
	}
	return "for_each: [" + items.String() + "]"
}

// manyTasks is a resource that makes that many units.
func manyTasks(count int) string { return "{type: task, command: x, " + forEach(count) + "}" }

// oversized has manifests that would grow past a limit, by what the refusal says.
func oversized() map[string]string {
	return map[string]string{
		"50,000,000 YAML nodes": doubling(
			"resources: {}\nparams:\n  x0: &x0 [a]",
			"  THIS: &THIS [*LAST, *LAST]"),
		"100,000 substitutions": doubling(
			"resources: {a: {type: '{{params.x59}}'}}\nparams:\n  x0: ''",
			"  THIS: '{{params.LAST}}{{params.LAST}}'"),
		"1,000,000 items": doubling(
			"resources: {a: {tags: '{{params.x59}}'}}\nparams:\n  x0: []",
			"  THIS: ['{{params.LAST}}', '{{params.LAST}}']"),

		"contains itself":             "resources: &self {a: {type: composite, resources: *self}}",
		"includes itself":             "includes: [state.yaml]\nresources: {}",
		"recipe self includes itself": "resources: {a: {type: recipe, recipe: self}}",
		"1,000,000":                   "resources: {a: {type: recipe, recipe: x59}}",
		"256 MiB":                     "resources: {a: {type: file, path: /a, source: huge}}",

		"64 levels": "resources: " +
			strings.Repeat("{a: {type: composite, resources: ", 65) + "{}" + strings.Repeat("}}", 65),
		"1,000,000 units": "resources:\n" +
			"  a: {type: composite, " + forEach(2000) + ", resources: {b: " + manyTasks(2000) + "}}",
		"32 MiB for one YAML file: split it into includes": "resources:\n" +
			strings.Repeat("  a: {type: task}\n", 2_000_000),
		"limit of 10,000,000 edges": "resources:\n" +
			"  a: " + manyTasks(3163) + "\n" +
			"  b: " + strings.Replace(manyTasks(3163), "{", "{depends_on: [a], ", 1),
		"10,000,000 edges": "resources:\n" +
			"  a: {type: composite, resources: {u: " + manyTasks(4000) + "}}\n" +
			"  b: {type: composite, depends_on: [a], resources: {u: " + manyTasks(4000) + "}}",
	}
}

// writeOversizedInputs writes the recipes and the source that those manifests name.
func (p *project) writeOversizedInputs() {
	p.write("recipes/self.yaml", "resources: {a: {type: recipe, recipe: self}}")
	p.write("recipes/x0.yaml", "resources: {a: {type: task, command: x}}")
	const twice = "resources: {a: {type: recipe, recipe: x%d}, b: {type: recipe, recipe: x%[1]d}}"
	for i := 1; i <= doublings; i++ {
		p.write(fmt.Sprintf("recipes/x%d.yaml", i), fmt.Sprintf(twice, i-1))
	}
	p.write("huge", "")
	testbed.Must(p.t, os.Truncate(p.path("huge"), 300<<20))
}

func TestLimitsAreRefusedUnderAMemoryCap(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector needs more address space than the cap")
	}
	t.Parallel()
	for refusal, manifest := range oversized() {
		p := newProject(t, manifest)
		p.writeOversizedInputs()
		p.command("sh", "-c", "ulimit -d 262144; ulimit -t 20; exec state load").ends(1, refusal)
	}
}
