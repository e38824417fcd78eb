package manifest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/state/state/internal/manifest/yamldoc"
)

// FileName is what a manifest is called unless the user says otherwise.
const FileName = "state.yaml"

// Find returns the manifest in the working folder or the nearest one above, or "" if there is none.
func Find() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		path := filepath.Join(dir, FileName)
		_, err := os.Lstat(path)
		if err == nil {
			return path, nil
		}
		parent := filepath.Dir(dir)
		if !errors.Is(err, os.ErrNotExist) || parent == dir {
			return "", nil
		}
		dir = parent
	}
}

// Read reads the manifest at an absolute path. Its error is Problems unless the file itself can't be read.
// Each unit that needs a fact waits for it.
func Read(path string) (*Manifest, error) { return ReadWithFacts(path, nil) }

// ReadWithFacts is Read with the facts of a store.
func ReadWithFacts(path string, facts FactSource) (_ *Manifest, err error) {
	r := newReader(filepath.Dir(path))
	r.facts.source = facts
	defer r.recoverRefusal(&err)
	root, err := r.parseFile(path)
	if err != nil {
		return nil, fmt.Errorf("can't read the manifest: %w", err)
	}
	top := r.readTop(path, root)
	r.readMachines(top)
	r.readClusters(top.clusters)
	r.readSecrets(top.secrets)
	r.readFacts(top.whole("facts"))
	r.readAdvisories(top.whole("advisories"))
	r.readJournal(top.whole("journal"))
	r.refuseOversize(top)
	r.declareResources(top.resources)
	r.declareChecks(top.checks)
	r.link()
	r.linkArounds()
	r.refuseContests()
	r.hashTriggers()
	r.readMoves(top.moves)
	r.readReceivers(top.receivers)
	r.readHeartbeat(top.whole("heartbeat"))
	if r.HasProblems() {
		return nil, Problems(r.Problems())
	}
	r.warnOfIgnoredKeys()
	r.Inputs = r.files.inputs
	r.Sources = r.files.sources
	done := r.Manifest // a copy, so that the YAML can be collected
	return &done, nil
}

// ReadInventory reads the machines of an inventory that no manifest names. Paths in it are from the working folder.
func ReadInventory(path string) (_ []*Machine, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	r := newReader(dir)
	defer r.recoverRefusal(&err)
	hosts := r.readInventories([]word{{path, yamldoc.Place{File: path}}})
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		r.addMachine(name, hosts[name], nil)
	}
	if r.HasProblems() {
		return nil, Problems(r.Problems())
	}
	return r.Machines, nil
}

// A reader holds the work in progress on one manifest.
type reader struct {
	Manifest
	*yamldoc.Walker
	files *fileSet
	facts factWork

	dir     string
	hints   int
	ignored []string // forjar's keys that were passed over

	expandedBytes, recipeBytes int64
	references                 int

	templateFaults map[yamldoc.Problem]bool // those that were reported

	topParams       []yamldoc.Entry
	allParams       []string        // the names of those, and of every role's and machine's
	varyingParams   map[string]bool // those that a role or a machine has
	values          map[*Machine]*machineValues
	jinja           jinjaWork
	templatedValues int // how many that hold templates were given to Jinja

	namesWork

	params    map[string]yamldoc.Entry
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

func newReader(dir string) *reader {
	return &reader{
		Walker:         yamldoc.NewWalker(),
		files:          newFileSet(),
		dir:            dir,
		templateFaults: map[yamldoc.Problem]bool{},
		varyingParams:  map[string]bool{},
		values:         map[*Machine]*machineValues{},
		params:         map[string]yamldoc.Entry{},
		machines:       map[string]*Machine{},
		roles:          map[string][]*Machine{},
		recipes:        map[string]*recipe{},
		counts:         map[countKey]tally{},
		byPath:         map[string][]*declaration{},
		specs:          map[string]*Spec{},
	}
}

// recoverRefusal, when deferred, turns a refusal into an error that lists it with the problems found before.
func (r *reader) recoverRefusal(err *error) {
	recovered := recover()
	if recovered == nil {
		return
	}
	refused, ok := recovered.(refusal)
	if !ok {
		panic(recovered)
	}
	r.Add(yamldoc.Problem(refused))
	*err = Problems(r.Problems())
}

func (r *reader) warnOfIgnoredKeys() {
	if len(r.ignored) == 0 {
		return
	}
	slices.Sort(r.ignored)
	keys := slices.Compact(r.ignored)
	r.Warnings = append(r.Warnings, "these forjar keys are ignored: "+strings.Join(keys, ", "))
}
