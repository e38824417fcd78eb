package migrations_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/state/state/internal/testbed"
	"github.com/state/state/migrations"
)

// released has the SHA-256 of each migration that has shipped. A release adds lines, and none ever changes.
var released = map[string]string{
	"00001_hosts.sql":       "88eadc4083cd60d4a06fc8076506b23c73b073f20c2244f34955c220e524e39f",
	"00002_cd.sql":          "b859d47b34a7d8e6ee2114e3efe81634441f6fc5d9b432449a646322c66479d9",
	"00003_change_keys.sql": "3de29b115df9ba9412001f84585f89321b47d29d70f5f5d37f7c131a7ada5416",
	"00004_ownership.sql":   "50395981db547cdeec6ebd93d73bf5598c8431f7e88efce0aa82fe4f4c7dcf03",
	"00005_blindness.sql":   "867d3d9fbe048330713006e1b330faf4439c0a75806d28dde3ff5bb5bac143dd",
	"00006_cd_detail.sql":   "f07a810e68cee7f1eb4698dc17e0d784bbdc6dc31149204477cbdcbaa89c3f5c",
	"00007_facts.sql":       "b59520d1c45b4e690b4044e84f1aaa9ccbce6aec6aac5e3b32c031c12861462b",
	"00008_team.sql":        "0487ba715df7a3caffd720bbfdade13b7576e1e387bf86fb1ec791501f19436c",
	"00009_scale.sql":       "ae96d62b9250074b861f1b26fcfe86387ead491d192634340bb92bbf6193f4ee",
	"00010_problems.sql":    "af8b1df3aa8f19123c12261601a445ee1b017c75eddf4127e1134bea09d65903",
}

// A store that has run a migration never runs it again, so an edit would reach only new stores.
func TestReleasedMigrationsAreUnedited(t *testing.T) {
	for name, want := range released {
		text, err := migrations.Files.ReadFile(name)
		testbed.Must(t, err)
		if got := fmt.Sprintf("%x", sha256.Sum256(text)); got != want {
			t.Errorf("%s has changed since its release: restore it, and put the change in a new migration", name)
		}
	}
}
