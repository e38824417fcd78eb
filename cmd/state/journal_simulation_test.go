package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/internal/testbed/fixture"
)

// A modelUnit is one resource of the simulated manifest. Its number stays through renames, and names its files.
type modelUnit struct {
	number  int
	name    string
	version int
}

const unitsInModel = 6

// By their numbers, the units are in turn a file, the handler that it triggers, and a task without a check.
func (u modelUnit) isFile() bool    { return u.number%3 == 0 }
func (u modelUnit) isHandler() bool { return u.number%3 == 1 }

// A modelManifest is one commit.
type modelManifest struct {
	units map[int]modelUnit
	names map[string]int // every name that a unit has had
}

func (m modelManifest) clone() modelManifest {
	return modelManifest{maps.Clone(m.units), maps.Clone(m.names)}
}

// text has each task fail, or kill the apply halfway, while a file on the host tells it to.
func (m modelManifest) text(host string) string {
	const task = `  %s: {type: task, working_dir: %s, destroy: rm -f live%d, triggers: [%s], command: "` +
		`[ ! -e fail%[3]d ] || exit 1; %[5]s >live%[3]d; cat live%[3]d >>runs%[3]d; ` +
		`if [ -e kill%[3]d ]; then rm kill%[3]d; touch killing; until [ -e killed ]; do sleep 0.01; done; fi"}` + "\n"
	resources := "resources:\n  up: {type: task, completion_check: 'true'}\n"
	moved := "moved:\n"
	for _, number := range slices.Sorted(maps.Keys(m.units)) {
		switch u := m.units[number]; {
		case u.isFile():
			resources += fmt.Sprintf("  %s: {type: file, path: %s/live%d, content: \"v%d\\n\"}\n",
				u.name, host, number, u.version)
		case u.isHandler():
			resources += fmt.Sprintf(task, u.name, host, number, m.units[number-1].name,
				fmt.Sprint("cat live", number-1))
		default:
			resources += fmt.Sprintf(task, u.name, host, number, "", fmt.Sprint("echo v", u.version))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.names)) {
		if u, exists := m.units[m.names[name]]; exists && u.name != name {
			moved += fmt.Sprintf("  - {from: %s, to: %s}\n", name, u.name)
		}
	}
	return resources + strings.TrimSuffix(moved, "moved:\n")
}

// wanted is what a unit's file on the host should hold.
func (m modelManifest) wanted(number int) string {
	u, exists := m.units[number]
	switch {
	case !exists:
		return "(missing)"
	case u.isHandler():
		return m.wanted(number - 1)
	}
	return fmt.Sprintf("v%d\n", u.version)
}

// A simulation is three clones without a name or a journal key, and one host.
type simulation struct {
	*testing.T
	random       *rand.Rand
	origin, host *project
	clones       []*project
	commits      []modelManifest
	story        []string

	mayRunAgain map[int]bool // a kill, a clean-up or a change of its trigger has come since the unit last ran
}

func TestRandomStoresShareOneJournal(t *testing.T) {
	testbed.Program(t, "git")
	for seed := range fixture.Seeds(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, seed)
			for range 25 {
				s.edit()
				s.apply(s.clones[s.random.IntN(len(s.clones))])
			}
		})
	}
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{T: t, random: rand.New(rand.NewPCG(seed, 25)), mayRunAgain: map[int]bool{}}
	s.origin, s.host = newProject(t, ""), newProject(t, "")
	s.origin.shell("git init -q -b main")
	first := modelManifest{units: map[int]modelUnit{}, names: map[string]int{}}
	for number := range unitsInModel {
		first.add(number, fmt.Sprint("u", number))
	}
	s.commit("start", first)
	for range 3 {
		p := newProject(t, "")
		p.env = append(p.env, "XDG_STATE_HOME="+s.host.dir)
		p.shell("git clone -q " + s.origin.dir + " .")
		s.clones = append(s.clones, p)
	}
	return s
}

func (m modelManifest) add(number int, name string) {
	m.units[number] = modelUnit{number: number, name: name, version: m.units[number].version}
	m.names[name] = number
}

func (s *simulation) commit(what string, m modelManifest) {
	s.story = append(s.story, what)
	s.commits = append(s.commits, m)
	s.origin.manifest(m.text(s.host.dir))
	s.origin.shell("git add -A; git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m edit")
}

