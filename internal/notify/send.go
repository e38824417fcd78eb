package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
)

const (
	webhookTimeout = 10 * time.Second
	commandTimeout = 30 * time.Second
	maxRetryAfter  = 24 * time.Hour
)

// A refusedError is an answer that may be about this message alone, so that another may still get through.
type refusedError struct {
	error
	isTooLarge bool
}

// A busyError is an answer with Retry-After.
type busyError struct {
	error
	retryAfter time.Duration
}

// urls matches those in a failure, which is stored. A command may well print the one that it posts to.
var urls = regexp.MustCompile(`\w+://[^\s"]+`)

func (s *Sender) inSafeWords(failure error) string {
	return resource.OneLine(urls.ReplaceAllString(s.Secrets.Mask(failure.Error()), "(a URL)"))
}

func (c *courier) send(ctx context.Context, message Message) (err error) {
	if c.to.config, err = c.to.config.Restore(c.Manifest); err != nil {
		return err
	}
	if c.to.config.Webhook != "" {
		return c.request(ctx, http.MethodPost, c.to.config.Webhook, asJSON(message))
	}
	return c.run(ctx, c.to.config.Command, asJSON(message))
}

// request keeps the URL out of its errors, since whoever has that can post.
func (s *Sender) request(ctx context.Context, method, webhook, body string) error {
	address, err := s.Secrets.Reveal(webhook)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSpace(address), strings.NewReader(body))
	if err != nil || !manifest.IsWebURL(request.URL.String()) {
		return errors.New("its URL doesn't start with https:// or http://")
	}
	client := http.Client{Timeout: webhookTimeout}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
		// A redirect would turn the POST into a GET, whose 200 says nothing.
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err, request.URL)
	}
	defer response.Body.Close()
	return errorOf(response)
}

func errorOf(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	err := fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if wait, isAsked := retryAfter(response.Header.Get("Retry-After")); isAsked {
		return &busyError{err, min(max(wait, 0), maxRetryAfter)}
	}
	switch response.StatusCode {
	case http.StatusRequestEntityTooLarge:
		return &refusedError{err, true}
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotAcceptable, http.StatusConflict,
		http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return &refusedError{err, false}
	}
	return err
}

func retryAfter(header string) (wait time.Duration, isAsked bool) {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(header)
	return time.Until(at), err == nil
}

// withoutURL also strikes the parts of the URL that an answer which isn't HTTP may have echoed.
func withoutURL(err error, address *url.URL) error {
	if failure, namesURL := errors.AsType[*url.Error](err); namesURL {
		err = failure.Err
	}
	text := err.Error()
	for _, part := range []string{address.RawQuery, address.EscapedPath(), address.Path} {
		if len(part) > len("/") {
			text = strings.ReplaceAll(text, part, "…")
		}
	}
	return errors.New(text)
}

// run runs a command as a local check is run, in the manifest's folder.
func (c *courier) run(ctx context.Context, command, body string) error {
	command, err := c.Secrets.RevealInCommand(command)
	if err != nil {
		return err
	}
	script := "printf '%s\\n' " + transport.Quote(body) + " 2>/dev/null | eval " + transport.Quote(command)
	here := transport.NewHost(transport.Endpoint{Kind: transport.Local, Dir: filepath.Dir(c.Manifest)})
	result := here.Check(ctx, false, []transport.Job{{Script: script, Timeout: commandTimeout, Bash: true}})[0]
	switch {
	case result.Failure != nil:
		return result.Failure
	case result.Code != 0:
		said := strings.Join(strings.Fields(c.Secrets.Mask(result.Output)), " ")
		return &refusedError{error: errors.New(resource.ExitInWords(result.Code, said))}
	}
	return nil
}
