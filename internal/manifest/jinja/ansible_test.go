package jinja_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// askAnsible gives nil for a template that fails there.
func askAnsible(t *testing.T, cases []templateCase) (texts []*string) {
	input, err := json.Marshal(cases)
	testbed.Must(t, err)
	ansible := exec.Command(testbed.AnsiblePython(t), "testdata/oracle.py")
	home := testbed.Dir(t)
	ansible.Env = []string{"HOME=" + home, "LC_ALL=C.UTF-8", "ANSIBLE_HOME=" + home, "ANSIBLE_DEPRECATION_WARNINGS=0"}
	ansible.Stdin = bytes.NewReader(input)
	var said bytes.Buffer
	ansible.Stderr = &said
	output, err := ansible.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	testbed.Must(t, json.Unmarshal(output, &texts))
	return texts
}

// A tally counts the templates that Ansible renders.
type tally struct{ same, refused int }

// compare fails for each template that we render otherwise than Ansible, or that we refuse for no allowed reason.
func compare(t *testing.T, cases []templateCase, mayRefuse func(error) bool) (count tally) {
	for i, want := range askAnsible(t, cases) {
		switch got, err := cases[i].render(t); {
		case want == nil && err == nil:
			t.Errorf("%.300q\n got: %.300q, and Ansible fails", cases[i].Text, got)
		case want == nil:
		case err == nil && got == *want:
			count.same++
		case err != nil && mayRefuse(err):
			count.refused++
		default:
			t.Errorf("%.600q\n got: %.600q, %v\nwant: %.600q", cases[i].Text, got, err, *want)
		}
	}
	t.Logf("of %d, Ansible renders %d, and we refuse %d of those", len(cases), count.same+count.refused, count.refused)
	return count
}

func never(error) bool { return false }

// Each line of cases.txt is a template, with \n for a line's end.
func TestItRendersAsAnsibleDoes(t *testing.T) {
	t.Parallel()
	var cases []templateCase
	for line := range strings.Lines(read(t, "testdata/cases.txt")) {
		cases = append(cases, caseOf(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), `\n`, "\n")))
	}
	if count := compare(t, cases, never); count.same < len(cases)/2 {
		t.Errorf("only %d cases rendered", count.same)
	}
}

// A grammar has the ways to write an expression of each type.
type grammar map[string][]string

var placeholder = regexp.MustCompile(`<[a-z]{3,}>`)

func readGrammar(t *testing.T) grammar {
	g := grammar{}
	for line := range strings.Lines(read(t, "testdata/grammar.txt")) {
		if name, ways, isRule := strings.Cut(strings.TrimSpace(line), ": "); isRule && line[0] != '#' {
			g["<"+name+">"] = append(g["<"+name+">"], strings.Split(ways, " ¦ ")...)
		}
	}
	return g
}

func (g grammar) generate(random *rand.Rand, name string, depth int) string {
	ways := g[name]
	if !slices.Contains([]string{"<any>", "<data>", "<number>", "<top>"}, name) { // which only choose a type
		if depth--; random.IntN(3) > depth {
			ways = slices.DeleteFunc(slices.Clone(ways), placeholder.MatchString)
		}
	}
	return placeholder.ReplaceAllStringFunc(ways[random.IntN(len(ways))], func(inner string) string {
		return g.generate(random, inner, depth)
	})
}

// isStatedLimit is for the cases that the manual says we refuse.
func isStatedLimit(err error) bool {
	return regexp.MustCompile(`64 bits|state can't|state writes only|writes an anchor`).MatchString(err.Error())
}

func TestRandomExpressionsRenderAsInAnsible(t *testing.T) {
	t.Parallel()
	const perSeed = 2000
	g := readGrammar(t)
	for seed := range fixture.Seeds(1) {
		random := rand.New(rand.NewPCG(seed, 28))
		cases := make([]templateCase, perSeed)
		for i := range cases {
			cases[i] = caseOf("= {{ " + g.generate(random, "<top>", 3+i%2) + " }}")
		}
		if count := compare(t, cases, isStatedLimit); count.same < perSeed*9/10 {
			t.Errorf("seed %d: only %d expressions rendered", seed, count.same)
		}
	}
}

