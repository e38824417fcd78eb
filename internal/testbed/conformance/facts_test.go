package conformance

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/testbed"
)

// gather leaves the host as it was.
func (b *Box) gather(code int, args ...string) string {
	b.T.Helper()
	b.Manifest(NoResources)
	before := b.Snapshot()
	result := b.State(append([]string{"observe", "facts"}, args...)...)
	if result.Code != code {
		b.T.Fatalf("state observe facts: %s", result)
	}
	b.WantNone("gathering changed the host", before.Touches(b.Snapshot()))
	return result.Stdout
}

func (b *Box) want(sql, want string) {
	b.T.Helper()
	if got := strings.NewReplacer("\t", "|", "\n", "; ").Replace(b.Query(sql)); got != want {
		b.T.Errorf("%s\n got: %s\nwant: %s", sql, got, want)
	}
}

// agrees compares a query with a script on the host, in any order of lines.
func (b *Box) agrees(sql, script string) {
	b.T.Helper()
	sorted := func(text string) []string {
		return slices.Sorted(strings.SplitSeq(strings.ReplaceAll(text, "\t", " "), "\n"))
	}
	if got, want := sorted(b.Query(sql)), sorted(b.Sh(script)); !slices.Equal(got, want) || want[0] == "" {
		b.T.Errorf("%s\n got: %q\nwant: %q", sql, got, want)
	}
}

// newKey returns a line for authorized_keys, and its fingerprint as ssh-keygen gives it.
func newKey(t *testing.T) (line, fingerprint string) {
	file := testbed.Dir(t) + "/id"
	testbed.Run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "on call", "-f", file)
	line = strings.TrimSpace(testbed.Run(t, "cat", file+".pub"))
	return line, strings.Fields(testbed.Run(t, "ssh-keygen", "-lf", file))[1]
}

// newCertificate returns it with its key before and after, as careless joining of files leaves them.
func newCertificate(t *testing.T) (text, secret, fingerprint string) {
	public, private, err := ed25519.GenerateKey(nil)
	testbed.Must(t, err)
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "shop"},
		DNSNames: []string{"shop.test"},
		NotAfter: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testbed.Must(t, err)
	block := func(kind string, bytes []byte) string {
		return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: bytes})))
	}
	key := block("PRIVATE KEY", private)
	text = key + strings.ReplaceAll(block("CERTIFICATE", der), "\n", "\r\n") + key
	return text, strings.Split(key, "\n")[1], fmt.Sprintf("%x", sha256.Sum256(der))
}

func TestFactsAgreeWithTheHostsTools(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Rust, Busybox, Systemd}, func(b *Box) {
		key, keyPrint := newKey(b.T)
		certificate, secret, certificatePrint := newCertificate(b.T)
		b.Sh(`mkdir -p ~deploy/.ssh '/srv/a 1' /etc/haproxy/certs; mount -t tmpfs -o size=1m disk '/srv/a 1'
			head -c 300000 /dev/zero >'/srv/a 1/file'
			sed -i 's/^deploy:[^:]*/deploy:$6$salt$HASH/' /etc/shadow
			echo 'command="echo ssh-rsa AAAA x",no-pty ` + key + `' >~deploy/.ssh/authorized_keys
			printf %s '` + certificate + `' >'/etc/haproxy/certs/a b.pem'`)
		if b.Host == Systemd {
			b.Sh(`sed -i '/^AuthorizedKeysFile/s|$| .ssh/authorized_keys|' $(grep -rl ^AuthorizedKeysFile /etc/ssh)`)
		}
		if b.Host != Busybox {
			b.gather(0)
			b.agrees("select name, arch, version from packages",
				`dpkg-query -W -f '${Status}:${Package} ${Architecture} ${Version}\n' |
				sed -n 's/^[^:]* installed://p'`)
		} else if said := b.gather(3); !strings.Contains(said, "unknown  packages of localhost") {
			b.T.Errorf("a host without a package manager: %s", said)
		}
		b.agrees("select value from facts where name in ('hostname', 'kernel', 'arch', 'cpus')",
			"uname -n; uname -r; uname -m; grep -c ^processor /proc/cpuinfo")
		b.agrees("select name, uid, gid, home, shell from users", "cut -d: -f1,3,4,6,7 /etc/passwd | tr : ' '")
		b.agrees("select value from users, json_each(groups) where name = 'deploy'", `id -Gn deploy | tr ' ' '\n'`)
		b.want("select name from users where not locked", "deploy")
		b.want("select user, type, fingerprint from authorized_keys where comment = 'on call'",
			"deploy|ssh-ed25519|"+keyPrint)
		b.agrees("select source, size_bytes / 1024, used_percent || '%' from filesystems where path = '/srv/a 1'",
			`df -Pk '/srv/a 1' | awk 'NR == 2 { print $1, $2, $5 }'`)
		b.want("select path, subject, names, not_after, fingerprint from certificates",
			`/etc/haproxy/certs/a b.pem|CN=shop|["shop.test"]|2020-01-02T03:04:05Z|`+certificatePrint)
		b.want("select count(*) from fact_item where instr(columns, 'HASH') or instr(columns, '"+secret+"')", "0")
		if b.Host == Systemd {
			b.wantSystemdFacts()
		}
	})
}

