package cd

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// A document is the outside of one JSON object: a listing, whose items were streamed, or a single object.
type document struct {
	apiVersion, kind string
	hasItems         bool
	listMeta         struct {
		Continue        string `json:"continue"`
		ResourceVersion string `json:"resourceVersion"`
	}
	members map[string]json.RawMessage // all but items
}

func (d *document) isList() bool { return strings.HasSuffix(d.kind, "List") && d.hasItems }

var errNotKubernetes = errors.New("it is not a Kubernetes object or listing")

// decodeDocument reads one object, handing over each of its items as it comes, so that a listing is never held whole.
func decodeDocument(decoder *json.Decoder, item func(*object, error)) (*document, error) {
	if first, err := decoder.Token(); err != nil {
		return nil, err
	} else if first != json.Delim('{') {
		return nil, errNotKubernetes
	}
	d := &document{members: map[string]json.RawMessage{}}
	err := d.decodeMembers(decoder, item)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	_ = json.Unmarshal(d.members["apiVersion"], &d.apiVersion)
	_ = json.Unmarshal(d.members["kind"], &d.kind)
	_ = json.Unmarshal(d.members["metadata"], &d.listMeta)
	if d.kind == "" || d.apiVersion == "" {
		return nil, errNotKubernetes
	}
	return d, nil
}

func (d *document) decodeMembers(decoder *json.Decoder, item func(*object, error)) error {
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key == "items" {
			d.hasItems, err = true, decodeItems(decoder, item)
		} else {
			var member json.RawMessage
			err = decoder.Decode(&member)
			d.members[key.(string)] = member
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func decodeItems(decoder *json.Decoder, item func(*object, error)) error {
	first, err := decoder.Token()
	if err != nil {
		return err
	}
	if first != json.Delim('[') {
		return errNotKubernetes // "items:" with nothing after it is YAML that was cut short
	}
	for decoder.More() {
		var o object
		err := decoder.Decode(&o)
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
			return err
		}
		item(&o, err)
	}
	_, err = decoder.Token()
	return err
}

// asObject reads a document that is a single object.
func (d *document) asObject() (*object, error) {
	var o object
	return &o, json.Unmarshal([]byte(jsonText(d.members)), &o)
}
