package resource

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// An HTTP asserts what a GET from the machine answers. Redirects aren't followed, and no proxy is used.
type HTTP struct {
	URL      string `json:"url" is:"required,secret" doc:"An http or https URL."`
	Status   int    `json:"status" doc:"The status code; by default 200."`
	Contains string `json:"contains,omitempty" is:"secret" doc:"Text that the body must hold."`
}

func (h *HTTP) traits() traits { return traits{prober: h} }

// Normalize implements Fields.
func (h *HTTP) Normalize() []Problem {
	h.Status = cmp.Or(h.Status, http.StatusOK)
	isHTTP := strings.HasPrefix(h.URL, "http://") || strings.HasPrefix(h.URL, "https://") || secret.Starts(h.URL)
	if !isHTTP || strings.ContainsAny(h.URL, " \r\n") {
		return problem("url", "%q is not an http or https URL", h.URL)
	}
	if h.Status < 100 || h.Status > 599 {
		return problem("status", "%d is not an HTTP status", h.Status)
	}
	return nil
}

func (h *HTTP) probe(check checking) probe {
	request, ok := newHTTPRequest(h.URL, check.secrets)
	if !ok {
		return probe{script: ":"}
	}
	return probe{script: request.script(), read: request.sendInProcess}
}

func (h *HTTP) judge(result transport.Result, check checking) Judgement {
	request, ok := newHTTPRequest(h.URL, check.secrets)
	if !ok {
		return unknown("unsupported: the url is malformed; percent-encode any special character in its password")
	}
	answer, ok := readHTTPAnswer(result.Output)
	if !ok {
		return CouldNotLook(result)
	}
	switch {
	case answer.toolFailed():
		return unknown("missing tool: a working curl or wget: %s", answer.cause(request))
	case answer.status == 0 && answer.interim && answer.tool == byBusybox:
		return unknown("missing tool: curl, since busybox's wget stops at an interim response")
	case answer.status == 0:
		return failed("no answer: %s", answer.cause(request))
	}
	d := differences{ignored: check.ignored}
	d.compare("status", strconv.Itoa(answer.status), strconv.Itoa(h.Status))
	switch {
	case len(d.found) > 0:
		return d.verdict()
	case answer.isSuccess() && answer.brokeOff(): // not every tool reads the body of another status
		return failed("no answer: the body broke off: %s", answer.cause(request))
	case h.Contains == "" || check.ignored.Has("contains"):
		return d.verdict()
	}
	return h.judgeBody(answer, check)
}

func (h *HTTP) judgeBody(answer httpAnswer, check checking) Judgement {
	if !answer.showsBody() {
		return unknown("missing tool: curl, since wget doesn't show the body of a %d", answer.status)
	}
	text, whole := answer.text()
	switch {
	case strings.Contains(text, h.Contains):
		return Judgement{Verdict: Pass}
	case !whole:
		return unknown("the body is too long to search")
	}
	return failed("the body lacks %q", check.secrets.Mask(h.Contains))
}
