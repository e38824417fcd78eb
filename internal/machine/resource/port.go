package resource

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/state/state/internal/machine/transport"
)

// A Port asserts that something on the machine listens, on any address.
type Port struct {
	Port     int    `json:"port" is:"required" doc:"Its number."`
	Protocol string `json:"protocol" enum:"tcp,udp" doc:"By default tcp."`
}

func (p *Port) traits() traits { return traits{prober: p} }

// Normalize implements Fields.
func (p *Port) Normalize() []Problem {
	p.Protocol = cmp.Or(p.Protocol, "tcp")
	if p.Port < 1 || p.Port > 65535 {
		return problem("port", "%d is not a port from 1 to 65535", p.Port)
	}
	return nil
}

// probe reads both families: a listener on :: serves IPv4 too.
func (p *Port) probe(checking) probe {
	return readFiles("/proc/net/"+p.Protocol, "/proc/net/"+p.Protocol+"6")
}

func (p *Port) judge(result transport.Result, _ checking) Judgement {
	if result.Code != 0 || result.Cut {
		return CouldNotLook(result)
	}
	suffix := fmt.Sprintf(":%04X", p.Port)
	listening := "0A"
	if p.Protocol == "udp" {
		listening = "07" // bound, and connected to no one
	}
	for line := range strings.Lines(result.Output) {
		fields := strings.Fields(line)
		if len(fields) > 3 && strings.HasSuffix(fields[1], suffix) && fields[3] == listening {
			return Judgement{Verdict: Pass}
		}
	}
	return failed("nothing listens on %s port %d", p.Protocol, p.Port)
}
