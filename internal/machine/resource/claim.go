package resource

import (
	"path"
	"slices"
)

// A Claim is one thing on a host that a spec manages, such as a path or a package.
type Claim struct {
	Kind ClaimKind
	User string // whose crontab; empty for that of whoever runs the step, and for other kinds
	Name string
}

// A ClaimKind says what a claim's name is the name of.
type ClaimKind string

// The kinds that mean something beyond the type that claims them.
const (
	PathClaim     ClaimKind = "path"
	FolderClaim   ClaimKind = "folder" // a folder, or a link to one, that something is in
	LineClaim     ClaimKind = "line"
	PackageClaim  ClaimKind = "package"
	UserClaim     ClaimKind = "user"
	CronClaim     ClaimKind = "cron"
	CronLineClaim ClaimKind = "cron-line"

	// These three only identify a task, and are nothing that could be removed.
	CheckClaim     ClaimKind = "check"
	ArtifactsClaim ClaimKind = "artifacts"
	CommandClaim   ClaimKind = "command"
)

// InCrontab reports whether the claim is of something in one user's crontab.
func (c Claim) InCrontab() bool { return c.Kind == CronClaim || c.Kind == CronLineClaim }

// NamesTask reports whether the claim only identifies a task.
func (c Claim) NamesTask() bool {
	return c.Kind == CheckClaim || c.Kind == ArtifactsClaim || c.Kind == CommandClaim
}

// String is the claim as it is stored and shown: "path /etc/motd".
func (c Claim) String() string {
	if c.InCrontab() {
		return string(c.Kind) + " " + c.User + " " + c.Name
	}
	return string(c.Kind) + " " + c.Name
}

// A claimant is a type that manages something on its host.
type claimant interface {
	footprint() Footprint
}

// A Footprint is what a spec has to do with on its host.
type Footprint struct {
	// Claims are what it manages, and what destroying it removes.
	Claims []Claim

	// Parts, if set, divide the claims into what can be ours or not. Otherwise each claim is one part.
	Parts []Part

	// Paths are those that must be there for it to pass, whether it claims them or not. So must the folders above.
	Paths []string

	// Indivisible are what destroying it may take away too, with no way to leave just those.
	Indivisible []Claim
}

// Footprint returns what the spec has to do with on its host.
func (s Spec) Footprint() Footprint {
	if claimant := s.traits().claimant; claimant != nil {
		return claimant.footprint()
	}
	return Footprint{}
}

// Claims names what the spec manages on its host.
func (s Spec) Claims() []Claim { return s.Footprint().Claims }

// FormatClaims returns each claim as it is stored and shown.
func FormatClaims(claims []Claim) []string {
	texts := make([]string, len(claims))
	for i, claim := range claims {
		texts[i] = claim.String()
	}
	return texts
}

func claimsOnlyOf(spec, other Spec) []Claim {
	others := other.Claims()
	return slices.DeleteFunc(spec.Claims(), func(claim Claim) bool { return slices.Contains(others, claim) })
}

// ClaimsAnew reports whether an edit claims something else on the host than the recorded spec did.
func ClaimsAnew(recorded, wanted Spec) bool {
	if len(claimsOnlyOf(wanted, recorded)) == 0 {
		return false
	}
	workKeys := wanted.traits().workKeys
	isWorkKey := func(key string) bool { return slices.Contains(workKeys, key) }
	return workKeys == nil || slices.ContainsFunc(EditedKeys(recorded, wanted), isWorkKey)
}

// FoldersAbove lists the folders that a path is in, the nearest first.
func FoldersAbove(inner string) []string {
	var folders []string
	for folder := path.Dir(inner); folder != inner; folder = path.Dir(folder) {
		folders = append(folders, folder)
		inner = folder
	}
	return folders
}
