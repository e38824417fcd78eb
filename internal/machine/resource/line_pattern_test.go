package resource

import (
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

// grep, of GNU and of busybox, finds by the pattern that we give it the lines that Go finds by the user's.
func TestPatternsMeanTheSameToGrep(t *testing.T) {
	atoms := strings.Fields(`a B . \. \d \s \S \w \W [^a] [\]^-] [-^] [a\\[] (?i:b) (a|1) (|B) \( \{ \$ é`)
	repeats := []string{"", "", "*", "+?", "?", "{2}", "{1,}"}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	var lines []string
	for range 200 {
		var line string
		for range random.IntN(5) {
			line += pick(strings.Split("aBb1 \t.]^-[\\({$", ""))
		}
		lines = append(lines, line)
	}
	for range 100 {
		pattern := pick([]string{"", "^", `\b`}) + pick(atoms) + pick(repeats) + pick(atoms) + pick([]string{"", "$"})
		var want string
		for _, line := range lines {
			if regexp.MustCompile(pattern).MatchString(line) {
				want += line + "\n"
			}
		}
		extended, err := extendedPattern(pattern)
		testbed.Must(t, err)
		for _, grep := range [][]string{{"env", "grep"}, {testbed.Program(t, "busybox"), "grep"}} {
			cmd := exec.Command(grep[0], grep[1], "-aE", "-e", extended)
			cmd.Env = append(cmd.Environ(), "LC_ALL=C")
			cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
			if got, _ := cmd.CombinedOutput(); string(got) != want {
				t.Errorf("%s: %s as %s finds %.80q, want %.80q", grep[0], pattern, extended, got, want)
			}
		}
	}
}
