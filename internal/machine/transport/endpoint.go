// Package transport runs shell scripts on a machine: here, over the system's ssh, or through any
// command that gives a shell. A result is only ever taken from an end marker, never from ssh's exit code.
package transport

import (
	"cmp"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The ways to reach a machine.
const (
	Local = "local"
	SSH   = "ssh"
	Exec  = "exec"

	// Unsupported is a way that we can't take, and the cause of each failure on it.
	Unsupported = "unsupported"
)

// An Endpoint says how to reach a machine. It is stored as JSON.
type Endpoint struct {
	Kind   string   `json:"kind"`
	Addr   string   `json:"addr,omitempty"`
	User   string   `json:"user,omitempty"`
	Port   int      `json:"port,omitempty"`
	Key    string   `json:"ssh_key,omitempty"`
	Config string   `json:"ssh_config,omitempty"`
	Via    string   `json:"via,omitempty"` // what decides where Addr leads, written alike in every checkout
	Exec   []string `json:"exec,omitempty"`
	Sudo   bool     `json:"sudo,omitempty"`
	Dir    string   `json:"dir,omitempty"` // where the command that gives a shell starts

	Program string   `json:"ssh_program,omitempty"` // in place of ssh
	Options []string `json:"ssh_options,omitempty"` // more arguments for it

	// An Unsupported endpoint has a reason, and keeps the address of the kind that it would have been.
	Reason  string `json:"reason,omitempty"`
	WouldBe string `json:"would_be,omitempty"`
}

// Refused is an endpoint at the same address that never connects, for a reason.
func (e Endpoint) Refused(reason string) Endpoint {
	e.WouldBe = e.Kind
	e.Kind = Unsupported
	e.Reason = reason
	return e
}

// Address identifies the host behind an endpoint, whoever logs in and whatever the machine is called.
func (e Endpoint) Address() string {
	switch cmp.Or(e.WouldBe, e.Kind) {
	case Local:
		return Local
	case Exec:
		return "exec " + QuoteAll(e.Exec)
	}
	withoutUser := e.Addr[strings.LastIndexByte(e.Addr, '@')+1:]
	addr := strings.ToLower(withoutUser)
	if e.Port != 0 && e.Port != 22 {
		addr = net.JoinHostPort(addr, strconv.Itoa(e.Port))
	}
	return "ssh " + addr
}

// Route is the address with the ssh config and jump hosts that resolve it, since each may have a host called web.
// What was seen or done by one route says nothing of another; yet the two may well be one host.
func (e Endpoint) Route() string {
	if e.Via == "" {
		return e.Address()
	}
	return e.Address() + " via " + e.Via
}

func (e Endpoint) shellCommand(sudo bool) []string {
	shell := []string{"sh", "-s"}
	if sudo {
		shell = []string{"sudo", "-n", "sh", "-s"}
	}
	switch e.Kind {
	case Local:
		return shell
	case Exec:
		return slices.Concat(e.Exec, shell)
	}
	return e.sshCommand(strings.Join(shell, " "))
}

// sshCommand counts on ssh taking the first value of an option: what a session needs goes first, and defaults last.
func (e Endpoint) sshCommand(remoteCommand string) []string {
	args := []string{
		cmp.Or(e.Program, "ssh"), "-T",
		"-o", "BatchMode=yes",
		"-o", "RemoteCommand=none",
		"-o", "ClearAllForwardings=yes",
		"-o", "LogLevel=INFO", // anything quieter hides why a login failed, as that the account has expired
	}
	if e.Config != "" {
		args = append(args, "-F", e.Config)
	}
	if e.User != "" {
		args = append(args, "-l", e.User)
	}
	if e.Port != 0 {
		args = append(args, "-p", strconv.Itoa(e.Port))
	}
	if e.Key != "" {
		args = append(args, "-i", e.Key)
	}
	args = append(args, e.Options...)
	args = append(args,
		"-o", "ConnectTimeout=10",
		"-o", "ServerAliveInterval=10",
		"-o", "ServerAliveCountMax=3",
	)
	return append(args, "--", e.Addr, remoteCommand)
}

// workingDir is empty where the manifest's folder isn't here, as when a store was copied to another machine.
func (e Endpoint) workingDir() string {
	if _, err := os.Stat(e.Dir); err != nil {
		return ""
	}
	return e.Dir
}
