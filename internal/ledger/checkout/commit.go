package checkout

import "strings"

// Short abbreviates each commit among comma-separated revisions.
func Short(revisions string) string {
	parts := strings.Split(revisions, ",")
	for i, part := range parts {
		if IsCommit(part) {
			parts[i] = part[:8]
		}
	}
	return strings.Join(parts, ",")
}

// IsCommit reports whether a revision is a whole SHA-1 or SHA-256.
func IsCommit(revision string) bool {
	return (len(revision) == 40 || len(revision) == 64) && strings.Trim(revision, "0123456789abcdef") == ""
}
