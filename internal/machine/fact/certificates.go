package fact

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/resource"
	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/certificates.sh
var certificatesShell string

var certificates = Kind{
	Name:   "certificates",
	script: certificatesScript,
	read:   readCertificates,
	asked:  certificateGlobs,
	covers: matchesAny,
}

var usualCertificates = []string{
	"/etc/letsencrypt/live/*/cert.pem",
	"/etc/ssl/*.crt", "/etc/ssl/*.pem", "/etc/ssl/*/*.crt", "/etc/ssl/*/*.pem",
	"/etc/pki/tls/certs/*",
	"/etc/nginx/certs/*", "/etc/nginx/ssl/*", "/etc/haproxy/certs/*", "/etc/apache2/ssl/*", "/etc/httpd/ssl/*",
	"/etc/kubernetes/pki/*.crt", "/etc/kubernetes/pki/etcd/*.crt",
}

func certificateGlobs(settings Settings) []string {
	if settings.Certificates == nil {
		return usualCertificates
	}
	return settings.Certificates
}

func matchesAny(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), file)
		return matches
	})
}

func certificatesScript(settings Settings) string {
	globs := certificateGlobs(settings)
	var checks []string
	for _, glob := range globs {
		inner := glob
		for _, folder := range resource.FoldersAbove(glob) {
			right := "-x"
			if strings.ContainsAny(path.Base(inner), "*?[") {
				right = "-r"
			}
			checks = append(checks, shell.Call("check_folders", right, folder))
			inner = folder
		}
	}
	slices.Sort(checks)
	summary := strings.Join(slices.Compact(checks), "") + shell.Call("read_files", globs...)
	return shell.WhyMissing + certificatesShell + shell.Set("usual", shell.Flag(settings.Certificates == nil)) +
		shell.Function("list_summary", summary)
}

type certificate struct {
	Fingerprint string   `json:"fingerprint"`
	Issuer      string   `json:"issuer"`
	Names       []string `json:"names"`
	NotAfter    string   `json:"not_after"`
	Subject     string   `json:"subject"`
}

func readCertificates(l *Listing, all lines) {
	for fields := range all.each("unread", 1) {
		l.missRows(fields[0], "permission: can't read %s", fields[0])
	}
	for fields := range all.each("malformed", 1) {
		l.missRows(fields[0], "%s is cut short, or isn't PEM", fields[0])
	}
	countByFile := map[string]int{}
	for fields := range all.each("certificate", 2) {
		file := fields[1]
		countByFile[file]++
		key := file
		if number := countByFile[file]; number > 1 {
			key = fmt.Sprint(file, "#", number)
		}
		columns, err := readCertificate(fields[0])
		if err != nil {
			l.missRows(key, "can't make out a certificate in %s: %v", file, err)
			continue
		}
		l.add(Row{Key: key, Name: file, Columns: columnsOf(columns)})
	}
}
