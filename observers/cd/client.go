package cd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

const (
	discoveryTimeout = 15 * time.Second
	pageTimeout      = 90 * time.Second
)

// A client is the dynamic client's connection without its decoder, which would build every object
// whole, secrets and all, at several times the cost. It has no way to send anything but a GET.
type client struct {
	rest            *rest.RESTClient
	context, server string
}

// ErrNoKubeconfig is the error where there is neither a kubeconfig nor a pod's service account.
var ErrNoKubeconfig = errors.New("there is no kubeconfig: give --kubeconfig FILE, set KUBECONFIG, or read a saved listing with --from FILE")

var silenceClientLogs = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

func newClient(cluster Cluster) (*client, error) {
	silenceClientLogs()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = cluster.Kubeconfig, nil // a migration would write to ~/.kube
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: cluster.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, ErrNoKubeconfig
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %s", redactText(err.Error()))
	}
	raw, _ := loader.RawConfig()
	config = dynamic.ConfigFor(config)
	config.AcceptContentTypes, config.ContentType = "application/json", "application/json"
	config.QPS, config.UserAgent, config.WarningHandler = -1, "state", rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 15 * time.Second}).DialContext
	c := &client{context: cmp.Or(cluster.Context, raw.CurrentContext, "in-cluster"), server: strings.TrimSuffix(cleanRepoURL(config.Host), "/")}
	if c.rest, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return c, nil
}

func (c *client) get(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	request := c.rest.Get().AbsPath(path).MaxRetries(2)
	for key := range query {
		request = request.Param(key, query.Get(key))
	}
	return request.Stream(ctx)
}

type discovery struct {
	Kind      string         `json:"kind"`
	Preferred groupVersion   `json:"preferredVersion"`
	Versions  []groupVersion `json:"versions"`
}

type groupVersion struct {
	Version string `json:"version"`
}

func (c *client) discover(ctx context.Context, path string) (found discovery, err error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	body, err := c.get(ctx, path, nil)
	if err != nil {
		return found, err
	}
	defer body.Close()
	if json.NewDecoder(body).Decode(&found) != nil {
		err = c.notAnAPIServer()
	}
	return found, err
}

func (c *client) notAnAPIServer() error {
	return fmt.Errorf("%s doesn't answer as a Kubernetes API server", c.server)
}

// versions returns those in which a group is served, the preferred one first.
func (c *client) versions(ctx context.Context, group string) ([]string, error) {
	found, err := c.discover(ctx, "/apis/"+group)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var versions []string
	for _, v := range append([]groupVersion{found.Preferred}, found.Versions...) {
		if v.Version != "" && !slices.Contains(versions, v.Version) {
			versions = append(versions, v.Version)
		}
	}
	if err == nil && versions == nil {
		err = c.notAnAPIServer()
	}
	return versions, err
}

// confirmServer makes sure that a 404 came from an API server, and not from a proxy or a wrong URL,
// before it is taken to mean that every app is gone.
func (c *client) confirmServer(ctx context.Context) error {
	found, err := c.discover(ctx, "/apis")
	if apierrors.IsNotFound(err) || err == nil && found.Kind != "APIGroupList" {
		return c.notAnAPIServer()
	}
	return err
}

// explain turns a failed request into its cause and cure.
func explain(err error, verb string, s scope) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	netErr, isNetwork := errors.AsType[net.Error](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return errors.New("authentication: the server refused these credentials (401)")
	case apierrors.IsForbidden(err) && verb == "get":
		return fmt.Errorf("forbidden: this user may not get /apis/%s; is it signed in?", s.group)
	case apierrors.IsForbidden(err) && s.namespace == "":
		return fmt.Errorf("forbidden: this user may not %s applications.%s in all namespaces: grant the verb %[1]s, or give -n NAMESPACE", verb, s.group)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("forbidden: this user may not %s applications.%s in namespace %s: grant the verb %[1]s, or give another with -n", verb, s.group, s.namespace)
	case errors.Is(err, context.DeadlineExceeded), isNetwork && netErr.Timeout():
		return fmt.Errorf("timeout: %s", redactText(err.Error()))
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("unreachable: %s", redactText(err.Error()))
	}
	return errors.New(redactText(err.Error()))
}
