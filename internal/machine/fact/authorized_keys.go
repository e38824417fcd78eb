package fact

import (
	_ "embed"

	"golang.org/x/crypto/ssh"

	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/authorized_keys.sh
var authorizedKeysShell string

var authorizedKeys = Kind{
	Name:   "authorized_keys",
	script: fixed(shell.Accounts, shell.WhyMissing, authorizedKeysShell),
	read:   readAuthorizedKeys,
}

type authorizedKey struct {
	Comment     string `json:"comment,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Type        string `json:"type"`
}

func readAuthorizedKeys(l *Listing, all lines) {
	if !all.has("key") && !all.has("unread") {
		l.fail("the host listed no user")
	}
	if all.has("unread_config") {
		l.missRows("", "permission: can't read sshd's config, which may name other files of keys")
	}
	for fields := range all.each("key", 2) {
		user := fields[0]
		key, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(fields[1]))
		if err != nil { // it lets no one in
			continue
		}
		columns := authorizedKey{Comment: bounded(comment), Fingerprint: ssh.FingerprintSHA256(key), Type: key.Type()}
		l.add(Row{Key: user + " " + columns.Fingerprint, Name: user, Columns: columnsOf(columns)})
	}
	for fields := range all.each("unread", 2) {
		user := fields[0]
		if cause := fields[1]; cause != "missing" {
			l.missRows(user+" ", "%s: can't read the keys of %s", cause, user)
		}
	}
}