func (s *simulation) edit() {
	m := s.commits[len(s.commits)-1].clone()
	number := s.random.IntN(unitsInModel)
	u, exists := m.units[number]
	switch choice := s.random.IntN(8); {
	case choice == 0 && len(s.commits) > 1:
		reverted := s.commits[len(s.commits)-2].clone()
		reverted.names = m.names
		s.commit("revert", reverted)
	case !exists:
		m.add(number, fmt.Sprint("u", number))
		s.commit(fmt.Sprint("add ", number), m)
	case choice == 1 && number%3 != 0: // a file stays, since its handler needs it
		delete(m.units, number)
		s.commit(fmt.Sprint("remove ", number), m)
	case choice == 2:
		m.add(number, fmt.Sprint("u", number, "r", len(s.commits)))
		s.commit(fmt.Sprint("rename ", number), m)
	case choice < 7:
		u.version = s.random.IntN(3)
		m.units[number] = u
		s.commit(fmt.Sprint("edit ", number, " to ", u.version), m)
	}
}

func (s *simulation) apply(p *project) {
	if s.random.IntN(5) > 0 {
		p.shell("git pull -q")
	}
	if s.random.IntN(6) == 0 {
		p.shell("rm -rf .state")
		s.story = append(s.story, "lose a store")
	}
	count, err := strconv.Atoi(p.shell("git rev-list --count HEAD"))
	testbed.Must(s, err)
	trouble := []string{"fail", "kill", "", "", "", ""}[s.random.IntN(6)]
	victim := s.random.IntN(unitsInModel)
	if trouble != "" {
		s.host.write(fmt.Sprint(trouble, victim), "")
	}

	before := s.hostFiles()
	code, output := s.applyUnlessKilled(p)
	s.host.shell("rm -f fail* kill*")
	s.story = append(s.story, fmt.Sprintf("clone %d applies commit %d with %s%d: exit %d\n%s",
		slices.Index(s.clones, p), count, trouble, victim, code, output))

	s.requireNoSecondRun(before)
	if code < 0 {
		s.mayRunAgain[victim] = true
	}
	isLatest := count == len(s.commits)
	s.require(code == 0 || trouble != "" || !isLatest, "it failed without a cause")
	for number := range unitsInModel {
		wanted := s.commits[count-1].wanted(number)
		mayBeNewer := !isLatest && wanted == "(missing)"
		got := s.host.read(fmt.Sprint("live", number))
		s.require(code != 0 || mayBeNewer || got == wanted, "unit %d has %q, want %q", number, got, wanted)
	}
}

func (s *simulation) applyUnlessKilled(p *project) (code int, output string) {
	apply := p.start("apply", "--yes")
	ended := make(chan error)
	go func() { ended <- apply.Wait() }()
	for s.host.read("killing") == "(missing)" {
		select {
		case err := <-ended:
			return exitCodeOf(err), apply.output.String()
		case <-time.After(10 * time.Millisecond):
		}
	}
	apply.signal(syscall.SIGKILL)
	s.host.write("killed", "")
	<-ended
	testbed.Eventually(s, "the step has ended", func() bool {
		pids, _ := filepath.Glob(p.path("state-*.pid"))
		return len(pids) == 0
	})
	return -1, apply.output.String()
}

func (s *simulation) hostFiles() map[string]string {
	files := map[string]string{}
	for number := range unitsInModel {
		for _, name := range []string{fmt.Sprint("live", number), fmt.Sprint("runs", number)} {
			files[name] = strings.TrimPrefix(s.host.read(name), "(missing)")
		}
	}
	return files
}

// requireNoSecondRun allows a task a run that changes nothing only after a cause for it.
func (s *simulation) requireNoSecondRun(before map[string]string) {
	after := s.hostFiles()
	for number := range unitsInModel {
		live, runs := fmt.Sprint("live", number), fmt.Sprint("runs", number)
		if number%3 == 0 && before[live] != after[live] {
			s.mayRunAgain[number+1] = true
		}
		added := strings.Count(strings.TrimPrefix(after[runs], before[runs]), "\n")
		isRepeat := added == 1 && before[live] == after[live] && !s.mayRunAgain[number]
		s.require(added <= 1 && !isRepeat, "unit %d ran again", number)
		if added > 0 {
			s.mayRunAgain[number] = false
		}
		if strings.Contains(s.story[len(s.story)-1], fmt.Sprint("with fail", number)) && added == 0 {
			s.mayRunAgain[number] = true // a run that failed may have done anything
		}
	}
}

func (s *simulation) require(holds bool, format string, args ...any) {
	s.Helper()
	if !holds {
		s.Fatalf("%s\n%s", strings.Join(s.story, "\n"), fmt.Sprintf(format, args...))
	}
}
