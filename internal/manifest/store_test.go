package manifest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/state/state/internal/testbed"
)

func TestFindStore(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	const broken = "resources: {a: [\n"
	for text, want := range map[string]string{
		"resources: {}":                           "",
		"params:\n  store: /a\n" + broken:         "",
		"stores: /a":                              "",
		`{"params": {"store": "/a"}}`:             "",
		"store: /a # b\n" + broken:                "/a",
		broken + "store: /a":                      "/a",
		"\uFEFF# c\r\n---\r\n'store': \"/a\"\r\n": "/a",
		"store:\n  /a\n" + broken:                 "/a",
		"store:\n\n  /a\n":                        "/a",
		"store: ~/a":                              "/home/me/a",
		"store: data/../a":                        dir + "/a",
		"  name: x\n  store: /a":                  "/a",
		"name: &x /a\nstore: *x":                  "/a",
		"{resources: {},\nstore: /a,\nname: x}":   "/a",
		`{"name": "x", "store": "/a", "broken`:    "/a",

		"name: x\nstore:":                 "error: state.yaml:2:1: store must be the path of a file",
		"store: [a]":                      "error: must be the path",
		"store: a/":                       "error: must be the path",
		"store: '{{params.a}}'":           "error: plain path",
		"store: $HOME/a":                  "error: plain path",
		"store: ~me/a":                    "error: only as ~/",
		"store: '/a":                      "error: not valid YAML",
		`{"name": [, "store": "/a"}`:      "error: not valid YAML",
		"store: /a\n=======\nstore: /b\n": "error: not valid YAML",
	} {
		testbed.Write(t, path, text, 0o644)
		got, err := FindStore(path)
		if message, isError := strings.CutPrefix(want, "error: "); isError {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%q: got %q, %v; want %s", text, got, err, want)
			}
		} else if got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestALoadRefusesAStoreThatOtherCommandsWouldMiss(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, FileName)
	testbed.Write(t, filepath.Join(dir, "more.yaml"), "store: /a", 0o644)
	for text, want := range map[string]string{
		"includes: [more.yaml]":             "not in an include",
		"? store\n: /a":                     "start of a line",
		"description: 'a\nstore: /a\nb: c'": "start of a line",
	} {
		testbed.Write(t, path, "resources: {}\n"+text, 0o644)
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func BenchmarkFindStore(b *testing.B) {
	path := filepath.Join(b.TempDir(), FileName)
	units := strings.Repeat("  restore: {type: file, path: /srv/store, content: text}\n", 100_000)
	testbed.Write(b, path, "resources:\n"+units+"store: /a\n", 0o644)
	for b.Loop() {
		if store, _ := FindStore(path); store != "/a" {
			b.Fatal(store)
		}
	}
}
