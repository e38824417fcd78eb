package resource

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

const (
	maxBody    = 32 << 20
	maxFetched = maxBody + 1<<20 // with room for the headers, and to see that a body goes on
)

//go:embed sh/http_get.sh
var httpGetScript string

// An httpRequest is a GET that every tool sends alike.
type httpRequest struct {
	url       *url.URL
	hasSecret bool
}

// newHTTPRequest settles what each tool would read in its own way: dots in the path, a user without a password, and
// special characters.
func newHTTPRequest(text string, secrets secret.Values) (request httpRequest, ok bool) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return httpRequest{}, false
	}
	target := parsed.ResolveReference(&url.URL{})
	target.RawQuery = escapeUnsafe(target.RawQuery)
	if user := target.User; user != nil {
		password, _ := user.Password()
		target.User = url.UserPassword(user.Username(), password)
	}
	return httpRequest{url: target, hasSecret: secrets.Mask(text) != text}, true
}

// escapeUnsafe percent-encodes the bytes that wget would, and that curl and Go would send as they are.
func escapeUnsafe(query string) string {
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// normalized is the URL for a tool: with a path, and without a fragment.
func (r httpRequest) normalized() string {
	credentials := ""
	if r.url.User != nil {
		credentials = r.url.User.String() + "@"
	}
	return r.url.Scheme + "://" + credentials + r.url.Host + r.url.RequestURI()
}

func (r httpRequest) script() string {
	quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.normalized()) + `"`
	var s script
	s.add(shell.Common, httpGetScript)
	s.set("url", r.normalized(), "curl_config", "url = "+quoted)
	s.set("secret", shell.Flag(r.hasSecret), "max_bytes", strconv.Itoa(maxFetched))
	s.call("http_get")
	return s.String()
}

// sendInProcess prints what the script would, had it a tool that reports as wget does.
func (r httpRequest) sendInProcess(ctx context.Context) transport.Result {
	var output strings.Builder
	status, err := r.fetch(ctx, &output)
	if err != nil && ctx.Err() != nil {
		late := &transport.Failure{Cause: transport.Timeout, Detail: "no answer in time"}
		return transport.Result{Failure: late}
	}
	output.WriteString(toolLine + string(byState) + "\n")
	if status != 0 {
		fmt.Fprintf(&output, "  HTTP/1.1 %d\n", status)
	}
	if err != nil {
		output.WriteString(OneLine(err.Error()) + "\nexit 1")
	} else {
		output.WriteString("exit 0")
	}
	return transport.Result{Output: output.String()}
}

func (r httpRequest) fetch(ctx context.Context, body io.Writer) (status int, err error) {
	request := &http.Request{
		Method: http.MethodGet,
		URL:    r.url,
		Header: http.Header{"User-Agent": {"state"}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}},
	}
	if user := r.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	direct := &http.Transport{DisableKeepAlives: true} // the default one has proxies, and time limits of its own
	defer direct.CloseIdleConnections()
	response, err := direct.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(body, io.LimitReader(response.Body, maxFetched))
	return response.StatusCode, err
}
