package resource

import (
	"regexp"
	"strings"
	"sync"
)

// What a check says of a thing that may hold an earlier value of its secret.
const (
	contentDiffers = "content differs"
	commandDiffers = "command differs"
)

// ComparesSecrets reports whether our own check of the spec tells if the host has its secrets as they are now.
func (s Spec) ComparesSecrets() bool {
	file := s.traits().file
	_, isCron := s.Fields.(*Cron)
	line, isLine := s.Fields.(*Line)
	return s.Unsupported == "" && (isCron || isLine && line.Private || file != nil && file.Private)
}

// FoundOtherText reports whether a file, a line or a cron entry is there, and differs from the wanted one.
func (j Judgement) FoundOtherText() bool {
	isInDetail := func(words string) bool { return strings.Contains(j.Detail, words) }
	isOfLine := strings.HasPrefix(j.Detail, "line ") || strings.HasPrefix(j.Detail, "several lines")
	return j.Verdict == Fail && (isInDetail(contentDiffers) || isInDetail(commandDiffers) || isOfLine)
}

// MayPrintAnything reports whether a step of the spec prints what a user's command or a daemon has said.
func (s Spec) MayPrintAnything() bool {
	switch s.Fields.(type) {
	case *Task, *Service, *Around:
		return true
	}
	return s.traits().wantsBash
}

// ownWords matches the start of a detail, as far as it is known to quote nothing of the host's.
var ownWords = sync.OnceValue(func() *regexp.Regexp {
	clause := strings.Join([]string{
		contentDiffers, commandDiffers,
		`missing|exists, want absent|no such (user|entry|group)|not mounted|not in /etc/fstab|is locked`,
		`is a (file|directory|symlink), want \w+|(mode|status|uid|gid) \d+, want \d+`,
		`mode \d+ lets others read its secret|(owner|group) [\w.-]+, want [\w.-]+`,
		`the line is (missing|there, want absent)|line \d+ (differs|matches too)|keys [a-z ]+: \d+`,
		`[\w.+:-]+ is not installed|nothing listens on \w+ port \d+|is not kept over a reboot`,
		`exit \d+(, want \d+)?( \((in|set) unknown_exit_codes[a-z ,]*\))?|killed by signal \d+`,
		`secret [\w.-]+ is unset: export \w+|timeout: no answer in [\d.hms]+`,
		`unreachable|connection lost|authentication|host key|sudo|timeout|permission|missing tool|no systemd`,
		`unsupported|no answer|secret [\w.-]+ can't be read|a reboot is required|\d+ packages? to upgrade`,
		`password differs`,
	}, "|")
	return regexp.MustCompile(`^((` + clause + `)(; |$))*((` + clause + `): )?`)
})

// OwnWords returns a check's detail up to where it may begin to quote a host's file or a program's output.
func OwnWords(detail string) (words string, isWhole bool) {
	words = ownWords().FindString(detail)
	return strings.TrimRight(words, ":; "), words == detail
}
