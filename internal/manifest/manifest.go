// Package manifest reads state.yaml, and all that it names, into a validated and hashed graph.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/state/state/internal/resource"
	"github.com/state/state/internal/transport"
)

// Composite is the type of an instance that only groups others.
const Composite = "composite"

// A Manifest is what a project should be.
type Manifest struct {
	Name      string
	Machines  []*Machine
	Clusters  []Cluster
	Instances []Instance // a composite comes before what is beneath it
	Moves     []Move
	Sources   map[string][]byte // the bytes of each source file, by SHA-256
	Inputs    []Input
	Warnings  []string
}

// A Machine is a name for an endpoint.
type Machine struct {
	Name           string
	Hostname, Arch string
	Roles          []string
	Endpoint       transport.Endpoint
}

// An Instance is a unit or a composite.
type Instance struct {
	ID          string
	Parent      string // empty at the top
	Family      string // the path without the item, under for_each
	Type        string
	Machine     string // empty for a composite and an application
	Spec        *Spec  // nil for a composite
	TriggerHash string // over the input hashes of its triggers; empty without any
	Needs       []Edge
	Options
}

// Options are what a unit takes from the manifest without moving its hash.
type Options struct {
	Description    string
	Tags           []string
	Timeout        time.Duration
	Destroy        string
	PreventDestroy bool
	IgnoreDrift    []string
}

// An Edge points to the instance, by its index, that a unit depends on.
type Edge struct {
	To       int32
	Triggers bool
}

// A Spec is a resource's spec with its hash.
type Spec struct {
	resource.Spec
	Hash string
}

// A Move renames a path, or with @old and @new a machine.
type Move struct {
	From string `json:"from" is:"required" doc:"The old path or id, or @name of a machine."`
	To   string `json:"to" is:"required" doc:"The new one."`
}

// A Problem is one error in a manifest.
type Problem struct {
	File         string
	Line, Column int
	Message      string
}

func (p Problem) place() string {
	file := p.File
	if cwd, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(cwd, file); err == nil && len(relative) < len(file) {
			file = relative
		}
	}
	return fmt.Sprintf("%s:%d:%d", file, max(p.Line, 1), max(p.Column, 1))
}

// Problems are all of a manifest's errors.
type Problems []Problem

func (problems Problems) Error() string {
	var text strings.Builder
	if len(problems) > 1 {
		fmt.Fprintf(&text, "the manifest has %d errors:", len(problems))
	}
	for _, p := range problems {
		if len(problems) > 1 {
			text.WriteByte('\n')
		}
		text.WriteString(p.place() + ": " + p.Message)
	}
	return text.String()
}

// A reader holds the work in progress on one manifest.
type reader struct {
	Manifest
	dir        string
	problems   map[Problem]bool
	muted      bool // while counting, which only looks ahead
	errorCount int  // with repeats
	hints      int
	ignored    []string // forjar's keys that were passed over

	inputBytes, expandedBytes int64
	recipeBytes               int64
	inputIndex                map[string]bool
	sourceDigests             map[string]string
	mergedMaps                map[*yaml.Node][]entry

	params    map[string]entry
	machines  map[string]*Machine
	roles     map[string][]*Machine
	everyHost []*Machine
	recipes   map[string]*recipe
	counts    map[countKey]tally
	scopeUses int // how often an item or an input was looked up

	declarations []*declaration
	byPath       map[string][]*declaration
	specs        map[string]*Spec
}

// Read reads the manifest at an absolute path. Its error is Problems unless the file itself can't be read.
func Read(path string) (m *Manifest, err error) {
	r := &reader{
		Manifest: Manifest{Sources: map[string][]byte{}}, dir: filepath.Dir(path),
		problems: map[Problem]bool{}, inputIndex: map[string]bool{}, sourceDigests: map[string]string{},
		mergedMaps: map[*yaml.Node][]entry{}, params: map[string]entry{},
		machines: map[string]*Machine{}, roles: map[string][]*Machine{}, recipes: map[string]*recipe{},
		counts: map[countKey]tally{}, byPath: map[string][]*declaration{}, specs: map[string]*Spec{},
	}
	defer func() {
		if recovered := recover(); recovered != nil {
			limit, ok := recovered.(refusal)
			if !ok {
				panic(recovered)
			}
			r.problems[Problem(limit)] = true
			m, err = nil, r.sortedProblems()
		}
	}()
	if info, err := os.Stat(path); err == nil && info.Size() > 4<<20 {
		// The YAML's tree is twenty times the file, and the collector would let the heap grow to twice that.
		defer debug.SetGCPercent(debug.SetGCPercent(70))
	}
	root, err := r.parseFile(path)
	if err != nil {
		return nil, fmt.Errorf("can't read the manifest: %w", err)
	}
	top := r.readTop(path, root)
	r.readMachines(top)
	r.readClusters(top.clusters)
	r.refuseOversize(top)
	r.declareAll(top.resources, &declaration{machines: []*Machine{r.machines[localhost]}}, scope{})
	r.declareChecks(top.checks)
	r.makeUnits()
	r.link()
	r.readMoves(top.moves)
	if len(r.problems) > 0 {
		return nil, r.sortedProblems()
	}
	if len(r.ignored) > 0 {
		slices.Sort(r.ignored)
		r.Warnings = append(r.Warnings, "these forjar keys are ignored: "+strings.Join(slices.Compact(r.ignored), ", "))
	}
	done := r.Manifest // a copy, so that the YAML can be collected
	return &done, nil
}

func (r *reader) sortedProblems() Problems {
	var problems Problems
	for p := range r.problems {
		problems = append(problems, p)
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	})
	return problems
}

// FileName is what a manifest is called unless the user says otherwise.
const FileName = "state.yaml"

// Find returns the manifest in the working folder or the nearest one above, or "" if there is none.
func Find() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, FileName)
		if _, err := os.Lstat(path); err == nil {
			return path, nil
		} else if !errors.Is(err, os.ErrNotExist) || dir == filepath.Dir(dir) {
			return "", nil
		}
	}
	return "", err
}
