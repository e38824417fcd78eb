package manifest

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/state/state/internal/ledger/problemkind"
	"github.com/state/state/internal/manifest/yamldoc"
	"github.com/state/state/internal/refusal/suggest"
	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/selector"
)

// A Receiver is notified of problems. What ForStore leaves of it is stored as JSON, with secrets by name.
type Receiver struct {
	Webhook string `json:"webhook,omitempty"`
	Command string `json:"command,omitempty"`

	// Withheld stands in the store for a webhook or a command that is kept out of it. It is the Digest.
	Withheld string `json:"withheld,omitempty"`

	// A filter that is empty lets all through.
	Kinds    []problemkind.Kind `json:"kinds,omitempty"`
	Machines []string           `json:"machines,omitempty"`
	Tags     []string           `json:"tags,omitempty"`
	Clusters []string           `json:"clusters,omitempty"` // names or globs
	Projects []string           `json:"projects,omitempty"` // likewise
	Selector selector.Selector  `json:"selector,omitempty"`

	For time.Duration `json:"for,omitempty"`
}

type receiverKeys struct {
	Webhook  string         `json:"webhook" is:"secret" doc:"A URL to post JSON to."`
	Command  string         `json:"command" is:"secret" doc:"A command that gets that JSON on stdin."`
	Kinds    []word         `json:"kinds" doc:"Only these kinds of problem."`
	Machine  []word         `json:"machine" doc:"Only problems on these machines, named as for a resource."`
	Tags     []word         `json:"tags" doc:"Only problems of units with one of these tags."`
	Cluster  []word         `json:"cluster" doc:"Only problems in these clusters, by name or glob."`
	Project  []word         `json:"project" doc:"Only problems of apps in these CD projects, by name or glob."`
	Selector string         `json:"selector" doc:"Only problems of apps whose labels meet this, such as team=shop."`
	For      *time.Duration `json:"for" doc:"Only once a problem has lasted this long."`
}

// Name identifies a receiver without its URL's path or its arguments, which may be credentials.
func (c Receiver) Name(number int) string {
	what := "command"
	if c.Webhook != "" {
		what = "webhook"
	}
	if parsed, err := url.Parse(c.Webhook); err == nil && parsed.Host != "" {
		what += " " + parsed.Host
	}
	return fmt.Sprintf("receiver %d (%s)", number, what)
}

// IsWebURL reports whether text will do as a webhook.
func IsWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func (r *reader) readReceivers(given []yamldoc.Value) {
	for _, item := range given {
		var keys receiverKeys
		errorsBefore := r.ErrorCount
		r.decodeReceiver(item, &keys)
		switch {
		case r.ErrorCount > errorsBefore:
		case (keys.Webhook == "") == (strings.TrimSpace(keys.Command) == ""):
			r.Errorf(item.Place(), "a receiver needs either webhook or command")
		case keys.Webhook != "" && !secret.In(keys.Webhook) && !IsWebURL(keys.Webhook):
			r.Errorf(item.Place(), "webhook must be a URL that starts with https:// or http://")
		}
		r.Receivers = append(r.Receivers, r.receiver(keys, item.Place()))
	}
}

// decodeReceiver doesn't quote a key that is a URL, as a missing colon makes it, since a load's error is stored.
func (r *reader) decodeReceiver(item yamldoc.Value, keys *receiverKeys) {
	errorsBefore := r.ErrorCount
	isURL := func(e yamldoc.Entry) bool { return strings.Contains(e.Key, "/") }
	switch {
	case slices.ContainsFunc(r.Entries(item), isURL):
		r.Errorf(item.Place(), "a receiver has a URL in place of a key: write `webhook: URL`")
	case r.ErrorCount == errorsBefore:
		r.decodeAll(item, keys)
	}
}

func (r *reader) receiver(keys receiverKeys, at yamldoc.Place) Receiver {
	c := Receiver{Webhook: keys.Webhook, Command: keys.Command, For: *cmp.Or(keys.For, new(time.Duration))}
	for _, kind := range keys.Kinds {
		c.Kinds = append(c.Kinds, r.problemKind(kind))
	}
	if keys.Machine != nil {
		for _, machine := range r.selectMachines(keys.Machine, at) {
			c.Machines = append(c.Machines, machine.Name)
		}
	}
	for _, tag := range keys.Tags {
		hasTag := func(in Instance) bool { return slices.Contains(in.Tags, tag.text) }
		if !slices.ContainsFunc(r.Instances, hasTag) {
			r.Errorf(tag.at, "no unit has the tag %q, so no one would be notified of it", tag.text)
		}
		c.Tags = append(c.Tags, tag.text)
	}
	r.readAppFilters(keys, at, &c)
	return c
}

func (r *reader) readAppFilters(keys receiverKeys, at yamldoc.Place, c *Receiver) {
	var declared []string
	for _, cluster := range r.Clusters {
		declared = append(declared, cluster.Name)
	}
	for _, cluster := range keys.Cluster {
		isIt := func(name string) bool { return NameMatches(cluster.text, name) }
		if declared != nil && !slices.ContainsFunc(declared, isIt) { // without any, they are named by flags
			r.Errorf(cluster.at, "unknown cluster %q%s", cluster.text, suggest.Hint(cluster.text, declared))
		}
		c.Clusters = append(c.Clusters, cluster.text)
	}
	for _, project := range keys.Project {
		c.Projects = append(c.Projects, project.text)
	}
	var err error
	if c.Selector, err = selector.Parse(keys.Selector); err != nil {
		r.Errorf(at, "selector: %v", err)
	}
}

// NameMatches reports whether a filter is the name, or a glob of it. Here * also matches a slash, as in an ARN.
func NameMatches(filter, name string) bool {
	withoutSlashes := strings.NewReplacer("/", "\x00")
	return filter == name || selector.MatchesGlob(withoutSlashes.Replace(filter), withoutSlashes.Replace(name))
}

// readHeartbeat never quotes the value, since a load's error is stored.
func (r *reader) readHeartbeat(given []yamldoc.Entry) {
	for _, e := range given {
		address := strings.TrimSpace(r.text(e.Value, scope{secrets: true}))
		if !secret.In(address) && !IsWebURL(address) {
			r.Errorf(e.At, "heartbeat must be a URL that starts with https:// or http://")
		}
		r.Heartbeat = &Receiver{Webhook: address}
	}
}

func (r *reader) problemKind(given word) problemkind.Kind {
	kind := problemkind.Kind(given.text)
	if !slices.Contains(problemkind.All, kind) {
		var names []string
		for _, known := range problemkind.All {
			names = append(names, string(known))
		}
		r.Errorf(given.at, "%q is not a kind of problem%s", kind, suggest.Hint(given.text, names))
	}
	return kind
}
