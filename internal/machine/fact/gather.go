package fact

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

//go:embed sh/listing.sh
var listingShell string

const (
	listingTimeout = time.Minute
	listingMark    = "\n#listing "
	digestLength   = 64
)

// A Request says what to gather from one machine.
type Request struct {
	Kinds    []*Kind
	Settings Settings
	Digests  map[string]string // of the last listings, by kind
	Secrets  secret.Values

	// Unmaskable, if set, says why the host may print a secret that Secrets can't mask. No custom fact is then taken.
	Unmaskable error
}

// Gather returns a listing for each kind, from one session.
func Gather(ctx context.Context, host *transport.Host, request Request) []*Listing {
	host.BeginChecks()
	listings := make([]*Listing, len(request.Kinds))
	versions := make([]string, len(request.Kinds))
	jobs := make([]transport.Job, len(request.Kinds))
	for i, kind := range request.Kinds {
		listings[i] = &Listing{Kind: kind}
		if kind == &system {
			listings[i].addCustom(ctx, host, request)
		}
		script := kind.functions(request.Settings)
		versions[i] = versionOf(host.Endpoint, script, listings[i])
		known, isOfVersion := strings.CutPrefix(request.Digests[kind.Name], versions[i])
		if !isOfVersion {
			known = ""
		}
		script += shell.Call("print_listing", known)
		jobs[i] = transport.Job{Script: script, Timeout: listingTimeout, Keep: maxListing}
	}
	for i, result := range host.Check(ctx, host.Sudo, jobs) {
		listings[i].take(result, versions[i], request.Digests[listings[i].Kind.Name])
		listings[i].Failure = resource.OneLine(request.Secrets.Mask(listings[i].Failure))
	}
	return listings
}

// functions is all of a kind's script but the call of print_listing.
func (k *Kind) functions(settings Settings) string {
	return shell.Common + listingShell + k.script(settings)
}

// versionOf hashes what a listing depends on beside the host: the login, the script and the custom facts.
func versionOf(endpoint transport.Endpoint, script string, soFar *Listing) string {
	asker := fmt.Sprint(endpoint.Route(), endpoint.Addr, endpoint.User, endpoint.Sudo, os.Geteuid())
	return resource.Digest(fmt.Append(nil, asker, script, soFar.Rows, soFar.Gaps))[:16]
}

func (l *Listing) take(result transport.Result, version, offered string) {
	head, text := l.afterMark(result)
	switch {
	case l.Failure != "":
	case head == "same" && strings.HasPrefix(offered, version):
		l.Unchanged = true
		l.Digest = offered
	default:
		if len(head) == digestLength {
			l.Digest = version + head
		}
		l.Kind.read(l, readLines(l, text))
		l.enforceLimits()
	}
}

// afterMark returns the rest of the mark's line and all that follows, or fails the listing.
func (l *Listing) afterMark(result transport.Result) (head, text string) {
	mark := strings.LastIndex(result.Output, listingMark)
	switch {
	case result.Failure != nil:
		l.fail("%v", result.Failure)
	case result.Cut:
		l.fail("the listing passes its limit on size")
	case result.Code != 0 || mark < 0:
		l.fail("%s", resource.CouldNotLook(result).Detail)
	default:
		head, text, _ = strings.Cut(result.Output[mark+len(listingMark):], "\n")
	}
	return head, text
}
