package secret

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
)

// iterations make a guess at a password cost as much as the fingerprint did.
const iterations = 100_000

// One salt serves a whole process, so that a fleet with one secret costs one derivation and not one for each machine.
var (
	ownSalt     = sync.OnceValue(rand.Text)
	derivations sync.Map // of func() string, by a digest of the salt and the values
)

// Fingerprint returns "SALT:DIGEST" of the values of some secrets, from which they can't be read.
func (v Values) Fingerprint(names []string) (string, error) { return v.fingerprint(names, ownSalt()) }

// Match reports whether some secrets are as they were when a fingerprint was taken.
func (v Values) Match(names []string, earlier string) (bool, error) {
	salt, _, _ := strings.Cut(earlier, ":")
	now, err := v.fingerprint(names, salt)
	return now == earlier, err
}

func (v Values) fingerprint(names []string, salt string) (string, error) {
	var all string
	for _, name := range names {
		value, err := v.lookUp(name)
		if err != nil {
			return "", err
		}
		all += value + "\x00"
	}
	derive, _ := derivations.LoadOrStore(sha256.Sum256([]byte(salt+"\x00"+all)), sync.OnceValue(func() string {
		key, _ := pbkdf2.Key(sha256.New, all, []byte(salt), iterations, 16) // it refuses only a bad length
		return hex.EncodeToString(key)
	}))
	return salt + ":" + derive.(func() string)(), nil
}
