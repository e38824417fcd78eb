package cd

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// readFile reads what `kubectl get applications -o json|yaml` prints. One listing is complete for
// the namespaces; single objects, or several documents, speak only of themselves.
func readFile(path string, namespaces []string) (*sighting, error) {
	file, name := os.Stdin, "stdin"
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("can't read the listing: %w", err)
		}
		defer file.Close()
		name = path
	}
	seen := &sighting{fromFile: true}
	inScope := func(o *object, err error) {
		if len(namespaces) == 0 || slices.Contains(namespaces, o.Metadata.Namespace) {
			seen.add(o, err)
		}
	}
	var documents []*document
	err := eachDocument(file, func(decoder *json.Decoder) error {
		d, err := decodeDocument(decoder, inScope)
		if err == nil {
			if !d.isList() {
				inScope(d.asObject())
			}
			d.members, documents = nil, append(documents, d)
		}
		return err
	})
	if err == nil && len(documents) == 0 {
		err = errors.New("it is empty")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it is truncated")
	} else if errors.Is(err, errNotKubernetes) {
		err = fmt.Errorf("%w, or it is truncated", err)
	}
	if err != nil {
		return nil, fmt.Errorf("can't read %s, so nothing was stored: %w. It should hold what `kubectl get applications -A -o json` prints", name, err)
	}

	switch only := documents[0]; {
	case len(seen.apps)+len(seen.malformed) == 0 && (seen.skipped > 0 || only.isList() && only.kind != "List" && only.kind != "ApplicationList"):
		seen.warnings = append(seen.warnings, name+" lists other kinds and no Application, so nothing is marked as gone")
	case len(documents) > 1 || !only.isList():
	case only.listMeta.Continue != "":
		seen.warnings = append(seen.warnings, name+" is one page of a longer listing, so nothing is marked as gone")
	default:
		for _, group := range groups {
			seen.complete = append(seen.complete, scopesOf(group, namespaces)...)
		}
		seen.warnOfEmpty(namespaces)
	}
	return seen, nil
}

// eachDocument streams JSON. YAML has to be read a document at a time.
func eachDocument(file io.Reader, read func(*json.Decoder) error) error {
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	if start, _ := text.Peek(4096); kubeyaml.IsJSONBuffer(start) {
		for decoder := json.NewDecoder(text); ; {
			if err := read(decoder); err == io.EOF { //nolint:errorlint // only a bare EOF is between documents
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	for documents := kubeyaml.NewYAMLReader(text); ; {
		yaml, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errNotKubernetes
		}
		converted, err := kubeyaml.ToJSON(yaml)
		if err != nil {
			// The rest of the parser's message may quote a secret.
			return fmt.Errorf("it is not valid YAML, or is truncated, at %s", cmp.Or(regexp.MustCompile(`line \d+`).FindString(err.Error()), "line 1"))
		}
		if string(converted) != "null" {
			if err := read(json.NewDecoder(bytes.NewReader(converted))); err != nil {
				return err
			}
		}
	}
}

// warnOfEmpty names each namespace that was asked for and has nothing, which is also what a typo gives.
func (s *sighting) warnOfEmpty(namespaces []string) {
	for _, namespace := range namespaces {
		if !slices.ContainsFunc(s.apps, func(a *app) bool { return a.namespace == namespace }) {
			s.warnings = append(s.warnings, fmt.Sprintf("namespace %q has no Applications: is it spelt right?", namespace))
		}
	}
}