func (b *Box) wantSystemdFacts() {
	b.want("select process, user from listeners where port = 22 and address = '0.0.0.0'", "sshd|root")
	b.agrees("select name from services where active = 'active'",
		`systemctl list-units --type=service --state=active --plain --no-legend | sed 's/\.service .*//'`)
	b.agrees("select name from services where enabled = 'enabled' and name not like '%@%'",
		`systemctl list-unit-files --type=service --state=enabled --no-legend | sed '/@\./d; s/\.service .*//'`)
	b.Sh(`systemctl stop cron; systemctl start systemd-hostnamed; head -c 300000 /dev/zero >>'/srv/a 1/file'`)
	b.Must("observe", "facts", "--kind", "services,filesystems")
	b.want("select subject, old, new from changes where kind = 'fact' and new is not 'first seen'",
		"services/cron@localhost|active active, enabled enabled|active inactive, enabled enabled")
}

func TestFactsWithoutSudoEraseNothing(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU}, func(b *Box) {
		key, _ := newKey(b.T)
		certificate, _, _ := newCertificate(b.T)
		b.Sh(`mkdir -p -m 700 /root/.ssh /etc/ssl/private; echo '` + key + `' >/root/.ssh/authorized_keys
			printf %s '` + certificate + `' >/etc/ssl/private/shop.pem`)
		const kinds = "users,authorized_keys,certificates"
		const known = `select (select count(*) from authorized_keys), (select count(*) from certificates),
			(select locked from users where name = 'root'), (select count(*) from problems),
			(select count(*) from changes where kind = 'fact')`
		b.Login = Ordinary
		b.gather(0, "--kind", kinds)
		b.want(known, "0|0||3|1")
		b.gather(0, "--kind", kinds, "--sudo")
		b.want(known, "1|1|1|0|1")
		b.Sh("rm /root/.ssh/authorized_keys; usermod -s /bin/sh root")
		b.gather(3, "--kind", kinds, "--exit-code")
		b.want(known, "1|1|1|3|2")
		b.gather(0, "--kind", kinds, "--sudo")
		b.want(known, "0|1|1|0|3")

		b.Sh(`echo 'AuthorizedKeysFile /etc/keys/%u' | install -D -m 600 /dev/stdin /etc/ssh/sshd_config
			mkdir /etc/keys; echo '` + key + `' >/etc/keys/deploy`)
		b.gather(0, "--kind", kinds, "--sudo")
		b.gather(0, "--kind", kinds)
		b.Sh("truncate -s 300 /etc/ssl/private/shop.pem")
		b.gather(0, "--kind", "certificates", "--sudo")
		b.want(known, "1|1|1|3|4")
	})
}

func TestFactsOfUpdatesComeFromTheHostsOwnLists(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, DNF}, func(b *Box) {
		const tool = "select version, available, source from packages where name = 'tool'"
		b.Sh(packageTools + "offer tool 1.0; add tool; offer tool 1:0.9")
		b.gather(0, "--kind", "packages")
		b.want(tool, "1.0-1||tool")
		b.Sh(packageTools + "if on_dnf; then dnf -q --refresh makecache; else apt-get -qq update; fi")
		b.gather(0, "--kind", "packages")
		b.want(tool, "1.0-1|1:0.9-1|tool")
		b.Login = Ordinary
		b.gather(0, "--kind", "packages", "--exit-code")
		b.want(tool, "1.0-1|1:0.9-1|tool")
		b.want("select old, new from changes where kind = 'fact' and old is not null",
			"available none|available 1:0.9-1")
	})
}

