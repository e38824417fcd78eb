package resource

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

//go:embed sh/file_group.sh
var fileGroupShell string

var fileGroupFunctions = surveyFunctions + fileApplyFunctions + fileWriteFunctions +
	shell.Compact(fileSurveyShell, fileGroupShell)

// IsPlainFile reports whether the spec is a short regular file that runs no command of the user's, and can't lock us
// out. Only those are written in a FileGroup. source is its bytes, if it has a source.
//
// One with a secret goes alone. If its step is cut off we don't learn its stamp, and later keep a copy of it.
func (s Spec) IsPlainFile(source []byte) bool {
	f, isFile := s.Fields.(*File)
	if !isFile || s.Unsupported != "" || f.State != "file" || f.Validate != "" || f.Private {
		return false
	}
	isGuarded := mayConfigureSSHD(f.Path) || mayHoldKeys(f.Path)
	return !isGuarded && f.feed(ApplyInput{Source: source}) == nil && !strings.ContainsFunc(f.Path, unicode.IsControl)
}

// A GroupedFile is the step of a plain file, as a part of a script.
type GroupedFile struct{ body string }

// InGroup is for a plain file.
func (s Spec) InGroup(change ApplyInput) GroupedFile {
	f := s.traits().file
	var body script
	f.setAttributes(&body, change)
	f.setContent(&body, change)
	body.set("part", Part{Claim: f.claim()}.Key())
	body.call(`"$@"`, change.Stamps...)
	return GroupedFile{body.String()}
}

// A FileGroup is steps that one job does.
type FileGroup []GroupedFile

// Job lacks its steps' names and its timeout.
func (g FileGroup) Job() transport.Job {
	var s script
	s.add(fileGroupFunctions)
	numbers := make([]string, len(g))
	for i, file := range g {
		numbers[i] = strconv.Itoa(i)
		s.add(shell.Function("file_"+numbers[i], file.body))
	}
	s.call("apply_group", numbers...)
	return transport.Job{Script: s.String(), Light: true, Notes: true}
}

// Results splits that of the job into one for each file. A step that wasn't seen to end has the job's own.
func (g FileGroup) Results(whole transport.Result) []transport.Result {
	unended := transport.Result{Code: whole.Code, Output: whole.Output, Failure: whole.Failure}
	if whole.Failure == nil && whole.Code == 0 {
		unended.Failure = &transport.Failure{Cause: transport.Lost}
	}
	results := make([]transport.Result, len(g))
	byNumber := map[string]*transport.Result{}
	for i := range g {
		results[i] = unended
		byNumber[strconv.Itoa(i)] = &results[i]
	}
	var current *transport.Result
	for record, fields := range noteRecords(whole.Notes) {
		switch {
		case fields[0] == "step":
			current = byNumber[fields[1]]
		case current == nil:
		case fields[0] == "ended":
			if code, err := strconv.Atoi(fields[1]); err == nil {
				*current = transport.Result{Code: code, Output: fields[2], Notes: current.Notes}
			}
		default:
			current.Notes += record
		}
	}
	return results
}
