package resource

import (
	"fmt"
	"strings"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

// A Verdict is what a check ends in.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown"
)

const (
	maxDetail = 300
	maxOutput = 8 << 10
)

// A Judgement is a check's outcome, with one line on what differs or why it could not look.
type Judgement struct {
	Verdict Verdict
	Detail  string
	Output  string // what a user's command printed
	Diff    string // what was changed in a file, if that is to be kept

	Offenders map[string]string // a policy's rows, or an upgrade's packages, in words, by what identifies each
}

func failed(format string, args ...any) Judgement {
	return Judgement{Verdict: Fail, Detail: fmt.Sprintf(format, args...)}
}

func unknown(format string, args ...any) Judgement {
	return Judgement{Verdict: Unknown, Detail: fmt.Sprintf(format, args...)}
}

// Unsupported is the judgement of a unit that can't be checked for that reason.
func Unsupported(reason string) Judgement {
	if IsAwaitingFacts(reason) {
		return unknown("%s", reason)
	}
	return unknown("unsupported: %s", reason)
}

const awaitsFacts = "waiting for "

// AwaitsFacts is the reason of a unit that can be neither checked nor applied until some facts are gathered.
func AwaitsFacts(which string) string { return awaitsFacts + which + ", which `state observe` gathers" }

// IsAwaitingFacts reports whether a reason is that.
func IsAwaitingFacts(reason string) bool { return strings.HasPrefix(reason, awaitsFacts) }

// CouldNotLook is the verdict for a probe of ours that didn't end as it should.
func CouldNotLook(result transport.Result) Judgement {
	line := lastLine(result.Output)
	switch lower := strings.ToLower(line); {
	case strings.Contains(lower, "permission denied"), strings.Contains(lower, "not allowed"),
		strings.Contains(lower, "must be privileged"), strings.Contains(lower, "not permitted"):
		return unknown("permission: %s", line)
	case result.Code == 127:
		return unknown("missing tool: %s", line)
	case line == "":
		return unknown("the probe ended with exit %d", result.Code)
	}
	return unknown("%s", line)
}

// differences collects what a built-in check found, but for the keys that the unit ignores.
type differences struct {
	ignored Ignored
	found   []string
}

func (d *differences) add(key, format string, args ...any) {
	if !d.ignored.Has(key) {
		d.found = append(d.found, fmt.Sprintf(format, args...))
	}
}

// compare notes a value that differs from a wanted one. An empty one isn't claimed.
func (d *differences) compare(key, got, want string) {
	if want != "" && got != want {
		d.add(key, "%s %s, want %s", key, got, want)
	}
}

func (d *differences) verdict() Judgement {
	if len(d.found) == 0 {
		return Judgement{Verdict: Pass}
	}
	return Judgement{Verdict: Fail, Detail: strings.Join(d.found, "; ")}
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return strings.TrimSpace(output[strings.LastIndexAny(output, "\r\n")+1:])
}

// ExitInWords describes a command that failed, with the last line that it printed.
func ExitInWords(code int, output string) string {
	output = strings.TrimSpace(output)
	said := strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
	if said == "" {
		return fmt.Sprintf("exit %d", code)
	}
	return fmt.Sprintf("exit %d: %s", code, said)
}

// Captured makes output fit to store: masked, then cut to its last 8 KiB, and valid text.
func Captured(output string, secrets secret.Values) string {
	const cutMark = "[…]\n"
	output = strings.ReplaceAll(strings.ToValidUTF8(secrets.Mask(output), "\uFFFD"), "\x00", "\uFFFD")
	if len(output) > maxOutput {
		output = cutMark + strings.ToValidUTF8(output[len(output)-maxOutput+len(cutMark):], "")
	}
	return output
}

// OneLine makes a detail fit to store: on one line, and short. Any secret must be masked first.
func OneLine(detail string) string {
	detail = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\x00", "\uFFFD").Replace(detail)
	if len(detail) > maxDetail {
		return strings.ToValidUTF8(detail[:maxDetail], "") + "…"
	}
	return strings.ToValidUTF8(detail, "\uFFFD")
}

// StillFails is the detail of a step that exited 0, and whose check then failed. What its command said last is the
// likelier cause, so that comes first.
func StillFails(output string, check Judgement) string {
	if line := lastLine(output); line != "" {
		return line + " (it ran, and its check still fails: " + check.Detail + ")"
	}
	return "it ran, and its check still fails: " + check.Detail
}
