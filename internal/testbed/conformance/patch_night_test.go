package conformance

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// serveShop makes a web server of a machine, and offers it a newer shop and a rebuild of its kernel.
// An upgrade of the shop waits for as long as /run/pause is there.
const serveShop = `
mkdir -p /srv/www
echo ok >/srv/www/health
printf '%s\n' '[Service]' 'ExecStart=/usr/bin/busybox httpd -f -h /srv/www' '[Install]' 'WantedBy=multi-user.target' \
	>/etc/systemd/system/shop.service
systemctl enable --now shop 2>&1
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
offer demo-shop 1.0
offer demo-kernel 1.0
dpkg -i /repo/*.deb
offer demo-shop 2.0 postinst='touch /run/upgrading; while [ -e /run/pause ]; do sleep 1; done'
offer demo-kernel 2.0 conffile="/boot/vmlinuz-$(uname -r)"`

const haproxyConfig = `
global
  stats socket %s level admin
defaults
  mode http
  retries 0
  timeout connect 1m
  timeout client 1m
  timeout server 1m
listen web
  bind 127.0.0.1:%s
  server web1 127.0.0.1:%s
  server web2 127.0.0.1:%s
`

// pausingSocat stands before the real one, and waits while a file is named after the state that it is to set.
const pausingSocat = `#!/bin/sh
read -r request
touch "$HOME/at-${request##* }"
while [ -e "$HOME/pause-${request##* }" ]; do sleep 0.2; done
echo "$request" | %s "$@"`

// A shop is the example's fleet. HAProxy has no health checks and no retries, so only the drain spares its clients.
type shop struct {
	*Box
	web1, web2       *Box
	socket           string
	answers, refused atomic.Int64
}

func TestPatchNight(t *testing.T) {
	t.Parallel()
	On(t, []Host{Systemd}, func(web1 *Box) {
		s := openShop(web1)
		s.survivesAKillAtEachStage()
		s.stopsAtAnUpgradeThatBreaksIt()
		if s.refused.Load() > 0 || s.answers.Load() < 20 {
			s.T.Errorf("the client got %d answers and %d errors", s.answers.Load(), s.refused.Load())
		}
	})
}

func (s *shop) survivesAKillAtEachStage() {
	boots := map[*Box]string{s.web1: bootOf(s.web1), s.web2: bootOf(s.web2)}
	s.Write("pause-drain", "")
	s.web1.Sh("touch /run/pause")
	s.killWhen("the first drain", func() bool { return s.exists("at-drain") })
	s.remove("pause-drain")

	s.killWhen("the upgrade", func() bool {
		_, err := s.web1.Try("test -e /run/upgrading")
		return err == nil
	})
	s.web1.Sh("(sleep 5; rm /run/pause) >/dev/null 2>&1 &")

	s.killWhen("the reboot", func() bool {
		_, err := s.web1.Try("true")
		return err != nil
	})

	s.Write("pause-ready", "")
	s.killWhen("the first return", func() bool { return s.exists("at-ready") })
	s.remove("pause-ready")
	rebooted := bootOf(s.web1)

	s.Must("apply", "patch", "--serial", "1,25%", "--yes")
	if bootOf(s.web1) != rebooted || rebooted == boots[s.web1] || bootOf(s.web2) == boots[s.web2] {
		s.T.Error("want one reboot of each machine")
	}
	s.want("select id, count(*) from applies where id like '%reboot%' group by id",
		"patch/reboot@web1|1; patch/reboot@web2|1")
	s.want("select machine, version from packages where name = 'demo-shop' order by 1", "web1|2.0-1; web2|2.0-1")
	s.wantPool("no check, no check")
	s.Must("status", "--exit-code")
}

func (s *shop) stopsAtAnUpgradeThatBreaksIt() {
	for _, web := range []*Box{s.web1, s.web2} {
		web.Sh(packageTools + "offer demo-shop 3.0 postinst='rm /srv/www/health'")
	}
	s.Write("settle.yaml", "params: {settle: 2s}")
	for range 2 {
		if applied := s.Apply("patch", "--serial", "1"); applied.Code != 1 {
			s.T.Errorf("got %+v", applied)
		}
		s.wantPool("MAINT, no check")
	}
	s.web2.Sh(packageTools + "is 'demo-kernel=2.0 demo-shop=2.0' installed")
	s.want("select subject from problems where kind = 'owed-run'", "patch/around@web1")
}

