package resource

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"strings"

	"github.com/state/state/internal/machine/transport"
)

var (
	// RebootRequiredShell defines wants_reboot.
	//
	//go:embed sh/reboot_required.sh
	RebootRequiredShell string
	//go:embed sh/reboot.sh
	rebootShell string
)

// A Reboot wants a host that needs none.
type Reboot struct{}

func (r *Reboot) traits() traits { return traits{prober: r, applier: r} }

// Normalize implements Fields.
func (r *Reboot) Normalize() []Problem { return nil }

// Reboots reports whether applying the spec ends the host's sessions.
func (s Spec) Reboots() bool {
	_, is := s.Fields.(*Reboot)
	return is
}

func (r *Reboot) probe(checking) probe {
	return probe{script: RebootRequiredShell + `if wants_reboot "$(uname -r)"; then echo required; fi`}
}

func (r *Reboot) judge(result transport.Result, _ checking) Judgement {
	switch {
	case result.Code != 0:
		return CouldNotLook(result)
	case lastLine(result.Output) == "required":
		return failed("a reboot is required")
	}
	return Judgement{Verdict: Pass}
}

func (r *Reboot) applyScript(change ApplyInput) string {
	return unlessPreview(change.Preview, rebootShell) + "reboot_host\n"
}

// A Boot is one run of a host's kernel.
type Boot struct {
	ID    string
	Stage string
}

// IsFinished is false while the host starts its services, and while it shuts down.
func (b Boot) IsFinished() bool { return b.Stage == "finished" }

// IsOurs reports whether this process runs on that kernel too, as it does with a container of this machine's.
func (b Boot) IsOurs() bool {
	own, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without that file, no Linux host is this one
	return strings.TrimSpace(string(own)) == b.ID
}

// ReadBoot asks a host.
func ReadBoot(ctx context.Context, host *transport.Host, sudo bool) (Boot, error) {
	result := host.Call(ctx, sudo, rebootShell+"print_boot")
	if result.Failure != nil {
		return Boot{}, result.Failure
	}
	words := strings.Fields(lastLine(result.Output))
	if len(words) != 3 || words[0] != "boot" {
		return Boot{}, errors.New(CouldNotLook(result).Detail)
	}
	return Boot{ID: words[1], Stage: words[2]}, nil
}
