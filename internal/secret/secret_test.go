package secret

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestSecretsAreMaskedAsAShellTracesThem(t *testing.T) {
	secrets := Given(map[string]string{"KEY": "hunter2'a"})
	if got := secrets.Mask(`+ test 'hunter2'\''a' = b`); got != "+ test '********' = b" {
		t.Error(got)
	}
	secrets = Given(map[string]string{"KEY": "pässword"})
	if got := secrets.Mask(`+ test $'p\303\244ssword'`); got != "+ test $'********'" {
		t.Error(got)
	}
}

const awkward = "ab9 \t\n'\"\\$`;&|<>(){},*?#~:/!é"

func randomValue(random *rand.Rand) string {
	characters := []rune(awkward)
	value := make([]rune, 1+random.IntN(4))
	for i := range value {
		value[i] = characters[random.IntN(len(characters))]
	}
	return string(value)
}

// The real shells are the judges: whatever isn't refused must reach the command whole.
func TestRandomSecretsArriveWholeOrAreRefused(t *testing.T) {
	commands := []string{
		`printf %s {{secrets.x}}`,
		`printf %s '{{secrets.x}}'`,
		`printf %s "{{secrets.x}}"`,
		`printf %s "{{secrets.x}}@db" | head -c -3`,
		`printf %s "${UNSET:-{{secrets.x}}}"`,
		`X={{secrets.x}}; printf %s "$X"`,
		"X=`printf %s. '{{secrets.x}}'`; printf %s \"${X%.}\"",
		`printf %s "$(printf %s. '{{secrets.x}}')" | head -c -1`,
		"head -c -1 <<END\n{{secrets.x}}\nEND",
		"head -c -1 <<'END'\n{{secrets.x}}\nEND",
	}
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	testbed.Write(t, dir+"/a", "for a glob to match", 0o644)
	for _, command := range commands {
		admitted := 0
		for range 120 {
			value := randomValue(random)
			revealed, err := Given(map[string]string{"x": value}).RevealInCommand(command)
			if err != nil {
				continue
			}
			admitted++
			shell := exec.Command([]string{"sh", "bash"}[admitted%2], "-c", revealed)
			shell.Dir = dir
			if output, _ := shell.CombinedOutput(); string(output) != value {
				t.Errorf("%q arrived as %q through %s", value, output, command)
			}
		}
		if admitted == 0 {
			t.Errorf("%s admits no secret", command)
		}
	}
}

func TestASecretIsRefusedOnlyWhereItWouldBeAltered(t *testing.T) {
	secrets := Given(map[string]string{"x": `two "words"`})
	for command, admitted := range map[string]bool{
		`login '{{secrets.x}}'`:                true,
		"cat <<END\n{{secrets.x}}\nEND":        true,
		`login {{secrets.x}}`:                  false,
		`login "{{secrets.x}}"`:                false,
		`login '{{secrets.x}}' {{secrets.x}}`:  false,
		`echo "it's" {{secrets.x}} "it's not"`: false,
		`login '{{secrets.x}}' (`:              false,
	} {
		_, err := secrets.RevealInCommand(command)
		if (err == nil) != admitted || err != nil && !strings.Contains(err.Error(), "under env") {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestEachPieceOfASecretIsMasked(t *testing.T) {
	secrets := Given(map[string]string{"x": "plum7 wal''rus;ab\nkettle3"})
	const output = "walrus: not found; ab: not found; kettle3 plum7; a table"
	const want = "********: not found; ********: not found; ******** ********; a table"
	if got := secrets.Mask(output); got != want {
		t.Errorf("got %q", got)
	}
}

func TestASecretThatIsCutOrEscapedIsMasked(t *testing.T) {
	secrets := Given(map[string]string{"long": "Zq7hunter2horseBattery", "odd": "Tr0!ub#4d*or"})
	for output, want := range map[string]string{
		"no\nhunter2horseBattery\n":    "no\n********\n",
		"Zq7hunter2ho…":                "********…",
		`login Tr0\!ub#4d\*or, hunter`: "login ********, ********",
	} {
		if got := secrets.Mask(output); got != want {
			t.Errorf("%q became %q", output, got)
		}
	}
}
