package decode

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Stdin is the path that stands for the standard input.
const Stdin = "-"

// Wanted is what a saved listing is read for.
type Wanted struct {
	Namespaces  []string // by default all
	RequireApps bool     // without an app in each of those, the listing is a failure
}

// ReadFile reads what kubectl or argocd prints as JSON or YAML. One listing is complete for the namespaces;
// single objects, or several documents, speak only of themselves.
func ReadFile(path string, wanted Wanted) (*Observation, error) {
	if path == Stdin {
		return readSaved(os.Stdin, "stdin", wanted)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("can't read the listing: %w", err)
	}
	defer file.Close()
	return readSaved(file, path, wanted)
}

// A savedListing is a file that is being read.
type savedListing struct {
	Wanted
	name      string
	documents []*document
	seen      *Observation
}

func readSaved(file io.Reader, name string, wanted Wanted) (*Observation, error) {
	listing := &savedListing{Wanted: wanted, name: name, seen: &Observation{FromFile: true}}
	if err := listing.read(file); err != nil {
		const hint = "It should hold what `kubectl get applications -A -o json` prints"
		return nil, fmt.Errorf("can't read %s, so nothing was stored: %w. %s", name, err, hint)
	}
	listing.judgeCompleteness()
	return listing.seen, nil
}

func (l *savedListing) read(file io.Reader) error {
	err := eachDocument(file, l.addDocument)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is truncated")
	case errors.Is(err, ErrNotKubernetes):
		return fmt.Errorf("%w, or it is truncated", err)
	case err == nil && len(l.documents) == 0:
		return errors.New("it is empty")
	}
	return err
}

func (l *savedListing) addDocument(decoder *jsontext.Decoder) error {
	d, err := readDocument(decoder, l.addItem)
	if err != nil {
		return err
	}
	if d.isArray && len(l.seen.Apps) == 0 && len(l.seen.Malformed) > 0 { // any JSON may be an array
		return ErrNotKubernetes
	}
	if !d.isList() {
		l.addItem(d.asItem())
	}
	d.members = nil // or a file of single objects would be held whole
	l.documents = append(l.documents, d)
	return nil
}

func (l *savedListing) addItem(item *Item) {
	namespace := item.object.Metadata.Namespace
	mayBeInScope := len(l.Namespaces) == 0 || slices.Contains(l.Namespaces, namespace)
	if !mayBeInScope && namespace == "" {
		_, err := item.app(item.NameIn(""))
		mayBeInScope = err != nil // its namespace may be what can't be read
	}
	if mayBeInScope {
		l.seen.Add(item)
	}
}

// judgeCompleteness decides whether an app that the file lacks is gone, or whether the file is a failure to look.
func (l *savedListing) judgeCompleteness() {
	first := l.documents[0]
	isOneList := len(l.documents) == 1 && first.isList()
	empty := l.seen.emptyAmong(l.Namespaces)
	switch {
	case l.hasOnlyOtherKinds() && l.RequireApps:
		l.seen.Failure = errors.New("the listing has no apps, but only other kinds")
	case l.hasOnlyOtherKinds():
		l.seen.warn("%s lists other kinds and no Application, so nothing is marked as gone", l.name)
	case isOneList && first.listMeta.Continue != "":
		l.seen.Failure = errors.New("the listing is one page of a longer one: save it whole, as kubectl prints it")
	case l.RequireApps && isOneList && len(empty) > 0:
		l.seen.Failure = noApps(fmt.Sprintf(" in namespace %q", empty[0]))
	case l.RequireApps && len(l.seen.Apps)+len(l.seen.Malformed) == 0:
		l.seen.Failure = noApps("")
	case isOneList:
		l.seen.Complete = AllScopes(l.Namespaces)
	}
}

func noApps(where string) error {
	return fmt.Errorf("the listing has no apps%s, which is also what kubectl prints when it fails: "+
		"if there really are none, give --no-require-apps, or require_apps: false in the manifest", where)
}

func (l *savedListing) hasOnlyOtherKinds() bool {
	if len(l.seen.Apps) > 0 || len(l.seen.Malformed) > 0 {
		return false
	}
	first := l.documents[0]
	listsAnotherKind := first.isList() && !first.isArray && first.kind != "List" && first.kind != "ApplicationList"
	return l.seen.Skipped > 0 || listsAnotherKind
}

// eachDocument streams JSON. YAML has to be read a document at a time.
func eachDocument(file io.Reader, read func(*jsontext.Decoder) error) error {
	utf8 := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text := bufio.NewReaderSize(utf8, 64<<10)
	start, _ := text.Peek(4096)
	if kubeyaml.IsJSONBuffer(start) || bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")) {
		return eachJSONDocument(text, read)
	}
	return eachYAMLDocument(text, read)
}

func eachJSONDocument(text io.Reader, read func(*jsontext.Decoder) error) error {
	decoder := newDecoder(text)
	for {
		err := read(decoder)
		if errors.Is(err, io.EOF) { // between documents; within one it is ErrUnexpectedEOF
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func eachYAMLDocument(text *bufio.Reader, read func(*jsontext.Decoder) error) error {
	documents := kubeyaml.NewYAMLReader(text)
	for {
		yaml, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return ErrNotKubernetes
		}
		converted, err := kubeyaml.ToJSON(yaml)
		if err != nil {
			return invalidYAML(err)
		}
		if string(converted) == "null" {
			continue
		}
		if err := read(newDecoder(bytes.NewReader(converted))); err != nil {
			return err
		}
	}
}

// invalidYAML keeps only the line of the parser's message, since the rest may quote a secret.
func invalidYAML(err error) error {
	line := regexp.MustCompile(`line \d+`).FindString(err.Error())
	return fmt.Errorf("it is not valid YAML, or is truncated, at %s", cmp.Or(line, "line 1"))
}
