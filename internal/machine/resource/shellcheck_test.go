package resource

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/testbed"
)

// sampleSpecs has, for each type, bodies that between them call all of its functions.
var sampleSpecs = map[string][]string{
	"file": {
		`{"path": "/etc/a b", "content": "x", "owner": "o", "group": "1", "mode": "600", "validate": "test -s %s"}`,
		`{"path": "/etc/ssh/sshd_config", "content": "x"}`,
		`{"path": "~/d", "state": "directory"}`,
		`{"path": "l", "state": "symlink", "target": "t"}`,
		`{"path": "/a", "state": "absent"}`,
	},
	"task": {
		`{"command": "true", "completion_check": "true", "working_dir": "~/w", "env": {"A": "b"}}`,
		`{"command": "true", "output_artifacts": ["a"]}`,
	},
	"line":            {`{"path": "/a", "line": "a b", "match": "^a", "validate": "test -s %s"}`},
	"package":         {`{"packages": ["a"], "version": "1.*"}`},
	"service":         {`{"name": "a", "enabled": true}`},
	"user":            {`{"name": "a", "home": "/home/a", "groups": ["b"], "groups_exact": true}`},
	"group":           {`{"name": "a", "gid": 7}`},
	"authorized_keys": {`{"user": "a", "keys": ["ssh-ed25519 ` + sampleKey + `"]}`},
	"cron":            {`{"name": "a", "schedule": "@daily", "command": "ls *"}`},
	"mount":           {`{"path": "/a", "source": "b", "fstype": "tmpfs"}`},
	"sysctl":          {`{"name": "vm.swappiness", "value": "1"}`},
	"http":            {`{"url": "http://localhost/"}`},
	"reboot":          {`{}`},
	"upgrade":         {`{"only": "security", "except": ["a*"]}`},
	"port":            {`{"port": 1}`},
	"query":           {`{"sql": "select 1"}`},
	"application":     {`{"name": "a"}`},
}

const sampleKey = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func TestShellcheck(t *testing.T) {
	t.Parallel()
	virtual := transport.Result{Output: "#host|apt|amd64 all\nb|amd64|install ok installed|1||a\n"}
	scripts := map[string]string{
		"file-diff":         readFileScript("/a"),
		"package-follow-up": (&Package{Packages: []string{"a"}, State: "present"}).followUp(virtual, checking{}),
		"package-latest":    (&Package{Packages: []string{"a"}, latest: true}).followUp(virtual, checking{}),
	}
	var files []pendingCheck
	for _, typeName := range Types() {
		if len(sampleSpecs[typeName]) == 0 {
			t.Errorf("add a %s to sampleSpecs", typeName)
		}
		for i, body := range sampleSpecs[typeName] {
			spec := parseSample(t, typeName, body)
			for purpose, script := range scriptsOf(t, spec) {
				scripts[fmt.Sprintf("%s-%s-%d", typeName, purpose, i)] = script
			}
			if file := spec.traits().file; file != nil {
				files = append(files, pendingCheck{file: file})
			}
		}
	}
	plain := parseSample(t, "file", `{"path": "/a", "content": "x"}`).InGroup(ApplyInput{Stamps: []string{"stamp"}})
	scripts["file-group"] = FileGroup{plain}.Job().Script
	scripts["file-check-one"] = fileScript(files[:1])
	scripts["file-check-batch"] = fileScript(files)
	for name, script := range scripts {
		if script == "" {
			t.Errorf("%s is empty", name)
		}
	}
	testbed.Shellcheck(t, scripts)
}

func parseSample(t *testing.T, typeName, body string) Spec {
	t.Helper()
	spec := Spec{Type: typeName, Fields: New(typeName)}
	testbed.Must(t, json.Unmarshal([]byte(body), spec.Fields))
	if problems := spec.Fields.Normalize(); len(problems) > 0 {
		t.Fatalf("%s: %v", body, problems)
	}
	return spec
}

// scriptsOf returns a spec's scripts as they are sent. That of an apply holds the survey.
func scriptsOf(t *testing.T, spec Spec) map[string]string {
	t.Helper()
	scripts := map[string]string{}
	can := spec.traits()
	if can.prober != nil {
		scripts["check"] = can.prober.probe(checking{}).script
	}
	if can.applier != nil {
		job, err := spec.ApplyJob(ApplyInput{Stamps: []string{"stamp"}})
		testbed.Must(t, err)
		scripts["apply"] = job.Script
	}
	if script := spec.saveScript(); script != "" {
		scripts["save"] = script
		scripts["restore"] = LoginFiles{saved: [][]string{{"YQ==", "missing", "-", "-", ""}}}.RestoreJob().Script
	}
	if editor, edits := spec.Fields.(lineEditor); edits {
		scripts["diff"] = differencesShell + previewEditShell + editor.previewEdits(nil, nil)
	}
	if can.remover != nil {
		removal := Removal{Command: "true", Aliases: []string{"/other/a"}}
		for _, part := range spec.Parts() {
			removal.Things = append(removal.Things, Thing{Part: part, Place: "/place", Stamp: "stamp"})
		}
		job, err := spec.DestroyJob(removal)
		testbed.Must(t, err)
		scripts["destroy"] = job.Script
	}
	return scripts
}
