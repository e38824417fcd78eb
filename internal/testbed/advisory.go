package testbed

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// Advisory is a made-up OSV record. Each of affected is "ECOSYSTEM/PACKAGE EVENT=VERSION…", and more has further
// members, each followed by a comma.
func Advisory(id, more string, affected ...string) string {
	var entries []string
	for _, text := range affected {
		ecosystem, rest, _ := strings.Cut(text, "/")
		words := strings.Fields(rest)
		var events []string
		if !strings.Contains(rest, "introduced=") {
			events = append(events, `{"introduced": "0"}`)
		}
		for _, word := range words[1:] {
			event, version, _ := strings.Cut(word, "=")
			events = append(events, fmt.Sprintf(`{%q: %q}`, event, version))
		}
		entries = append(entries, fmt.Sprintf(
			`{"package": {"ecosystem": %q, "name": %q}, "ranges": [{"type": "ECOSYSTEM", "events": [%s]}]}`,
			ecosystem, words[0], strings.Join(events, ", ")))
	}
	const record = `{"id": %q, "published": "2026-02-03T00:00:00Z", "modified": "2026-02-03T00:00:00Z",
		%s "affected": [%s]}`
	return fmt.Sprintf(record, id, more, strings.Join(entries, ", "))
}

// WriteDisguise writes a program, and apt's config beside it. The program takes a folder and a command. It runs that
// on this machine, as if the folder's os-release, boot_id and dpkg status were its own, and with its bin first.
func WriteDisguise(t testing.TB, path string) {
	const script = `#!/bin/sh
dir=$1; shift
export DPKG_ADMINDIR=$dir APT_CONFIG=%s PATH=$dir/bin:$PATH
exec unshare -rm sh -c 'mount --bind "$0/os-release" /etc/os-release &&
	mount --bind "$0/boot_id" /proc/sys/kernel/random/boot_id && exec "$@"' "$dir" "$@"
`
	Program(t, "dpkg-query")
	probe := exec.Command(Program(t, "unshare"), "-rm", "mount", "--bind", "/etc/os-release", "/etc/os-release")
	if probe.Run() != nil {
		Missing(t, "a user namespace", "run as root")
	}
	Write(t, path, fmt.Sprintf(script, EmptyAptConfig(t, path+"-apt")), 0o755)
}

// Zip has a JSON file for each record.
func Zip(t testing.TB, records ...string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for i, record := range records {
		file, err := archive.Create(fmt.Sprint(i, ".json"))
		Must(t, err)
		_, err = file.Write([]byte(record))
		Must(t, err)
	}
	Must(t, archive.Close())
	return buffer.Bytes()
}
