package fact

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"regexp"
	"strings"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/ssh"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/authorized_keys.sh
var authorizedKeysShell string

var authorizedKeys = Kind{
	Name: "authorized_keys",
	script: fixed(shell.Accounts, shell.WhyMissing, resource.SSHDShell, resource.KeyFilesShell, directoriesShell,
		authorizedKeysShell),
	read:         readAuthorizedKeys,
	laterColumns: []string{"options"},
}

type authorizedKey struct {
	Comment     string `json:"comment,omitempty"`
	Fingerprint string `json:"fingerprint"`
	Options     string `json:"options,omitempty"`
	Type        string `json:"type"`
}

func readAuthorizedKeys(l *Listing, all lines) {
	if !all.has("key") && !all.has("unread") {
		l.fail("the host listed no user")
	}
	if all.has("unread_config") {
		l.missRows("", "permission: can't read sshd's config, which may name other files of keys")
	}
	if all.has("key_command") {
		l.missRows(neverListed, "sshd also takes keys from an AuthorizedKeysCommand, which can't be listed")
	}
	if all.has("unsure_match") {
		l.missRows(neverListed, "can't tell whom a Match of sshd's is for, so its files count for every account")
	}
	missSilentDirectories(l, all)
	for fields := range all.each("key", 2) {
		user := fields[0]
		if key, opens := readAuthorizedKey(fields[1]); opens {
			l.add(Row{Key: user + " " + key.Fingerprint, Name: user, Columns: columnsOf(key)})
		}
	}
	for fields := range all.each("unread", 2) {
		user := fields[0]
		if cause := fields[1]; cause != "missing" {
			l.missRows(user+" ", "%s: can't read the keys of %s", cause, user)
		}
	}
}

// keyLine has the options, the type, the key and the comment. Options have blanks only within quotes.
var keyLine = regexp.MustCompile(
	`^(?:((?:[^\s"]|"(?:\\"|[^"])*")+)\s+)??([\w@.-]+)\s+(AAAA[\w+/=]+)(?:\s+(.*))?$`)

// secretSetting may be in a key's command or environment.
var secretSetting = regexp.MustCompile(`(?i)((?:token|secret|pass|key)\w*=|://[^/\s:@]+:)[^\s"@]+`)

// readAuthorizedKey doesn't leave it to Go's ssh, which refuses types and sizes that sshd accepts.
func readAuthorizedKey(line string) (key authorizedKey, opens bool) {
	parts := keyLine.FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil {
		return key, false
	}
	blob, err := base64.StdEncoding.DecodeString(parts[3])
	keyType, isWhole := typeOfKey(blob)
	if err != nil || !isWhole || !isNameOf(keyType, parts[2]) {
		return key, false
	}
	sum := sha256.Sum256(blob)
	return authorizedKey{
		Comment:     bounded(parts[4]),
		Fingerprint: "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:]),
		Options:     bounded(secretSetting.ReplaceAllString(parts[1], "$1***")),
		Type:        keyType,
	}, true
}

// typeOfKey reads the first of a key's fields, each of which has its length before it.
func typeOfKey(blob []byte) (keyType string, isWhole bool) {
	if key, err := ssh.ParsePublicKey(blob); err == nil {
		return key.Type(), true
	}
	var fields []string
	for rest := cryptobyte.String(blob); !rest.Empty(); {
		var length uint32
		var field []byte
		if !rest.ReadUint32(&length) || !rest.ReadBytes(&field, int(length)) {
			return "", false
		}
		fields = append(fields, string(field))
	}
	if len(fields) < 2 {
		return "", false
	}
	return fields[0], true
}

// isNameOf allows for the names of a type's signatures, which sshd takes in its place.
func isNameOf(keyType, name string) bool {
	isRSA := name == ssh.KeyAlgoRSASHA256 || name == ssh.KeyAlgoRSASHA512
	return strings.TrimPrefix(name, "webauthn-") == keyType || isRSA && keyType == ssh.KeyAlgoRSA
}
