// Package transport runs shell scripts on a machine: here, over the system's ssh, or through any
// command that gives a shell. A result is only ever taken from an end marker, never from ssh's exit code.
package transport

import (
	"net"
	"strconv"
	"strings"
)

// The ways to reach a machine.
const (
	Local = "local"
	SSH   = "ssh"
	Exec  = "exec"
)

// An Endpoint says how to reach a machine. It is stored as JSON.
type Endpoint struct {
	Kind   string   `json:"kind"`
	Addr   string   `json:"addr,omitempty"`
	User   string   `json:"user,omitempty"`
	Port   int      `json:"port,omitempty"`
	Key    string   `json:"ssh_key,omitempty"`
	Config string   `json:"ssh_config,omitempty"`
	Via    string   `json:"via,omitempty"` // Config as the manifest spells it, which is alike in every checkout
	Exec   []string `json:"exec,omitempty"`
	Sudo   bool     `json:"sudo,omitempty"`
	Dir    string   `json:"dir,omitempty"` // where local and exec commands start
}

// Address identifies the host behind an endpoint, whoever logs in and whatever the machine is called.
func (e Endpoint) Address() string {
	switch e.Kind {
	case Local:
		return Local
	case Exec:
		return "exec " + QuoteAll(e.Exec)
	}
	addr := strings.ToLower(e.Addr[strings.LastIndexByte(e.Addr, '@')+1:])
	if e.Port != 0 && e.Port != 22 {
		addr = net.JoinHostPort(addr, strconv.Itoa(e.Port))
	}
	return "ssh " + addr
}

// Route is the address with the ssh config that resolves it, since two configs may each have a host called web.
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
		return append(e.Exec[:len(e.Exec):len(e.Exec)], shell...)
	}
	args := []string{"ssh", "-T"}
	for _, option := range []string{
		"BatchMode=yes", "RemoteCommand=none", "ClearAllForwardings=yes",
		"LogLevel=ERROR", // a quiet config would hide why a login failed
		"ConnectTimeout=10", "ServerAliveInterval=10", "ServerAliveCountMax=3",
	} {
		args = append(args, "-o", option)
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
	return append(args, "--", e.Addr, strings.Join(shell, " "))
}
