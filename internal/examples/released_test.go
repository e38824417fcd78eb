package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// A release is the last one's pages and examples, with the stores and host files that its binary left.
// make-examples.sh, beside the archive, makes it.
type release struct{ *project }

func unpackRelease(t *testing.T) *release {
	t.Parallel()
	r := &release{newSetUp(t, "")}
	testbed.Run(t, "tar", "--no-same-owner", "-xpzf", released+"examples-format-10.tar.gz", "-C", r.dir)
	// The stores remember where they were made. A move of the folder would be more than an upgrade.
	r.within = []string{testbed.Program(t, "unshare"), "--mount"}
	if os.Geteuid() != 0 {
		r.within = append(r.within, "--map-root-user")
	}
	const script = `mount --bind "$0" /media; cd "/media${PWD#"$0"}"; exec "$@"`
	r.within = append(r.within, "sh", "-ec", script, r.dir)
	if r.command("true").Wait() != nil {
		testbed.Missing(t, "a mount namespace, and the folder /media", "run the tests as root")
	}
	return r
}

// upgradeStep marks what a test does that the release's user didn't. The changelog must give it.
func (r *release) upgradeStep(text string) {
	r.t.Helper()
	if !strings.Contains(example(r.t, "../CHANGELOG.md"), text) {
		r.t.Errorf("the changelog lacks the step: %s", text)
	}
}

// from returns a page from a heading on.
func (r *release) from(name, heading string) string {
	_, rest, found := strings.Cut(r.read(name), "\n## "+heading)
	if !found {
		r.t.Fatalf("%s has no heading %s", name, heading)
	}
	return rest
}

func (r *release) enter(folder string) { r.dir = r.path(folder) }

var (
	pageBlock = regexp.MustCompile("(?ms)(?:[Ss]ave this as `([^`]+)`:\n\n)?^```(\\w*)\n(.*?)^```$")
	padding   = regexp.MustCompile(`( )+|(--)-*`)
)

// follow saves each file that a page gives, and runs each of its commands. They must print what the page shows, but
// for the widths of columns. There "…" stands for any text.
func (r *release) follow(page string, minCommands int) {
	plain := func(text string) string { return padding.ReplaceAllString(strings.TrimSpace(text), "$1$2") }
	commands := 0
	for _, block := range pageBlock.FindAllStringSubmatch(page, -1) {
		file, language, body := block[1], block[2], block[3]
		if file != "" {
			r.write(file, body)
		}
		if language != "console" {
			continue
		}
		for shown := range strings.SplitSeq(strings.TrimPrefix(body, "$ "), "\n$ ") {
			commands++
			command, want, _ := strings.Cut(shown, "\n")
			pattern := `\A` + strings.ReplaceAll(regexp.QuoteMeta(plain(want)), "…", ".+") + `\z`
			if got := r.shell("set +e; " + command); !regexp.MustCompile(pattern).MatchString(plain(got)) {
				r.t.Errorf("$ %s\n%s\nwant:\n%s", command, got, want)
			}
		}
	}
	if commands < minCommands {
		r.t.Errorf("only %d commands were found", commands)
	}
}

const applyOnce = "Run one apply from each existing store"

func TestTheReleasedTutorialGoesOnFromItsStore(t *testing.T) {
	r := unpackRelease(t)
	rest := r.from("docs/tutorial.md", "5. Break it")
	r.enter("tutorial")
	r.upgradeStep(applyOnce)
	r.run(0, "apply --yes", "Nothing to do")
	r.run(0, "observe facts") // those in the store are of another machine, and age
	r.follow(rest, 10)
}

func TestTheReleasedTutorialWorksFromItsStart(t *testing.T) {
	r := unpackRelease(t)
	tutorial := r.read("docs/tutorial.md")
	r.shell("mkdir fresh")
	r.enter("fresh")
	r.follow(tutorial, 15)
}

func TestTheReleasedReadmeGoesOnFromItsStores(t *testing.T) {
	r := unpackRelease(t)
	r.upgradeStep("Give it `stale_after: 0`")
	r.shell("sed -i 's/from: applications.yaml/&, stale_after: 0/' examples/quickstart/state.yaml")
	r.follow(r.from("README.md", "Has anyone changed that config?"), 6)
	r.run(0, "-C examples/quickstart plan --refresh", "Plan: 2 to create, 1 to wait for.")
}

func TestTheReleasedAnsibleExampleGoesOnFromItsStores(t *testing.T) {
	testbed.Program(t, "ansible-playbook")
	r := unpackRelease(t)
	watching := r.from("docs/ansible.md", "Only watching")
	r.enter("examples/from-ansible")
	r.env = append(r.env, "LC_ALL=C.UTF-8")
	r.upgradeStep(applyOnce)
	r.run(0, "apply --yes", "Nothing to do")
	r.wantFile("shop/web1/reloads.log", "reloaded\n")
	r.follow(watching, 5)
}

