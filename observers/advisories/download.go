package advisories

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	maxDownloadBytes = 4 << 30
	maxDownloadTime  = time.Hour
	maxSilence       = time.Minute
)

var (
	errUnchanged = errors.New("it hasn't changed")
	errTooLarge  = errors.New("it passes the limit of 4 GiB")
)

// An edition is how a server tells one download from the next.
type edition struct{ Etag, LastModified string }

// download writes a URL's body to a file, or returns errUnchanged if that is still the known edition.
func download(ctx context.Context, address string, known edition, file io.Writer) (edition, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(errors.New("the server sent nothing for a minute")) })
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return known, errors.New("it is no URL")
	}
	if known.Etag != "" {
		request.Header.Set("If-None-Match", known.Etag)
	} else if known.LastModified != "" {
		request.Header.Set("If-Modified-Since", known.LastModified)
	}
	response, err := (&http.Client{Timeout: maxDownloadTime}).Do(request)
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL { // which may hold a token
		return known, failure.Err
	} else if err != nil {
		return known, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotModified && known != edition{}:
		return known, errUnchanged
	case response.StatusCode != http.StatusOK:
		return known, fmt.Errorf("the server answers %d", response.StatusCode)
	case response.ContentLength > maxDownloadBytes:
		return known, errTooLarge
	}
	size, err := io.Copy(file, io.LimitReader(watchedBody{response.Body, silence}, maxDownloadBytes+1))
	if size > maxDownloadBytes {
		return known, errTooLarge
	} else if err != nil {
		return known, fmt.Errorf("the download was cut off: %w", err)
	}
	return edition{response.Header.Get("ETag"), response.Header.Get("Last-Modified")}, nil
}

type watchedBody struct {
	body    io.Reader
	silence *time.Timer
}

func (w watchedBody) Read(buffer []byte) (int, error) {
	w.silence.Reset(maxSilence)
	return w.body.Read(buffer)
}

// withoutCredentials is a URL as it may be stored and shown.
func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the URL"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}
