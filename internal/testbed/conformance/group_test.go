package conformance

import "testing"

var groupFiles = []string{"/etc/group", "/etc/gshadow"}

func TestGroup(t *testing.T) {
	Run(t, []Scenario{{
		Name:      "absent",
		On:        taskHosts,
		Resources: `ops: {type: group, gid: 4000}`,
		Verdict:   Fail,
		Detail:    "no such group",
		Applied:   `ok grep -q '^ops:.*:4000:' /etc/group`,
		Force:     true,
	}, {
		Name:      "someone else's, with another gid",
		On:        []Host{GNU},
		Prepare:   `groupadd -g 4001 ops`,
		Resources: `ops: {type: group, gid: 4000}`,
		Verdict:   Fail,
		Agrees:    "keep the gid 4001",
		Edits:     []Edit{{Resources: `ops: {type: group, gid: 0}`, Verdict: Fail, Refused: "is that of root"}},
		Differs:   []string{"/etc/group"},
	}, {
		Name:        "ours, and in use",
		On:          []Host{GNU},
		Resources:   `ops: {type: group, system_group: true}`,
		Verdict:     Fail,
		Edits:       []Edit{{Shell: `usermod -aG ops deploy`, Verdict: Pass}},
		CleanUpSays: "deploy is in it",
		Differs:     groupFiles,
	}, {
		Name:      "to be absent, and someone's primary",
		On:        []Host{GNU, Busybox},
		Resources: `deploy: {type: group, state: absent}`,
		Verdict:   Fail,
		Refused:   "primary group of deploy",
	}, {
		Name:      "a user leaves someone else's only with groups_exact",
		On:        taskHosts,
		Prepare:   `sed -i '/^\(audio\|video\):/s/$/deploy/' /etc/group`,
		Resources: `deploy: {type: user, groups: [audio, video]}`,
		Verdict:   Pass,
		Edits: []Edit{
			{Resources: `deploy: {type: user, groups: [audio]}`, Verdict: Pass},
			{
				Resources: `deploy: {type: user, groups: [audio], groups_exact: true}`,
				Verdict:   Fail,
				Detail:    "also in group video",
				Applied:   `is 'deploy audio' id -Gn deploy`,
			},
		},
		Differs: []string{"/etc/group"},
	}})
}

func TestAuthorizedKeys(t *testing.T) {
	ours, _ := newKey(t)
	theirs, _ := newKey(t)
	const file = "/home/deploy/.ssh/authorized_keys"
	keys := func(more string) string { return `k: {type: authorized_keys, user: deploy, ` + more + `}` }
	hasTheirs := `mkdir ~deploy/.ssh; printf '%s\n' '# note' '` + theirs + `' >` + file + `;`
	Run(t, []Scenario{{
		Name:      "the first",
		On:        taskHosts,
		Resources: keys(`keys: ['` + ours + `']`),
		Verdict:   Fail,
		Detail:    "keys missing: 1",
		Applied:   `is 'deploy:700 deploy:600' eval 'echo $(stat -c %U:%a ~deploy/.ssh ` + file + `)'`,
		Force:     true,
		Cleaned:   `is '' cat ` + file,
		Differs:   []string{"/home/deploy/.ssh", file},
		Ignore:    []string{Copies + "/*"},
	}, {
		Name:      "beside someone else's, which we also list",
		On:        taskHosts,
		Prepare:   hasTheirs,
		Resources: keys(`keys: ['` + ours + `', '` + theirs + ` renamed']`),
		Verdict:   Fail,
		Edits: []Edit{{
			Resources: keys(`keys: ['from="10.*" ` + ours + `', '` + theirs + `']`),
			Verdict:   Fail,
			Detail:    "other options",
			Applied:   holds + `holds ` + file + ` '# note' '` + theirs + `' 'from="10.*" ` + ours + `'`,
		}},
		Ignore: []string{Copies + "/*"},
	}, {
		Name:      "exclusive",
		On:        taskHosts,
		Prepare:   hasTheirs + `echo '` + theirs + `' >` + file + `2`,
		Resources: keys(`exclusive: true, keys: ['` + ours + `']`),
		Verdict:   Fail,
		Agrees:    "kept a copy",
		Applied:   `not grep -rF '` + theirs + `' ~deploy/.ssh`,
		Edits: []Edit{
			{Resources: keys(`exclusive: true, keys: []`), Verdict: Fail, Applied: `is '# note' cat ` + file},
		},
		Differs: []string{file, file + "2", Copies + "/*"},
	}, {
		Name:      "a link to root's",
		On:        []Host{GNU},
		Prepare:   `mkdir /root/.ssh; ln -s /root/.ssh ~deploy/.ssh`,
		Resources: keys(`keys: ['` + ours + `']`),
		Verdict:   Fail,
		Refused:   "through a link",
	}})
}

func TestPackageBounds(t *testing.T) {
	tool := func(version string) string {
		return `tool: {type: package, packages: [tool], version: "` + version + `"}`
	}
	runPackages(t, []Scenario{{
		Name:      "an epoch makes nothing new enough",
		On:        []Host{GNU, DNF},
		Prepare:   `offer tool 1:1.9; add tool; offer tool 1:1.10; offer tool 1:2.0`,
		Resources: tool(">= 1.9"),
		Verdict:   Pass,
		Edits: []Edit{
			{Resources: tool("> 1.9, < 2"), Verdict: Fail, Detail: "1:1.9-1, want > 1.9, < 2"},
			{Resources: tool("<=1.10"), Verdict: Pass},
			{Resources: tool(">= 3"), Verdict: Fail, Refused: "no repository has"},
			{Resources: tool("< 1.10"), Verdict: Fail},
		},
		Ignore: []string{"rpm:*"},
	}})
}
