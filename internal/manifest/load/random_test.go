package load_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

type resource struct {
	Type      string               `json:"type"`
	Command   string               `json:"command,omitempty"`
	Destroy   string               `json:"destroy,omitempty"`
	Settle    string               `json:"settle,omitempty"`
	When      string               `json:"when,omitempty"`
	Machine   []string             `json:"machine,omitempty"`
	ForEach   *[]int               `json:"for_each,omitempty"`
	DependsOn []string             `json:"depends_on,omitempty"`
	Triggers  []string             `json:"triggers,omitempty"`
	Resources map[string]*resource `json:"resources,omitzero"`
}

// A randomProject has one composite in each included file, and dense references between and within them.
type randomProject struct {
	*rand.Rand
	files []*resource
	paths []string // that may be referred to
}

var machines = []string{"m0", "m1", "m2", "m3", "m4", "m5"}

const randomManifest = `
machines: {m0: &m {exec: [env]}, m1: *m, m2: *m, m3: *m, m4: *m, m5: *m}
includes: [c0.yaml, c1.yaml, c2.yaml]
resources: {}`

func newRandomProject(seed uint64) *randomProject {
	r := &randomProject{Rand: rand.New(rand.NewPCG(seed, 1))}
	for i := range 3 {
		r.files = append(r.files, r.composite(fmt.Sprint("/c", i)))
	}
	return r
}

func (r *randomProject) someMachines() []string {
	return [][]string{nil, machines[:1], machines[:3], machines[3:], machines[1:5]}[r.IntN(5)]
}

func (r *randomProject) somePaths(chance int) (paths []string) {
	for len(r.paths) > 0 && r.IntN(100) < chance {
		paths = append(paths, r.paths[r.IntN(len(r.paths))])
	}
	return paths
}

func (r *randomProject) composite(path string) *resource {
	c := &resource{Type: "composite", Machine: r.someMachines(), DependsOn: r.somePaths(50), Triggers: r.somePaths(20)}
	c.Resources = map[string]*resource{}
	for i := range 4 {
		name := fmt.Sprint("r", i)
		if strings.Count(path, "/") < 2 && r.IntN(6) == 0 {
			c.Resources[name] = r.composite(path + "/" + name)
		} else {
			c.Resources[name] = r.task()
			r.paths = append(r.paths, path+"/"+name)
		}
	}
	r.paths = append(r.paths, path, path)
	return c
}

func (r *randomProject) task() *resource {
	t := &resource{Type: "task", Command: fmt.Sprint("echo ", r.IntN(1000)), Machine: r.someMachines()}
	t.DependsOn = r.somePaths(50)
	t.Triggers = r.somePaths(25)
	t.Destroy = []string{"", "true", "echo {{machine.name}}"}[r.IntN(3)]
	t.Settle = []string{"", "0", "3s"}[r.IntN(3)]
	if r.IntN(2) == 0 {
		t.ForEach = new([]int{1, 2, 3, 4, 5}[:r.IntN(6)])
	}
	if r.IntN(6) == 0 {
		t.When = "machine.name != 'm1'"
	}
	return t
}

// edit changes one file, so that units are edited, come, go, or lose their references.
func (r *randomProject) edit() {
	resources := r.files[r.IntN(len(r.files))].Resources
	name := slices.Sorted(maps.Keys(resources))[r.IntN(len(resources))]
	old := resources[name]
	switch {
	case old.Type == "composite":
		old.Machine = r.someMachines()
	case r.IntN(2) == 0:
		old.Command += " again"
	default:
		r.paths = nil
		resources[name] = r.task()
	}
}

// load writes the files that differ, and with a mark on top makes the whole manifest be read.
func (r *randomProject) load(t *testing.T, p *fixture.Project, mark string) {
	for i, c := range r.files {
		text, err := json.Marshal(resource{Resources: map[string]*resource{fmt.Sprint("c", i): c}})
		testbed.Must(t, err)
		name, text := fmt.Sprintf("c%d.yaml", i), []byte(strings.Replace(string(text), `"type":"",`, "", 1))
		if p.Read(name) != string(text) {
			p.Write(name, string(text))
		}
	}
	p.Load(mark + randomManifest)
}

func (r *randomProject) recordSome(outcome string, percent int, projects ...*fixture.Project) {
	ids := strings.Split(projects[0].Rows("select id from units where condition <> 'ghost' order by id"), "; ")
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || r.IntN(100) >= percent })
	for _, p := range projects {
		p.Record(outcome, ids...)
	}
}
