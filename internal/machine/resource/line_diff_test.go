package resource

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/state/state/internal/secret"
)

func TestHunkHeadersAreThoseOfDiff(t *testing.T) {
	for _, c := range [][3]string{
		{"a\n", "a\nb\n", "@@ -1,0 +2 @@\n+b\n"},
		{"a\nb\nc\n", "a\nc\n", "@@ -2 +1,0 @@\n-b\n"},
		{"a\n", "b\na\n", "@@ -0,0 +1 @@\n+b\n"},
		{"a\nb\nc\nd\n", "a\nC\nc\nd\ne\nf\n", "@@ -2 +2 @@\n-b\n+C\n@@ -4,0 +5,2 @@\n+e\n+f\n"},
	} {
		var record []string
		for _, text := range []string{"f", c[0], c[1]} {
			record = append(record, base64.StdEncoding.EncodeToString([]byte(text)))
		}
		if got, err := diffOfRecord(record, secret.Values{}); err != nil || !strings.HasSuffix(got, "(wanted)\n"+c[2]) {
			t.Errorf("got %q, %v; want %q", got, err, c[2])
		}
	}
}
