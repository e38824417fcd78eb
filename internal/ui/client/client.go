// Package client reads from a running server what the service reads from a store, with the same results.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/state/state/internal/ui/wire"
)

// timeout is longer than a server lets any reply take.
const timeout = 10 * time.Minute

var errInTheClear = errors.New("the token would travel in the clear: use https://, or a tunnel to 127.0.0.1")

// A Client asks one server.
type Client struct {
	base  *url.URL
	token string
	web   *http.Client
}

// New connects to nothing yet.
func New(address, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	isWeb := err == nil && base.Host != "" && (base.Scheme == "https" || base.Scheme == "http")
	switch {
	case !isWeb || base.User != nil || base.RawQuery != "":
		return nil, errors.New("--server takes a URL such as https://state.example.com, without a login or a query")
	case base.Scheme == "http" && !isLoopback(base.Hostname()):
		return nil, errInTheClear
	case token == "":
		return nil, errors.New("--server needs its token: set STATE_TOKEN, or give --token-file")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if base.Scheme == "http" {
		transport.Proxy = nil
		transport.DialContext = (&net.Dialer{Control: onlyLoopback}).DialContext
	}
	web := &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{base: base, token: token, web: web}, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// onlyLoopback is for a resolver that says localhost is elsewhere.
func onlyLoopback(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !isLoopback(host) {
		return errInTheClear
	}
	return nil
}

// A call is one request.
type call struct {
	path  string
	query url.Values
	body  []byte // makes it a POST

	// needsManifest fails it while the server's manifest is broken, as the command would fail there.
	needsManifest bool
}

// open returns the body of a reply that is a success.
func (c *Client) open(ctx context.Context, what call) (io.ReadCloser, error) {
	address := c.base.JoinPath(what.path)
	address.RawQuery = what.query.Encode()
	method := http.MethodGet
	if what.body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(what.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.web.Do(request)
	if err != nil {
		return nil, fmt.Errorf("can't reach %s: %w", c.base, errors.Unwrap(err))
	}
	if err := c.failureOf(response, what); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func (c *Client) failureOf(response *http.Response, what call) error {
	status := response.StatusCode
	manifestError, _ := url.QueryUnescape(response.Header.Get(wire.ManifestErrorHeader))
	switch {
	case what.needsManifest && manifestError != "":
		return fmt.Errorf("the server's manifest can't be loaded: %s", manifestError)
	case status == http.StatusOK:
		return nil
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s refused the token", c.base)
	case status/100 == 3:
		return fmt.Errorf("%s redirects to %q, where the token doesn't follow: name the server itself",
			c.base, response.Header.Get("Location"))
	}
	var reply struct{ Error string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply) == nil && reply.Error != "" {
		return errors.New(reply.Error)
	}
	return fmt.Errorf("%s answered %s to %s: is it state serve, and as new as this?",
		c.base, response.Status, what.path)
}

func ask[Reply any](ctx context.Context, c *Client, what call) (reply Reply, err error) {
	body, err := c.open(ctx, what)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&reply); err != nil {
		return reply, c.unreadable(err)
	}
	return reply, nil
}

func (c *Client) unreadable(cause error) error {
	return fmt.Errorf("the reply of %s is cut short, or isn't that of state serve: %w", c.base, cause)
}
