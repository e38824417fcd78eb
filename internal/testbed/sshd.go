package testbed

import (
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

// An SSHD is a real sshd on 127.0.0.1. Any host name reaches it through Config, and neither side reads the user's own files.
type SSHD struct {
	Dir, Config, Port string
	Stop              func()
}

// StartSSHD starts one, with more lines for its config. path, if not empty, is the PATH of its logins.
func StartSSHD(t testing.TB, path string, lines ...string) *SSHD {
	t.Helper()
	Program(t, "sshd")
	Program(t, "ssh")
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
		Missing(t, "sshd's privilege separation folder", "mkdir /run/sshd")
	}
	me, err := user.Current()
	Must(t, err)
	s := &SSHD{Dir: Dir(t), Port: FreePort(t)}
	in := func(name string) string { return filepath.Join(s.Dir, name) }
	for _, key := range []string{"host_key", "id"} {
		Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", in(key))
	}
	hostKey, err := os.ReadFile(in("host_key.pub"))
	Must(t, err)
	Write(t, in("known_hosts"), "testbed "+string(hostKey), 0o644)
	environment := "HOME=" + s.Dir + " TMPDIR=" + s.Dir
	if path != "" {
		environment += " PATH=" + path
	}
	Write(t, in("sshd_config"), strings.Join(append(lines,
		"ListenAddress 127.0.0.1:"+s.Port, "HostKey "+in("host_key"), "PidFile "+in("pid"), "AuthorizedKeysFile "+in("id.pub"),
		"StrictModes no", "UsePAM no", "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitUserRC no", "SetEnv "+environment,
	), "\n")+"\n", 0o644)
	s.Config = in("ssh_config")
	Write(t, s.Config, fmt.Sprintf(
		"HostName 127.0.0.1\nPort %s\nUser %s\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\nHostKeyAlias testbed\nUserKnownHostsFile %s\nGlobalKnownHostsFile /dev/null\nStrictHostKeyChecking yes\n",
		s.Port, me.Username, in("id"), in("known_hosts")), 0o644)
	s.Stop = start(t, in("log"), "sshd", "-D", "-e", "-f", in("sshd_config"))
	Eventually(t, "sshd listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+s.Port)
		return err == nil && conn.Close() == nil
	})
	return s
}

// Logins counts those that it has accepted.
func (s *SSHD) Logins() int {
	log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
	return strings.Count(string(log), "Accepted publickey")
}
