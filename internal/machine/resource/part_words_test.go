package resource

import (
	"slices"
	"testing"
)

func TestADroppedAccountIsSaidToBeLocked(t *testing.T) {
	spec := Spec{Type: "user", Fields: &User{Name: "carl"}}
	got := spec.RemovalsInWords([]Thing{{Part: spec.Parts()[0]}}, Notes{})
	if !slices.Equal(got, []string{"locked and expired the user carl"}) {
		t.Errorf("got %q", got)
	}
}