var valuesOfEachType = []string{"none", "true", "2", "-1.5", "'a b'", "[2, 1]", "('a', 'b')", "{'a': 1}"}

// What is ill-typed may be refused, but must not render otherwise.
func TestEachBuiltinTakesEachTypeAsAnsibleDoesOrNotAtAll(t *testing.T) {
	t.Parallel()
	filters, tests, methods := jinja.Builtins()
	var cases []templateCase
	for link, names := range map[string]map[string][]string{" | ": filters, " is ": tests, ".": methods} {
		for name := range names {
			for _, call := range callsOf(link, name) {
				c := caseOf("{% set v = " + call[0] + " %}= {{ v" + call[1] + " }}")
				if _, err := c.render(t); err == nil {
					cases = append(cases, c)
				}
			}
		}
	}
	if count := compare(t, cases, never); count.same < 1000 {
		t.Errorf("only %d calls rendered", count.same)
	}
}

// callsOf has pairs of a subject and what follows it.
func callsOf(link, name string) (calls [][2]string) {
	then := ""
	if slices.Contains([]string{"union", "intersect", "difference", "symmetric_difference"}, name) {
		then = " | map('string') | sort" // Ansible's order is by chance
	}
	for _, subject := range valuesOfEachType {
		for _, argument := range append([]string{""}, valuesOfEachType...) {
			calls = append(calls, [2]string{subject, fmt.Sprintf("%s%s(%s)%s", link, name, argument, then)})
		}
	}
	return calls
}

func TestEachOptionOfAFilterOrATestIsComparedWithAnsible(t *testing.T) {
	compared := read(t, "testdata/cases.txt") + read(t, "testdata/grammar.txt")
	filters, tests, _ := jinja.Builtins()
	for name, options := range filters {
		tests[name] = slices.Concat(tests[name], options)
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		for _, option := range tests[name] {
			if !strings.Contains(compared, option+"=") {
				t.Errorf("no case gives %s its %s", name, option)
			}
		}
	}
}

// The roles are those of the collections in Debian's package ansible. Each template gets its role's defaults.
func TestTheTemplatesOfPublicRolesRenderAsInAnsible(t *testing.T) {
	t.Parallel()
	var cases []templateCase
	err := filepath.WalkDir(testbed.AnsibleCollections(t), func(path string, _ fs.DirEntry, err error) error {
		role, _, isTemplate := strings.Cut(path, "/templates/")
		if isTemplate && strings.Contains(role, "/roles/") && strings.HasSuffix(path, ".j2") {
			defaults, _ := filepath.Glob(role + "/defaults/main.y*ml")
			variables, _ := filepath.Glob(role + "/vars/main.y*ml")
			text := strings.Replace(read(t, path), `_blocks: "true"`, "_blocks: True", 1) // only we take both
			c := templateCase{Text: text, Folder: filepath.Dir(path)}
			c.Values = slices.Concat([]string{"testdata/values.yaml"}, defaults, variables)
			cases = append(cases, c.withMissingValues(t))
		}
		return err
	})
	testbed.Must(t, err)
	count := compare(t, cases, func(err error) bool {
		t.Log(err)
		return true
	})
	if count.same < 80 || count.refused*20 > count.same+count.refused {
		t.Errorf("%d templates are the same, and %d are refused", count.same, count.refused)
	}
}

// withMissingValues gives text to each variable that the role leaves to its user or its tasks.
func (c templateCase) withMissingValues(t *testing.T) templateCase {
	missing := regexp.MustCompile(`^(\w+) is undefined$`)
	values := ""
	for {
		_, err := c.render(t)
		match := missing.FindStringSubmatch(fmt.Sprint(err))
		if match == nil || strings.Contains(values, "\n"+match[1]+":") {
			return c
		}
		values += fmt.Sprintf("\n%s: some-%[1]s", match[1])
		file := filepath.Join(testbed.Dir(t), "more.yaml")
		testbed.Write(t, file, values, 0o644)
		c.Values = append(c.Values, file)
	}
}
