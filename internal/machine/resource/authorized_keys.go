package resource

import (
	_ "embed"
	"encoding/base64"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/state/state/internal/machine/shell"
)

var (
	//go:embed sh/authorized_keys.sh
	authorizedKeysShell string
	// KeyFilesShell finds the files that sshd takes keys from. It needs SSHDShell.
	//
	//go:embed sh/authorized_keys_files.sh
	KeyFilesShell string
)

// AuthorizedKeys are the ssh keys that open an account.
type AuthorizedKeys struct {
	User      string    `json:"user" is:"required" doc:"The account."`
	Keys      *[]string `json:"keys" is:"required" doc:"Lines as in authorized_keys: a public key, with any options before it."`
	Exclusive bool      `json:"exclusive,omitempty" doc:"Also remove every other key."`
}

func (a *AuthorizedKeys) traits() traits {
	can := traits{applier: a, remover: a, claimant: a, surveyor: a, makesNotes: true}
	can.prober = compared{func() string { return a.functions() + a.settings(a.lines()) }}
	return can
}

func (a *AuthorizedKeys) lines() []string {
	if a.Keys == nil {
		return nil
	}
	return *a.Keys
}

// Normalize implements Fields. It never repeats a line that is no public key, which may be a private one.
func (a *AuthorizedKeys) Normalize() []Problem {
	if !isWord(a.User) || strings.Contains(a.User, ":") {
		return problem("user", "%q is not a login name", a.User)
	}
	var lines []string
	for line := range strings.Lines(strings.Join(a.lines(), "\n")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	seen := map[string]bool{}
	for i, line := range slices.Compact(lines) {
		key := parseKey(line)
		switch {
		case key.blob == "":
			return problem("keys", "key %d is not a public key, such as ssh-ed25519 AAAA… comment", i+1)
		case seen[key.blob]:
			return problem("keys", "the key %s is listed twice", key.fingerprint)
		}
		seen[key.blob] = true
	}
	a.Keys = new(append([]string{}, sortedSet(lines)...))
	return nil
}

// A publicKey is the zero value for a line that has none.
type publicKey struct{ blob, fingerprint string }

func parseKey(line string) publicKey {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil || !strings.Contains(line, key.Type()) {
		return publicKey{}
	}
	return publicKey{base64.StdEncoding.EncodeToString(key.Marshal()), ssh.FingerprintSHA256(key)}
}

func (a *AuthorizedKeys) claimOn(line string) Claim {
	return Claim{Kind: "key", Name: parseKey(line).fingerprint + " of " + a.User}
}

func (a *AuthorizedKeys) footprint() (footprint Footprint) {
	for _, line := range a.lines() {
		footprint.Claims = append(footprint.Claims, a.claimOn(line))
	}
	return footprint
}

func (*AuthorizedKeys) functions() string {
	return shell.WhyMissing + userLookupShell + sshdFunctions + KeyFilesShell + authorizedKeysShell
}

func (a *AuthorizedKeys) settings(lines []string) string {
	return shell.Set("name", a.User, "keys", strings.Join(lines, "\n"), "exclusive", shell.Flag(a.Exclusive))
}

func (a *AuthorizedKeys) survey() string {
	var s script
	s.add(differencesShell, a.functions(), a.settings(nil))
	for _, line := range a.lines() {
		s.add(surveyPart(Part{Claim: a.claimOn(line)}, "has_key", parseKey(line).blob))
	}
	return s.String()
}

func (a *AuthorizedKeys) applyScript(change ApplyInput) string {
	return unlessPreview(change.Preview, differencesShell, editingShell, a.functions()) + a.settings(a.lines()) +
		setList("ignored", change.Untouched...) + "apply_keys\n"
}

func (a *AuthorizedKeys) removeScript(removal Removal) string {
	return unlessPreview(removal.Preview, differencesShell, editingShell, a.functions()) + a.removing(removal)
}

func (a *AuthorizedKeys) removing(removal Removal) string {
	stays := func(line string) bool {
		return !slices.ContainsFunc(removal.Things, func(thing Thing) bool { return thing.Claim == a.claimOn(line) })
	}
	return a.settings(slices.DeleteFunc(slices.Clone(a.lines()), stays)) + "remove_keys\n"
}

func (a *AuthorizedKeys) previewEdits(untouched Ignored, removal *Removal) string {
	if removal != nil {
		return a.functions() + a.removing(*removal)
	}
	return a.functions() + a.settings(a.lines()) + setList("ignored", untouched...) + "preview_keys\n"
}
