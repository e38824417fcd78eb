package resource

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/state/state/internal/secret"
)

// A File is a file, a directory, a symbolic link, or the absence of all three.
type File struct {
	Path         string  `json:"path" is:"required" doc:"Where it is."`
	State        string  `json:"state" enum:"file,directory,symlink,absent" doc:"What is there; by default a file."`
	Content      *string `json:"content,omitempty" is:"secret" doc:"The file's text."`
	Source       string  `json:"source,omitempty" doc:"A file, relative to the manifest, with the bytes."`
	Template     string  `json:"template,omitempty" doc:"A Jinja template, relative to the manifest, that gives the text."`
	Target       string  `json:"target,omitempty" doc:"What a symlink points to."`
	Owner        string  `json:"owner,omitempty" doc:"A user's name or number."`
	Group        string  `json:"group,omitempty" doc:"A group's name or number."`
	Mode         string  `json:"mode,omitempty" doc:"Permissions, in octal."`
	Validate     string  `json:"validate,omitempty" is:"secret,shell,unchecked" doc:"A command that must accept the new file, %s, before it replaces the old."`
	SourceDigest string  `json:"source_sha256,omitempty"` // stands in for Source once that is read
	Private      bool    `json:"private,omitempty"`       // the content holds a secret
}

const (
	contentKey      = "content"
	sourceDigestKey = "source_sha256"
)

// Digest is SHA-256 in hex, the hash that every host has a tool for.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (f *File) traits() traits {
	can := traits{file: f, applier: f, claimant: f, makesNotes: true}
	can.wantsBash = f.Validate != ""
	if f.present() {
		can.remover = f
		can.surveyor = f
	}
	if f.State == "file" && !f.hasContent() {
		can.lacks = contentKey
	}
	return can
}

// Normalize implements Fields.
func (f *File) Normalize() []Problem {
	var problems []Problem
	f.Path = path.Clean(f.Path)
	f.State = cmp.Or(f.State, "file")
	if f.Mode != "" {
		bits, err := strconv.ParseUint(strings.TrimPrefix(f.Mode, "0o"), 8, 12)
		if err != nil {
			problems = problem("mode", "%q is not an octal mode such as 0644", f.Mode)
		}
		f.Mode = fmt.Sprintf("%04o", bits)
	}
	if f.State == "absent" { // the other keys stay from when it was wanted
		*f = File{Path: f.Path, State: f.State}
	}
	problems = append(problems, f.conflict()...)
	if f.State == "symlink" {
		f.Mode = "" // a link has none of its own
	}
	for key, name := range map[string]string{"owner": f.Owner, "group": f.Group} {
		if strings.ContainsAny(name, ":\n") {
			problems = append(problems, problem(key, "%q is not a name: owner and group are separate keys", name)...)
		}
	}
	f.Private = f.Content != nil && secret.In(*f.Content)
	return problems
}

// conflict finds keys that don't go together.
func (f *File) conflict() []Problem {
	hasBytes := f.Content != nil || f.Source != ""
	switch {
	case f.Content != nil && f.Source != "":
		return problem("source", "give content or source, not both")
	case hasBytes && f.State != "file":
		return problem("state", "a %s has no content or source", f.State)
	case (f.Target != "") != (f.State == "symlink"):
		return problem("target", "target and state: symlink go together")
	case f.Validate != "" && (!hasBytes || !strings.Contains(f.Validate, "%s")):
		return problem("validate", "validate needs content or source, and %%s where the new file goes")
	}
	return nil
}

func (f *File) claim() Claim { return Claim{Kind: PathClaim, Name: f.Path} }

func (f *File) footprint() Footprint {
	footprint := Footprint{Claims: []Claim{f.claim()}}
	if f.present() {
		footprint.Paths = []string{f.Path}
	}
	if f.State != "file" {
		footprint.Indivisible = []Claim{{Kind: FolderClaim, Name: f.Path}}
	}
	return footprint
}

func (f *File) present() bool { return f.State != "absent" }

func (f *File) hasContent() bool { return f.Content != nil || f.SourceDigest != "" }

func (f *File) claimsContent(ignored Ignored) bool { return f.hasContent() && !ignored.Has(contentKey) }

func (f *File) wantedDigest() string {
	if f.Content != nil {
		return Digest([]byte(*f.Content))
	}
	return f.SourceDigest
}

// fileFacts are what was seen at a path, without following a link.
type fileFacts struct {
	kind         string // empty when nothing is there
	obstacle     string // why the path could not be looked at
	mode         uint32
	uid, gid     string
	owner, group string
	digest       string // empty when it could not be read
	target       string
}

func fileKind(mode uint32) string {
	kinds := [16]string{1: "FIFO", 2: "device", 4: "directory", 6: "device", 8: "file", 10: "symlink", 12: "socket"}
	return cmp.Or(kinds[mode>>12&15], "special file")
}

// isExposed reports whether a file with a secret has readers that its mode doesn't give it. With an ACL, the group's
// bits are the most that any of its entries grants.
func (f *File) isExposed(seen fileFacts) bool {
	granted, _ := strconv.ParseUint(cmp.Or(f.Mode, "0"), 8, 12)
	return f.Private && uint64(seen.mode)&0o044&^granted != 0
}

func (f *File) judge(seen fileFacts, ignored Ignored) Judgement {
	switch {
	case seen.obstacle != "":
		return unknown("%s: can't look at %s", seen.obstacle, f.Path)
	case seen.kind == "" && f.present():
		return failed("missing")
	case seen.kind == "":
		return Judgement{Verdict: Pass}
	case seen.kind != f.State:
		return failed("is a %s, want %s", seen.kind, f.State)
	}
	d := differences{ignored: ignored}
	if f.claimsContent(ignored) && seen.digest != "" && seen.digest != f.wantedDigest() {
		d.add(contentKey, contentDiffers)
	}
	d.compare("target", seen.target, f.Target)
	d.compare("mode", fmt.Sprintf("%04o", seen.mode&0o7777), f.Mode)
	if f.isExposed(seen) && (f.Mode == "" || ignored.Has("mode")) {
		d.found = append(d.found, fmt.Sprintf("mode %04o lets others read its secret", seen.mode&0o7777))
	}
	if f.Owner != seen.uid {
		d.compare("owner", cmp.Or(seen.owner, seen.uid), f.Owner)
	}
	if f.Group != seen.gid {
		d.compare("group", cmp.Or(seen.group, seen.gid), f.Group)
	}
	if len(d.found) == 0 && f.claimsContent(ignored) && seen.digest == "" {
		return unknown("permission: can't read %s", f.Path)
	}
	return d.verdict()
}
