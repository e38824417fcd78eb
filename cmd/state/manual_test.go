package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

const repository = "../.."

func page(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(repository, path))
	testbed.Must(t, err)
	return string(text)
}

var (
	fencedBlock = regexp.MustCompile("(?ms)(?:^([^\n]*)\n\n)?^```([^\n]*)\n(.*?)^```$") // with the line before it
	fileToSave  = regexp.MustCompile("(?i)save this as `([^`]+)`")
	blanks      = regexp.MustCompile(`[ \t]+`)
	tableRule   = regexp.MustCompile(`--+`)
)

// A learner follows a page: it saves each file that the page gives, and runs each "$ command" of a console block.
type learner struct {
	*project
	commands int
}

func (r *learner) follow(text string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(text, -1) {
		lead, language, body := block[1], block[2], block[3]
		if file := fileToSave.FindStringSubmatch(lead); file != nil {
			r.write(file[1], body)
		}
		if !strings.HasPrefix(language, "console") {
			continue
		}
		for example := range strings.SplitSeq(strings.TrimPrefix(body, "$ "), "\n$ ") {
			command, want, _ := strings.Cut(example, "\n")
			if language == "console sample" { // it is of one machine, so only how it begins is known
				want = strings.Fields(want)[0] + " …"
			}
			r.try(command, want)
		}
	}
}

// try compares all but the widths of columns. In what is wanted, "…" stands for any text.
func (r *learner) try(command, want string) {
	r.commands++
	plain := func(text string) string {
		return strings.TrimSpace(tableRule.ReplaceAllString(blanks.ReplaceAllString(text, " "), "--"))
	}
	got := r.shell("set +e; " + strings.Replace(command, "go run ./cmd/state", "state", 1))
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(want)), "…", ".+")
	if strings.HasSuffix(want, " …") {
		pattern = "(?s)" + pattern
	}
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(plain(got)) {
		r.t.Errorf("$ %s\n%s\nwant:\n%s", command, got, want)
	}
}

func (r *learner) wantCommands(minCommands int) {
	if r.commands < minCommands {
		r.t.Errorf("only %d commands were found", r.commands)
	}
}

func TestReadme(t *testing.T) {
	t.Parallel()
	r := learner{project: newProject(t, "")}
	testbed.Run(t, "cp", "-R", repository+"/examples", r.dir)
	r.shell("rm -rf examples/*/.state examples/*/out")
	r.follow(page(t, "README.md"))
	r.wantCommands(8)
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	r := learner{project: newProject(t, "")}
	r.follow(page(t, "docs/tutorial.md"))
	r.wantCommands(15)
}

var (
	link        = regexp.MustCompile(`\]\(([^)#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w\- ]`)
)

func anchorsOf(text string) map[string]bool {
	anchors := map[string]bool{}
	for _, title := range heading.FindAllStringSubmatch(text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
		anchors[strings.ReplaceAll(words, " ", "-")] = true
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob(repository + "/docs/*.md")
	testbed.Must(t, err)
	for _, path := range append(pages, repository+"/README.md") {
		from := strings.TrimPrefix(path, repository)
		for _, found := range link.FindAllStringSubmatch(page(t, from), -1) {
			file, anchor := found[1], found[2]
			if strings.HasPrefix(file, "https://") {
				continue
			}
			to := from
			if file != "" {
				to = filepath.Join(filepath.Dir(from), file)
			}
			if _, err := os.Stat(filepath.Join(repository, to)); err != nil {
				t.Errorf("%s: %v", from, err)
			} else if anchor != "" && !anchorsOf(page(t, to))[anchor] {
				t.Errorf("%s: %s has no heading for #%s", from, to, anchor)
			}
		}
	}
}

func TestConcepts(t *testing.T) {
	t.Parallel()
	r := learner{project: newProject(t, "")}
	r.follow(page(t, "docs/concepts.md"))
	r.wantCommands(10)
}

func TestTheExampleOfEachTypeLoads(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	blocks := fencedBlock.FindAllStringSubmatch(page(t, "docs/types.md"), -1)
	for _, block := range blocks {
		p.manifest("resources:\n  " + strings.ReplaceAll(block[3], "\n", "\n  "))
		p.run(0, "load --strict --dry-run", "Would load")
	}
	if len(blocks) < 14 {
		t.Errorf("only %d examples were found", len(blocks))
	}
}
