package resource

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	//go:embed sh/locate.sh
	locateShell string
	//go:embed sh/keep_copy.sh
	keepCopyShell string
	//go:embed sh/make_folders.sh
	makeFoldersShell string
	//go:embed sh/replace_file.sh
	replaceFileShell string
	//go:embed sh/staged.sh
	stagedShell string
	//go:embed sh/file_kind.sh
	fileKindShell string
	//go:embed sh/file_survey.sh
	fileSurveyShell string
	//go:embed sh/file_apply.sh
	fileApplyShell string
	//go:embed sh/file_write.sh
	fileWriteShell string
	//go:embed sh/file_remove.sh
	fileRemoveShell string
)

// These are sent once for each file.
var (
	fileSurveyFunctions = shell.Compact(locateShell, fileSurveyShell)
	fileApplyFunctions  = shell.Compact(shell.Common, locateShell, keepCopyShell, makeFoldersShell, fileKindShell,
		fileApplyShell)
	fileWriteFunctions  = shell.Compact(transport.FeedShell, stagedShell, replaceFileShell, fileWriteShell)
	fileRemoveFunctions = shell.Compact(shell.Common, shell.WhyMissing, locateShell, keepCopyShell, fileKindShell,
		stagedShell, fileRemoveShell)
)

// survey reports a path that we may not see as missing, since we couldn't make it either.
func (f *File) survey() string {
	return fileSurveyFunctions + shell.SetWord("path", shellPath(f.Path)) +
		surveyPart(Part{Claim: f.claim()}, "survey_file")
}

func (f *File) applyScript(change ApplyInput) string {
	var s script
	s.add(unlessPreview(change.Preview, fileApplyFunctions), "set -e")
	f.setAttributes(&s, change)
	switch f.State {
	case "absent":
		s.callExplained("rmdir, or keep a copy and rm -f", "apply_absent", change.Stamps...)
	case "directory":
		s.callExplained("mkdir, chown and chmod, as far as they differ", "apply_directory")
	case "symlink":
		s.callExplained("keep a copy, ln -sfn and chown, as far as they differ", "apply_symlink", change.Stamps...)
	default:
		s.add(unlessPreview(change.Preview, fileWriteFunctions))
		if mayConfigureSSHD(f.Path) {
			s.add(unlessPreview(change.Preview, sshdFunctions, sshdValidateShell), "find_sshd_config")
		}
		f.setContent(&s, change)
		s.callExplained("write $new, validate, keep a copy, mv -f, chown and chmod, as far as they differ",
			"apply_file", change.Stamps...)
	}
	return s.String()
}

// setAttributes sets the variables of sh/file_apply.sh.
func (f *File) setAttributes(s *script, change ApplyInput) {
	s.setPath("path", f.Path)
	s.set("want_owner", f.Owner, "want_group", f.Group, "want_mode", f.Mode, "want_target", f.Target)
	isApplied := func(key string) bool { return !change.Untouched.Has(key) }
	s.add(setList("ignored", slices.DeleteFunc([]string{"owner", "group", "mode", "target", contentKey}, isApplied)...))
}

// setContent sets the variables of sh/file_write.sh.
func (f *File) setContent(s *script, change ApplyInput) {
	digest := f.wantedDigest()
	s.set("want_digest", digest, "new_stamp", cmp.Or(digest, Digest(nil)), "private", shell.Flag(f.Private))
	s.set("validator", validator(f.Validate))
	s.setPath("new", f.stagedPath())
	switch content := f.bytes(change); {
	case change.Preview:
		s.set("encoding", "base64", "payload", "CONTENT")
	case f.feed(change) != nil:
		s.set("encoding", "feed", "payload", strconv.Itoa(len(content)))
	case isPlainText(content) && !f.Private:
		s.set("encoding", "text", "payload", string(content))
	default:
		s.set("encoding", "base64", "payload", base64.StdEncoding.EncodeToString(content))
	}
}

func (f *File) stagedPath() string {
	return path.Join(path.Dir(f.Path), ".state-"+Digest([]byte(f.Path))[:12])
}

// Longer content is streamed, and never becomes part of a script.
const maxInScript = 32 << 10

func (f *File) bytes(change ApplyInput) []byte {
	if f.Content != nil {
		return []byte(*f.Content)
	}
	return change.Source
}

func (f *File) feed(change ApplyInput) []byte {
	if content := f.bytes(change); len(content) > maxInScript {
		return content
	}
	return nil
}

// isPlainText reports whether every shell passes the bytes on as they are.
func isPlainText(content []byte) bool {
	return !slices.ContainsFunc(content, func(c byte) bool { return c < ' ' && c != '\n' && c != '\t' || c > '~' })
}

// validator is a user's validate command with the staged file in the place of %s.
var validator = strings.NewReplacer(`'%s'`, `"$new"`, `"%s"`, `"$new"`, "%s", `"$new"`).Replace

// removeScript removes only the kind of thing that was recorded, where it was made.
func (f *File) removeScript(removal Removal) string {
	var s script
	s.add(unlessPreview(removal.Preview, fileRemoveFunctions, shell.SetWord("new", shellPath(f.stagedPath()))))
	for _, thing := range removal.Things {
		if thing.Place != "" {
			s.set("path", thing.Place)
		} else {
			s.setPath("path", f.Path)
		}
		words := []string{transport.Quote(cmp.Or(f.State, "file")), transport.Quote(thing.Stamp)}
		for _, alias := range removal.Aliases {
			words = append(words, shellPath(path.Dir(alias)))
		}
		s.add("# rmdir, or keep a copy and rm -f", shell.CallWords("remove_file", words...))
	}
	return s.String()
}