func TestFactsOfUpdatesAreUnknownWithoutLists(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, DNF}, func(b *Box) {
		const outcome = "select outcome from fact_coverage where kind = 'packages'"
		b.Sh(packageTools + `offer tool 1.0; add tool
			if on_dnf; then echo repo_gpgcheck=1 | tee -a /etc/yum.repos.d/*.repo
			else echo 'deb [trusted=yes] file:/other ./' >>/etc/apt/sources.list; fi`)
		b.gather(0, "--kind", "packages")
		b.want(outcome, "partial")
		b.Sh("rm -rf /var/lib/apt/lists/* /var/cache/dnf/* /var/cache/libdnf5/*")
		b.gather(0, "--kind", "packages")
		b.want("select outcome, detail like '%no lists%' from fact_coverage where kind = 'packages'", "partial|1")
	})
}

func TestFactsOfLoginsAreThoseThatSSHDGoesBy(t *testing.T) {
	t.Parallel()
	On(t, []Host{GNU, Busybox}, func(b *Box) {
		key, _ := newKey(b.T)
		const kinds = "users,authorized_keys"
		const outcomes = "select kind, outcome from fact_coverage order by 1"
		b.Sh(`mkdir -p /etc/ssh/more '/etc/our keys' ~deploy/.ssh
			echo 'Include more/*' >/etc/ssh/sshd_config
			echo 'AuthorizedKeysFile "/etc/our keys/%u"' >/etc/ssh/more/keys
			echo 'command="TOKEN=hunter2 x",restrict ` + key + `' >'/etc/our keys/deploy'
			echo '` + key + ` unread' >~deploy/.ssh/authorized_keys
			sed -i 's/^deploy:\([^:]*\):.*/deploy:\1:1:0:99999:7::0:/' /etc/shadow`)
		b.gather(0, "--kind", kinds, "--exit-code")
		b.want("select user, options, comment from authorized_keys", `deploy|command="TOKEN=*** x",restrict|on call`)
		b.want("select name from users where expired", "deploy")

		b.Sh(`echo '` + key + `' >'/etc/our keys/deploy'
			echo 'AuthorizedKeysCommand /bin/keys' >/etc/ssh/more/command`)
		b.gather(0, "--kind", kinds)
		b.want("select detail from changes where kind = 'fact' and old is not null", "changed: options")
		b.want(outcomes, "authorized_keys|partial; users|ok")

		b.Sh(`rm '/etc/our keys/deploy' /etc/ssh/more/command; echo 'passwd: files ldap' >/etc/nsswitch.conf`)
		b.gather(0, "--kind", kinds)
		b.want(outcomes, "authorized_keys|partial; users|partial")
		b.want("select count(*) from authorized_keys", "0")
	})
}

func TestFactsHaveEachCertificateThatOpenSSLReads(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "openssl")
	dir := testbed.Dir(t)
	testbed.Run(t, "openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:secp256k1",
		"-set_serial", "-5", "-subj", "/CN=odd", "-keyout", dir+"/key", "-out", dir+"/crt")
	certificate := testbed.Run(t, "cat", dir+"/crt")
	On(t, []Host{GNU, Busybox}, func(b *Box) {
		b.Sh(`mkdir -p /etc/ssl/certs /usr/share/ca-certificates /srv; cd /etc/ssl/certs
			echo '` + certificate + `' | tee /srv/site.crt >/usr/share/ca-certificates/authority.crt
			ln -s /srv/site.crt site.pem; ln -s /usr/share/ca-certificates/authority.crt authority.pem`)
		b.gather(0, "--kind", "certificates", "--exit-code")
		b.want("select path, subject from certificates", "/etc/ssl/certs/site.pem|CN=odd")
	})
}

// A FUSE mount whose server never answers hangs as one of NFS does.
func TestFactsOfAHungMountCostOnlyItsRow(t *testing.T) {
	t.Parallel()
	On(t, []Host{Systemd}, func(b *Box) {
		b.Manifest(NoResources)
		b.Sh(`modprobe fuse; mkdir -p /mnt/hung; systemd-run sh -c 'exec 3<>/dev/fuse
			mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung /mnt/hung; exec sleep 60'
			timeout 20 sh -c 'until grep -q /mnt/hung /proc/mounts; do sleep 0.2; done'`)
		b.Must("observe", "facts", "--kind", "filesystems")
		b.want("select path, size_bytes > 0 from filesystems where path in ('/', '/mnt/hung') order by 2",
			"/mnt/hung|; /|1")
	})
}
