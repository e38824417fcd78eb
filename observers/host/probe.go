package host

import (
	"context"
	"fmt"

	"github.com/state/state/db"
	"github.com/state/state/internal/ledger"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/manifest"
	"github.com/state/state/observers"
)

// Probes returns a login to each machine.
func (Observer) Probes(ctx context.Context, examination observers.Examination) ([]observers.Probe, error) {
	hosts, err := hostsToProbe(ctx, examination)
	if err != nil {
		return nil, err
	}
	var probes []observers.Probe
	for _, host := range hosts {
		probes = append(probes, func(ctx context.Context) []observers.Finding {
			return []observers.Finding{logIn(ctx, host)}
		})
	}
	return probes, nil
}

func hostsToProbe(ctx context.Context, examination observers.Examination) ([]*ledger.Host, error) {
	if examination.Manifest != nil {
		return hostsOf(examination.Manifest), nil
	}
	if examination.Store == nil {
		return nil, nil
	}
	return db.Get(ctx, examination.Store, ledger.Hosts)
}

// hostsOf leaves out localhost, which always exists, unless it has a unit.
func hostsOf(m *manifest.Manifest) []*ledger.Host {
	hasUnit := map[string]bool{}
	for _, instance := range m.Instances {
		if instance.Spec != nil {
			hasUnit[instance.Machine] = true
		}
	}
	var hosts []*ledger.Host
	for _, machine := range m.Machines {
		if hasUnit[machine.Name] || machine.Name != "localhost" {
			hosts = append(hosts, &ledger.Host{Name: machine.Name, Endpoint: machine.Endpoint})
		}
	}
	return hosts
}

var cures = map[string]string{
	transport.Authentication: "set the machine's user and ssh_key, or load the key into ssh-agent, since state never " +
		"prompts; the account must have a shell, and not have expired",
	transport.HostKey:     "connect once with ssh and check the host's key, so that known_hosts has the right one",
	transport.Sudo:        "let this user run sh under sudo without a password, or take sudo off the machine",
	transport.Unreachable: "check the machine's addr, port or exec, and that it is up",
}

func logIn(ctx context.Context, host *ledger.Host) observers.Finding {
	subject := "machine " + host.Name
	connection := transport.NewHost(host.Endpoint)
	defer connection.Close()
	if failure := connection.Connect(ctx, host.Endpoint.Sudo); failure != nil {
		return observers.Problem(subject, failure.Error(), cures[failure.Cause])
	}
	return observers.Fine(subject, fmt.Sprintf("a shell answers (%s)", host.Endpoint.Address()))
}
