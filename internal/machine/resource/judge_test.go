package resource

import (
	"strings"
	"testing"

	"github.com/state/state/internal/secret"
)

func TestSecretsAreMaskedBeforeOutputIsCut(t *testing.T) {
	secrets := secret.Given(map[string]string{"KEY": "first-line\nsecond-line"})
	for padding := maxOutput - 30; padding < maxOutput; padding++ {
		got := Captured("first-line\nsecond-line"+strings.Repeat("x", padding), secrets)
		if strings.Contains(got, "ine") || len(got) > maxOutput {
			t.Fatalf("with %d bytes after it: %.40q", padding, got)
		}
	}
}

func TestAStoredTypeThatIsUnknownIsAnError(t *testing.T) {
	for _, body := range []string{`{"type":"zone"}`, `{"type":"zone","fields":{"name":"a"}}`} {
		_, err := Decode("zone", []byte(body))
		if err == nil || !strings.Contains(err.Error(), `type "zone", which this release doesn't know`) {
			t.Errorf("%s: %v", body, err)
		}
	}
	spec, err := Decode("docker", []byte(`{"type":"docker","unsupported":"type docker"}`))
	if err != nil || !spec.Checkable() {
		t.Errorf("an unsupported type must still get its verdict: %+v, %v", spec, err)
	}
}