// Their machines are made up, so they are only loaded and planned.
func TestTheReleasedFleetsHaveTheSamePlan(t *testing.T) {
	r := unpackRelease(t)
	planOf := func(text string) string {
		var plan struct {
			Digest string
			Phases []struct {
				Steps []struct {
					ID, Action string
					Hash       string `json:"new_hash"`
				}
			}
		}
		testbed.Must(t, json.Unmarshal([]byte(text), &plan))
		kept, _ := json.MarshalIndent(plan, "", "")
		return string(kept)
	}
	for _, folder := range []string{"examples/shop", "examples/three-tier"} {
		r.run(0, "-C "+folder+" load --strict", "0 added, 0 edited, 0 moved, 0 now ghosts, 0 dropped")
		got := planOf(r.shell("state -C " + folder + " plan -o json 2>/dev/null"))
		if want := planOf(r.read(folder + "/plan.json")); got != want {
			t.Errorf("%s has the plan\n%s\nwant\n%s", folder, got, want)
		}
	}
	r.run(0, "-C examples/shop query outdated")
}

func TestTheReleasedCrontabGoesOnFromItsStore(t *testing.T) {
	r := unpackRelease(t)
	crontab := r.read("examples/cron/crontab")
	r.enter("examples/drift")
	r.copyOfState()
	r.shell("mkdir home")
	r.upgradeStep("`/var/backups`")
	mails := r.runCrontab(strings.Replace(crontab, "/var/backups", `"$HOME"`, 1))
	if len(mails) != 4 || strings.Join(mails, "") != "" {
		t.Errorf("the mails are %q", mails)
	}
}

func TestTheReleasedServersGoOnFromTheirStores(t *testing.T) {
	r := unpackRelease(t)
	execStart := regexp.MustCompile(`ExecStart=/usr/bin/state serve (.*)`).
		FindStringSubmatch(r.read("examples/systemd/state.service"))[1]
	rules := r.read("examples/prometheus/alerts.yaml")
	podArgs := regexp.MustCompile(`args: \[serve, (.*)\]`).
		FindStringSubmatch(r.read("examples/kubernetes/state.k8s.yaml"))[1]

	r.enter("examples/drift")
	serving, get := r.serve(strings.Fields(strings.Replace(execStart, "/var/lib/state", ".state", 1))...)
	r.await("select count(*) from units where condition = 'current'", "2")
	metrics := get("/metrics")
	for _, metric := range regexp.MustCompile(`state_\w+`).FindAllString(rules, -1) {
		if !strings.Contains(metrics, "\n"+metric+"{") {
			t.Errorf("the alert rules use %s, which is gone", metric)
		}
	}
	serving.stop().ends(0)

	r.upgradeStep("or `--behind-proxy` if something else ends TLS")
	r.enter("..") // where there is no manifest
	r.shell("mkdir data token; cp quickstart/.state/state.db data; echo given >token/token")
	local := strings.NewReplacer(", /", " ", ",", "", `":7878"`, "127.0.0.1:0")
	const more = " --behind-proxy --no-observe" // its cluster isn't here
	serving = r.start(strings.Fields("serve " + local.Replace(podArgs) + more)...)
	serving.awaitOutput("listening")
	r.run(0, "query --db data/state.db where-is -p commit=b802f384", "shop-web")
	serving.stop().ends(0)
}

// The commands of the released workflow: a plan against the server, and an apply of its digest after the merge.
func TestTheReleasedWorkflowGoesOnFromItsStore(t *testing.T) {
	r := unpackRelease(t)
	workflow := r.read("examples/github-actions/workflow.yml")
	command := func(start string) string { return regexp.MustCompile(start + `.*`).FindString(workflow) }
	r.env = append(r.env, "RUNNER_TEMP="+r.dir, "NUMBER=1", "TITLE=port")
	serving, _ := r.serve("-C", "examples/drift", "--no-observe")
	server := regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(serving.output.String())[1]
	r.shell(`mkdir pull; cd pull; sed s/8080/9090/ ../examples/drift/state.yaml >state.yaml
		` + command("state load --strict") + `
		export STATE_SERVER=` + server + ` STATE_TOKEN="$(cat ../examples/drift/.state/state.db.token)"
		` + command("state plan --scratch"))
	digest := regexp.MustCompile("^### [^\n]*\n\nDigest: `([0-9a-f]+)`").FindStringSubmatch(r.read("plan.md"))
	if digest == nil {
		t.Fatalf("the workflow finds no digest in:\n%s", r.read("plan.md"))
	}
	r.write("digest", digest[1])
	r.shell("cp pull/state.yaml examples/drift; cd examples/drift; " + command("state apply --yes"))
	r.wantFile("examples/drift/out/app.conf", "port = 9090\n")
}
