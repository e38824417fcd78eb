package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

const (
	pluginTimeout = time.Minute // enough for a login in a browser
	renewBefore   = time.Minute // so that credentials outlast the listing that they were fetched for
)

// A plugin is a kubeconfig's credential plugin. client-go would run it with no way to end it, so we do. What it reads
// and writes has the same format in v1 and v1beta1.
type plugin struct {
	*api.ExecConfig
	cluster *authentication.Cluster // nil unless it asks for that

	valid   bool // it has given credentials, which the server hasn't refused
	expires *metav1.Time
}

// takePlugin takes the plugin out of a config. It is nil where there is none, or other credentials outrank it.
func takePlugin(config *rest.Config) (*plugin, error) {
	others := cmp.Or(config.BearerToken, config.BearerTokenFile, config.Username, config.CertFile)
	if config.ExecProvider == nil || others != "" || len(config.CertData) > 0 {
		config.ExecProvider = nil
		return nil, nil
	}
	p := &plugin{ExecConfig: config.ExecProvider}
	if p.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		p.cluster = &authentication.Cluster{}
		err = authentication.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, p.cluster, nil)
		if err != nil {
			return nil, err
		}
	}
	config.ExecProvider = nil
	return p, nil
}

func (p *plugin) isDue() bool {
	return !p.valid || p.expires != nil && time.Until(p.expires.Time) < renewBefore
}

// signIn runs the plugin, and puts what it gives into the config.
func (p *plugin) signIn(ctx context.Context, config *rest.Config) error {
	output, err := p.run(ctx)
	if err != nil {
		return err
	}
	var answer authentication.ExecCredential
	err = json.Unmarshal(output, &answer) // its message may quote a secret
	given := answer.Status
	if err != nil || given == nil || given.Token+given.ClientCertificateData == "" {
		return fmt.Errorf("authentication: the credential plugin %s printed no ExecCredential", p.Command)
	}
	config.BearerToken = given.Token
	config.CertData = []byte(given.ClientCertificateData)
	config.KeyData = []byte(given.ClientKeyData)
	p.valid = true
	p.expires = given.ExpirationTimestamp
	return nil
}

func (p *plugin) run(ctx context.Context) ([]byte, error) {
	hasTerminal := term.IsTerminal(int(os.Stdin.Fd()))
	if p.InteractiveMode == api.AlwaysExecInteractiveMode && !hasTerminal {
		return nil, fmt.Errorf("authentication: the credential plugin %s needs a terminal", p.Command)
	}
	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	cmd, err := p.command(ctx, hasTerminal)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	cmd.Stdout = &output
	err = cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it may leave a browser or an agent running
		return output.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("timeout: the credential plugin %s gave no answer in %v: does it wait for a login?",
			p.Command, pluginTimeout)
	case errors.Is(err, exec.ErrNotFound) && p.InstallHint != "":
		return nil, fmt.Errorf("authentication: %w: %s", err, strings.Join(strings.Fields(p.InstallHint), " "))
	}
	return nil, fmt.Errorf("authentication: the credential plugin %s: %w", p.Command, err)
}

func (p *plugin) command(ctx context.Context, hasTerminal bool) (*exec.Cmd, error) {
	interactive := hasTerminal && p.InteractiveMode != api.NeverExecInteractiveMode
	question, err := json.Marshal(authentication.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: p.APIVersion, Kind: "ExecCredential"},
		Spec:     authentication.ExecCredentialSpec{Interactive: interactive, Cluster: p.cluster},
	})
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, p.Command, p.Args...)
	cmd.Env = os.Environ()
	for _, variable := range p.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "KUBERNETES_EXEC_INFO="+string(question))
	cmd.Stderr = os.Stderr
	cmd.WaitDelay = time.Second
	if interactive {
		cmd.Stdin = os.Stdin
	}
	// A group of its own lets us end what it started too, but could not prompt on a terminal.
	if !hasTerminal {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	return cmd, nil
}
