package secret_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/state/state/internal/secret"
	"github.com/state/state/internal/testbed"
)

func from(source secret.Source) secret.Values {
	return secret.Values{}.WithSources(func() map[string]secret.Source { return map[string]secret.Source{"a": source} })
}

func TestAFileAsPeopleSaveItGivesTheSameSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a")
	for _, text := range []string{"pass word", "pass word\n", "pass word\r\n\r\n", "\uFEFFpass word\r\n"} {
		testbed.Write(t, file, text, 0o600)
		if got, err := from(secret.Source{File: file}).Reveal("{{secrets.a}}"); got != "pass word" {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestASourceThatFailsSaysWhyAndQuotesNothing(t *testing.T) {
	for command, want := range map[string]string{
		"echo hunter2; echo hunter2 >&2; exit 3": "exit status 3",
		"echo hunter2; sleep 60":                 "no answer in 2s",
		"yes hunter2":                            "1 MiB",
		`printf 'hunter2\0'`:                     "NUL",
		"echo":                                   "empty",
	} {
		_, err := from(secret.Source{Command: command, Timeout: 2 * time.Second}).Reveal("{{secrets.a}}")
		if !errors.Is(err, secret.ErrUnreadable) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}

func TestEachRoundReadsASourceOnce(t *testing.T) {
	dir := t.TempDir()
	secrets := from(secret.Source{Command: "echo >>reads; echo round-$(wc -l <reads)", Dir: dir})
	if masked := secrets.Mask("round-1"); masked != "round-1" {
		t.Errorf("masking has read it: %s", masked)
	}
	first, _ := secrets.Reveal("{{secrets.a}} {{secrets.a}}")
	second, _ := secrets.Fresh().Reveal("{{secrets.a}}")
	secrets.Renew()
	third, _ := secrets.Reveal("{{secrets.a}}")
	reads, _ := os.ReadFile(filepath.Join(dir, "reads"))
	if got := first + " " + second + " " + third; got != "round-1 round-1 round-2 round-3" || len(reads) != 3 {
		t.Errorf("got %q after %d reads", got, len(reads))
	}
}
