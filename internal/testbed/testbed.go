// Package testbed starts the real programs that tests and benchmarks run against, on loopback and
// in temporary folders.
package testbed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
)

// Missing skips a test for want of something, and under CI=true fails it.
func Missing(t testing.TB, what, how string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this needs %s: %s", what, how)
	}
	t.Skipf("this needs %s: %s", what, how)
}

// sources says how to install each program whose Debian package has another name, or that Debian lacks.
var sources = map[string]string{
	"ansible-playbook": "apt-get install ansible-core",
	"dot":              "apt-get install graphviz",
	"dpkg-deb":         "apt-get install dpkg",
	"groff":            "apt-get install groff-base",
	"promtool":         "apt-get install prometheus",
	"amtool":           "apt-get install prometheus-alertmanager",
	"actionlint":       "micromamba install -c conda-forge actionlint",
	"setpriv":          "apt-get install util-linux",
	"ssh":              "apt-get install openssh-client",
	"ssh-keygen":       "apt-get install openssh-client",
	"sshd":             "apt-get install openssh-server",
	"unshare":          "apt-get install util-linux",

	"etcd":           "micromamba install -c conda-forge etcd",
	"etcdctl":        "micromamba install -c conda-forge etcd",
	"kube-apiserver": "micromamba install -c conda-forge kubernetes-server",
	"kubectl":        "micromamba install -c conda-forge kubernetes-client",
	"litestream":     "micromamba install -c conda-forge litestream",
	"osv-scanner":    "micromamba install -c conda-forge osv-scanner=2.2.2",
	"tofu":           "micromamba install -c conda-forge opentofu",
}

// Program returns the path of a program that the test can't do without.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	how := sources[name]
	if how == "" {
		how = "apt-get install " + name
	}
	Missing(t, name, how)
	return ""
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Run runs a program to its end and returns its output.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	output, err := exec.Command(Program(t, name), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
	return string(output)
}

// Dir returns a temporary folder that any user may enter, with a short path without links.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "state-test-")
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	Must(t, os.Chmod(dir, 0o755))
	dir, err = filepath.EvalSymlinks(dir)
	Must(t, err)
	return dir
}

// Write writes a file, and its folders.
func Write(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), mode))
	Must(t, os.Chmod(path, mode))
}

// Eventually waits until something holds. Its limit only keeps a broken test from hanging.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// FreePort returns a port of 127.0.0.1 that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// start runs a server, with its output in a log, until the returned function or the test's end stops it.
func start(t testing.TB, log string, command ...string) (stop func()) {
	t.Helper()
	file, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	Must(t, err)
	defer file.Close()
	cmd := exec.Command(Program(t, command[0]), command[1:]...)
	cmd.Stdout = file
	cmd.Stderr = file
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(t, cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		}
	}
	t.Cleanup(stop)
	return stop
}

// AsNobody is the start of a command that drops root's rights. It is empty for any other user.
func AsNobody(t testing.TB) []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return []string{Program(t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"}
}

// Userland returns a folder to use as PATH, whose sh is dash, bash or busybox. Only the one for
// bash has bash, and the one for busybox has nothing else.
func Userland(t testing.TB, shell string) string {
	t.Helper()
	dir := Dir(t)
	Must(t, os.Symlink(Program(t, shell), filepath.Join(dir, "sh")))
	tools := []string{
		"cat", "sleep", "stat", "sha256sum", "readlink", "od", "setsid", "yes", "head", "tail", "mktemp",
		"rm", "mv", "mkdir", "rmdir", "chmod", "chown", "ln", "base64",
		"sync", "ls", "touch", "cp", "date", "truncate", "grep", "id", "wget",
	}
	if shell == "bash" {
		tools = append(tools, "bash", "curl")
	}
	for _, tool := range tools {
		source := tool
		if shell == "busybox" {
			source = shell
		}
		Must(t, os.Symlink(Program(t, source), filepath.Join(dir, tool)))
	}
	return dir
}

// DebianRoot returns a copy, to change at will, of the host gnu.
func DebianRoot(t testing.TB) string {
	t.Helper()
	source := HostFolder(t, "gnu")
	root := filepath.Join(Dir(t), "root")
	Run(t, "cp", "-a", source, root)
	return root
}

// Golden holds text to a file's. With UPDATE_GOLDEN=1 it writes the file instead.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") == "1" {
		Write(t, path, got, 0o644)
	}
	want, _ := os.ReadFile(path)
	if string(want) != got {
		difference := udiff.Unified(path, "now", string(want), got)
		t.Errorf("if this is meant, run the tests with UPDATE_GOLDEN=1\n%s", difference)
	}
}

// EmptyAptConfig writes a config for an apt with an empty list of packages and no sources, and returns its path.
func EmptyAptConfig(t testing.TB, dir string) string {
	const config = `Dir::State::lists "%[1]s/lists"; Dir::Etc "%[1]s"; Dir::Cache "%[1]s";`
	Write(t, dir+"/lists/none_Packages", "", 0o644)
	Write(t, dir+"/config", fmt.Sprintf(config, dir), 0o644)
	return dir + "/config"
}
