package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
)

const (
	webhookTimeout = 10 * time.Second
	commandTimeout = 30 * time.Second
)

func (c *sender) send(ctx context.Context, to manifest.Receiver, body string) error {
	to, err := to.Restore(c.manifest)
	if err != nil {
		return err
	}
	if to.Webhook != "" {
		return c.post(ctx, to.Webhook, body)
	}
	return c.run(ctx, to.Command, body)
}

// post keeps the URL out of its errors, since whoever has that can post.
func (c *sender) post(ctx context.Context, webhook, body string) error {
	address, err := c.secrets.Reveal(webhook)
	if err != nil {
		return err
	}
	address = strings.TrimSpace(address)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err != nil || !manifest.IsWebURL(request.URL.String()) {
		return errors.New("its webhook isn't a URL that starts with https:// or http://")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout: webhookTimeout,
		// A redirect would turn the POST into a GET, whose 200 says nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err, request.URL)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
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
func (c *sender) run(ctx context.Context, command, body string) error {
	command, err := c.secrets.RevealInCommand(command)
	if err != nil {
		return err
	}
	script := "printf '%s\\n' " + transport.Quote(body) + " 2>/dev/null | eval " + transport.Quote(command)
	here := transport.NewHost(transport.Endpoint{Kind: transport.Local, Dir: filepath.Dir(c.manifest)})
	result := here.Check(ctx, false, []transport.Job{{Script: script, Timeout: commandTimeout, Bash: true}})[0]
	switch {
	case result.Failure != nil:
		return result.Failure
	case result.Code != 0:
		said := strings.Join(strings.Fields(c.secrets.Mask(result.Output)), " ")
		return errors.New(resource.ExitInWords(result.Code, said))
	}
	return nil
}
