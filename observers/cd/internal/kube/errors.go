package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/state/state/observers/cd/internal/decode"
	"github.com/state/state/observers/cd/internal/redact"
)

// A verb is what a request does, as RBAC names it.
type verb string

const (
	verbGet   verb = "get" // which we need for discovery only
	verbList  verb = "list"
	verbWatch verb = "watch"
)

// explain says why a request failed, and what to do about it.
func explain(err error, tried verb, scope decode.Scope) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	message := redact.Text(err.Error())
	switch {
	case apierrors.IsUnauthorized(err):
		return errors.New("authentication: the server refused these credentials (401)")
	case apierrors.IsForbidden(err):
		return forbidden(tried, scope)
	case isTimeout(err):
		return errors.New("timeout: " + message)
	case isUnreachable(err):
		return errors.New("unreachable: " + message)
	}
	return errors.New(message)
}

func forbidden(tried verb, scope decode.Scope) error {
	if tried == verbGet {
		return fmt.Errorf("forbidden: this user may not get /apis/%s; is it signed in?", scope.Group)
	}
	refusal := fmt.Sprintf("forbidden: this user may not %s applications.%s", tried, scope.Group)
	if scope.Namespace == "" {
		return fmt.Errorf("%s in all namespaces: grant the verb %s, or give -n NAMESPACE", refusal, tried)
	}
	return fmt.Errorf("%s in namespace %s: grant the verb %s, or give another with -n", refusal, scope.Namespace, tried)
}

func isTimeout(err error) bool {
	netErr, isNetwork := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || (isNetwork && netErr.Timeout())
}

func isUnreachable(err error) bool {
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isExpired reports whether the server has compacted the history that a request would go on from.
func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

func (c *Client) notAnAPIServer() error {
	return fmt.Errorf("%s doesn't answer as a Kubernetes API server", c.Server)
}
