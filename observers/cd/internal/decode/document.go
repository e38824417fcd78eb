package decode

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotKubernetes is the error for JSON or YAML of some other kind.
var ErrNotKubernetes = errors.New("it is not a Kubernetes object or listing")

// ListMeta says where a page of a listing stands.
type ListMeta struct {
	Continue        string `json:"continue"` // empty on the last page
	ResourceVersion string `json:"resourceVersion"`
}

// AddPage takes in one page of an API server's listing of Applications, whose items need not say what they are.
func (s *Observation) AddPage(body io.Reader, apiVersion string) (ListMeta, error) {
	page, err := readDocument(newDecoder(body), func(item *Item) {
		item.object.APIVersion = apiVersion
		item.object.Kind = applicationKind
		s.Add(item)
	})
	if err != nil {
		return ListMeta{}, err
	}
	if !page.isList() || page.isArray {
		return ListMeta{}, ErrNotKubernetes
	}
	return page.listMeta, nil
}

// A document is the outside of one JSON object: a listing, whose items were streamed, or a single object.
type document struct {
	apiVersion string
	kind       string
	listMeta   ListMeta
	hasItems   bool
	isArray    bool                       // it is nothing but its items
	members    map[string]json.RawMessage // all but items
}

func (d *document) isList() bool { return d.isArray || strings.HasSuffix(d.kind, "List") && d.hasItems }

// asItem reads a document that is a single object.
func (d *document) asItem() *Item {
	text, _ := json.Marshal(d.members)
	return NewItem(text)
}

func newDecoder(text io.Reader) *jsontext.Decoder { return jsontext.NewDecoder(text, lenient) }

// readDocument reads one object, handing over each of its items as it comes, so that a listing is never held whole.
// Its error is io.EOF only if the input ends before the object begins.
func readDocument(decoder *jsontext.Decoder, take func(*Item)) (*document, error) {
	opening, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	d := &document{members: map[string]json.RawMessage{}}
	switch opening.Kind() {
	case '{':
		err = d.readMembers(decoder, take)
	case '[': // as `argocd app list` prints
		d.isArray = true
		err = readOpenItems(decoder, take)
	default:
		err = ErrNotKubernetes
	}
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	// A member that is absent, or of the wrong type, leaves its field empty.
	_ = json.Unmarshal(d.members["apiVersion"], &d.apiVersion)
	_ = json.Unmarshal(d.members["kind"], &d.kind)
	_ = json.Unmarshal(d.members["metadata"], &d.listMeta)
	saysWhatItIs := d.kind != "" && d.apiVersion != ""
	if !saysWhatItIs && !d.isArray && !d.asItem().object.isBare() {
		return nil, ErrNotKubernetes
	}
	return d, nil
}

func (d *document) readMembers(decoder *jsontext.Decoder, take func(*Item)) error {
	for hasMore(decoder) {
		if err := d.readMember(decoder, take); err != nil {
			return err
		}
	}
	return skipClosing(decoder)
}

func (d *document) readMember(decoder *jsontext.Decoder, take func(*Item)) error {
	key, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	name := key.String()
	if name == "items" {
		d.hasItems = true
		return readItems(decoder, take)
	}
	member, err := decoder.ReadValue()
	d.members[name] = json.RawMessage(member.Clone())
	return err
}

func readItems(decoder *jsontext.Decoder, take func(*Item)) error {
	// Null is refused too: "items:" with nothing after it is YAML that was cut short.
	if err := expectOpening(decoder, '['); err != nil {
		return err
	}
	return readOpenItems(decoder, take)
}

func readOpenItems(decoder *jsontext.Decoder, take func(*Item)) error {
	for hasMore(decoder) {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		take(NewItem(text))
	}
	return skipClosing(decoder)
}

func hasMore(decoder *jsontext.Decoder) bool {
	next := decoder.PeekKind()
	return next != ']' && next != '}'
}

func expectOpening(decoder *jsontext.Decoder, bracket jsontext.Kind) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != bracket {
		return ErrNotKubernetes
	}
	return nil
}

func skipClosing(decoder *jsontext.Decoder) error {
	_, err := decoder.ReadToken()
	return err
}