func openShop(web1 *Box) *shop {
	t := web1.T
	second := &testbed.VM{Dir: testbed.Dir(t), Survey: program(t, "survey")}
	t.Cleanup(second.Stop)
	second.Borrow(t)
	s := &shop{Box: web1, web1: web1, web2: &Box{T: t, host: second}, socket: filepath.Join(web1.Dir, "admin.sock")}
	s.web1.Sh(packageTools + serveShop)
	s.web2.Sh(packageTools + serveShop)

	port := testbed.FreePort(t)
	s.Write("haproxy.cfg", fmt.Sprintf(haproxyConfig, s.socket, port, vm.Forward(t, "80"), second.Forward(t, "80")))
	haproxy := exec.CommandContext(t.Context(), testbed.Program(t, "haproxy"), "-db", "-f", s.Dir+"/haproxy.cfg")
	testbed.Must(t, haproxy.Start())
	t.Cleanup(func() { _ = haproxy.Wait() })
	url := "http://127.0.0.1:" + port + "/health"
	testbed.Eventually(t, "both machines answer", func() bool {
		firstAnswers := isAnswered(url) // the balancer takes them in turn
		return firstAnswers && isAnswered(url)
	})
	go s.keepRequesting(url)

	testbed.Run(t, "cp", module+"/examples/patch-night/state.yaml", module+"/examples/patch-night/pool", s.Dir)
	testbed.Write(t, s.Dir+"/bin/socat", fmt.Sprintf(pausingSocat, testbed.Program(t, "socat")), 0o755)
	s.Env = []string{"PATH=" + s.Dir + "/bin:" + os.Getenv("PATH")}
	s.Write("settle.yaml", "params: {settle: 2m}")
	s.Write("fleet.yaml", fmt.Sprintf(`
includes: [settle.yaml]
machines: {lb1: {transport: local}, web1: {%s, roles: [web]}, web2: {%s, roles: [web]}}
params: {pool: %s/bin/pool, socket: %s}`, vm.Machine(t, "root"), second.Machine(t, "root"), s.Dir, s.socket))
	return s
}

func isAnswered(url string) bool {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	answer, err := client.Get(url)
	if err != nil {
		return false
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	return err == nil && string(body) == "ok\n"
}

func (s *shop) keepRequesting(url string) {
	for s.T.Context().Err() == nil {
		if isAnswered(url) {
			s.answers.Add(1)
		} else {
			s.refused.Add(1)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// killWhen starts the patch, and kills it once it has come that far.
func (s *shop) killWhen(stage string, isReached func() bool) {
	s.T.Helper()
	log, err := os.Create(filepath.Join(s.Dir, "apply.log"))
	testbed.Must(s.T, err)
	defer log.Close()
	apply := s.Command("apply", "patch", "--serial", "1,25%", "--yes")
	apply.Stdout = log
	apply.Stderr = log
	testbed.Must(s.T, apply.Start())
	ended := make(chan error, 1)
	go func() { ended <- apply.Wait() }()
	for !isReached() {
		select {
		case err := <-ended:
			s.T.Fatalf("the apply ended before %s: %v\n%s", stage, err, testbed.Run(s.T, "cat", log.Name()))
		case <-time.After(time.Second):
		}
	}
	testbed.Must(s.T, apply.Process.Signal(syscall.SIGKILL))
	<-ended
}

func (s *shop) exists(name string) bool {
	_, err := os.Stat(filepath.Join(s.Dir, name))
	return err == nil
}

func (s *shop) remove(name string) { testbed.Must(s.T, os.Remove(filepath.Join(s.Dir, name))) }

func bootOf(b *Box) string { return b.Sh("cat /proc/sys/kernel/random/boot_id") }

func (s *shop) wantPool(want string) {
	s.T.Helper()
	const states = `echo show stat | socat - "UNIX-CONNECT:$0" | grep ^web,web | cut -d , -f 18`
	got := strings.ReplaceAll(strings.TrimSpace(testbed.Run(s.T, "sh", "-c", states, s.socket)), "\n", ", ")
	if got != want {
		s.T.Errorf("HAProxy has %q, want %q", got, want)
	}
}
