package resource

import "testing"

func TestATemplateIsNoService(t *testing.T) {
	if (&Service{Name: "getty@.service"}).Normalize() == nil || (&Service{Name: "getty@tty3"}).Normalize() != nil {
		t.Error("only an instance of a template can run")
	}
}
