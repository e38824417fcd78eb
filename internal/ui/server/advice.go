package server

import (
	"regexp"
	"sync"
)

type rewording struct {
	advice *regexp.Regexp
	onPage string
}

// rewordings match our own advice word for word, so that a flag in what a check or a host printed stays as it is.
var rewordings = sync.OnceValue(func() (all []rewording) {
	const seeTheLog = ". The server's log says how to go on"
	for _, pair := range [][2]string{
		// Of queries.
		{`, as in -p \S+=VALUE`, ""},
		{" \\(`state query --list` shows them\\)", ""},
		{`\b(needs?|With) --git\b`, "$1 “git: true” on the cluster"},
		{`\. For another project's, give its folder, as in -C \S+`, ""},
		// Of plans and applies.
		{`is outside --machine or --tag`, "is outside the chosen machines or tags"},
		{`, keep it with --ghosts ignore`, ""},
		{`; --allow-older overrides`, ""},
		{", and run `state load --rename`$", ", and load it as a renamed project"},
		// Of clusters, whose flags are also keys of the manifest.
		{`give --no-require-apps, or (require_apps)`, "set $1"},
		{`give -n NAMESPACE`, "set the cluster's namespaces in the manifest"},
		{`give another with -n\b`, "change the cluster's namespaces in the manifest"},
		{`which takes --git-local`, "which takes “git_local: true” on the cluster"},
		{`; give --repo DIR`, "; set “git: true” on the cluster"},
		{
			`give --kubeconfig FILE, set KUBECONFIG, or read a saved listing with --from FILE`,
			"set the cluster's kubeconfig in the manifest, or KUBECONFIG for the server",
		},
		// What only a command can fix.
		{`: name this one with --cluster NAME, .*`, seeTheLog},
		{`: (name another|give each manifest its own) store with --db.*`, seeTheLog},
		{": run `state load` here to switch it, .*", seeTheLog},
	} {
		all = append(all, rewording{regexp.MustCompile(pair[0]), pair[1]})
	}
	return all
})

// withoutFlags rewords a message's advice for a reader who has no command line.
func withoutFlags(message string) string {
	for _, r := range rewordings() {
		message = r.advice.ReplaceAllString(message, r.onPage)
	}
	return message
}

// inFormWords names the boxes of the plan's form where a refusal names their flags.
func inFormWords(message string) string {
	return regexp.MustCompile(`(^|\s)--([a-z-]+)`).ReplaceAllString(withoutFlags(message), "$1“$2”")
}
