package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/manifest/jinja"
	"github.com/state/state/internal/manifest/yamldoc"
)

// jinjaWork is what a reader keeps between renderings.
type jinjaWork struct {
	started   *jinja.Engine
	texts     map[string]string // of files, by path
	templates map[[2]string]parsedTemplate
	constants map[*yamldoc.Node]jinja.Value // the collections that hold no template

	fleet     jinja.Value
	fleetUser scope

	isConstant  map[*yamldoc.Node]bool // of variables
	evaluations map[evaluationKey]*evaluation
	open        map[openEvaluation]bool
	factUses    int // how often a fact was given
	circles     int // how often a variable has met itself
}

type parsedTemplate struct {
	*jinja.Template
	err error
}

func (r *reader) engine() *jinja.Engine {
	if r.jinja.started == nil {
		r.jinja = jinjaWork{
			started:   jinja.NewEngine(r.readTemplate),
			texts:     map[string]string{},
			templates: map[[2]string]parsedTemplate{},
			constants: map[*yamldoc.Node]jinja.Value{},

			isConstant:  map[*yamldoc.Node]bool{},
			evaluations: map[evaluationKey]*evaluation{},
			open:        map[openEvaluation]bool{},
		}
	}
	return r.jinja.started
}

func (r *reader) parsed(kind, text string, parse func(string) (*jinja.Template, error)) (*jinja.Template, error) {
	key := [2]string{kind, text}
	found, known := r.jinja.templates[key]
	if !known {
		found.Template, found.err = parse(text)
		r.jinja.templates[key] = found
	}
	return found.Template, found.err
}

// readTemplate looks beside the template that names it, and then from the manifest's folder.
func (r *reader) readTemplate(name, from string) (path, text string, err error) {
	if from != "" {
		path, text, err = r.readWithinProject(resolvePath(filepath.Dir(from), name))
		if !errors.Is(err, fs.ErrNotExist) {
			return path, text, err
		}
	}
	return r.readWithinProject(resolvePath(r.dir, name))
}

func (r *reader) readWithinProject(path string) (_, text string, err error) {
	if text, known := r.jinja.texts[path]; known {
		return path, text, nil
	}
	root, _ := filepath.EvalSymlinks(r.dir)
	target, err := filepath.EvalSymlinks(path)
	if relative, _ := filepath.Rel(root, target); err == nil && !filepath.IsLocal(relative) {
		return "", "", fmt.Errorf("%s is outside the manifest's folder, where no template may be", path)
	}
	data, err := r.files.readFile(path)
	if err == nil && (!utf8.Valid(data) || slices.Contains(data, 0)) {
		err = fmt.Errorf("%s is not text in UTF-8", path)
	}
	if err != nil {
		return "", "", err
	}
	r.jinja.texts[path] = string(data)
	return path, string(data), nil
}

// renderTemplate puts a template's text in place of its name, so that the file hashes as one with that content.
func (r *reader) renderTemplate(d *declaration, file *resource.File, sc scope) {
	name := file.Template
	file.Template = ""
	at := d.placeOf("template")
	if _, given := yamldoc.Find(d.keys, "template"); !given || file.State == "absent" {
		return
	}
	if file.Content != nil || file.Source != "" {
		r.Errorf(at, "give only one of content, source and template")
		return
	}
	file.Content = new("")
	template, err := r.parsed("file", name, r.engine().Load)
	if err == nil {
		sc.secrets = true
		*file.Content, err = template.Render(r.namesIn(sc))
	}
	if err != nil {
		r.jinjaFailed(d.path, at, err, sc)
	}
	r.countExpanded(at, len(*file.Content))
}

// jinjaFailed reports each fault of a template once, with the first machine that has it.
func (r *reader) jinjaFailed(what string, at yamldoc.Place, err error, sc scope) {
	failure, isOfTemplate := errors.AsType[*jinja.Error](err)
	if !isOfTemplate {
		r.Errorf(at, "can't read the template: %v", err)
		return
	}
	if failure.File != "" {
		at = yamldoc.Place{File: failure.File, Line: failure.Line}
	}
	if fault := at.Problem(failure.Message); !r.templateFaults[fault] {
		r.templateFaults[fault] = !r.Muted
		if sc.machine != nil {
			what = ledger.IDOf(what, sc.machine.Name).String()
		}
		r.Errorf(at, "%s (for %s)", failure.Message, what)
	}
	if failure.IsLimit {
		refuse(at, "%s (for %s)", failure.Message, what)
	}
}
