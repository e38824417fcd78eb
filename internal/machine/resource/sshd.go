package resource

import (
	"context"
	_ "embed"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	// SSHDShell reads sshd's config.
	//
	//go:embed sh/sshd.sh
	SSHDShell string
	//go:embed sh/sshd_validate.sh
	sshdValidateShell string
	//go:embed sh/login_files.sh
	loginFilesShell string

	sshdFunctions = shell.Compact(SSHDShell)
)

// mayConfigureSSHD reports whether a path may be a part of sshd's config. Only the host can tell for sure.
func mayConfigureSSHD(file string) bool {
	return strings.Contains(file, "sshd_config") || strings.HasPrefix(file, "/etc/ssh/")
}

func mayHoldKeys(file string) bool {
	return strings.Contains(file, "authorized_keys") || path.Base(file) == ".ssh"
}

// OwnPath is the one file that the spec changes, if it names one.
func (s Spec) OwnPath() string {
	if file := s.traits().file; file != nil {
		return file.Path
	}
	return s.EditedPath()
}

// MayConfigureSSHD reports whether the spec changes a file that sshd may take up only at its next reload.
func (s Spec) MayConfigureSSHD() bool { return mayConfigureSSHD(s.OwnPath()) }

// MayChangeSSHD is MayConfigureSSHD, and also true of a task or a package that looks as if it changed sshd's config.
func (s Spec) MayChangeSSHD() bool {
	switch fields := s.Fields.(type) {
	case *Task:
		return strings.Contains(fields.Command, "ssh")
	case *Package:
		return slices.ContainsFunc(fields.Packages, func(name string) bool { return strings.Contains(name, "ssh") })
	}
	return s.MayConfigureSSHD()
}

// AsksSSHD reports whether the spec's check may go by what sshd makes of its whole config.
func (s Spec) AsksSSHD() bool {
	switch fields := s.Fields.(type) {
	case *AuthorizedKeys:
		return true
	case *Line:
		return fields.present() && mayConfigureSSHD(fields.Path)
	}
	return false
}

// MayReloadSSHD reports whether running the spec may have sshd read its config again.
func (s Spec) MayReloadSSHD(triggered bool) bool {
	switch fields := s.Fields.(type) {
	case *Service:
		return slices.Contains([]string{"ssh", "sshd"}, strings.TrimSuffix(fields.Name, ".socket"))
	case *Task:
		return triggered || strings.Contains(fields.Command, "ssh")
	}
	return false
}

// LoginFiles are files on which a login depends, as they were before a step. They are kept only in memory.
type LoginFiles struct {
	Sudo  bool       // the session that can put them back
	saved [][]string // the arguments of restore in sh/login_files.sh
}

// IsEmpty reports whether the step has nothing to do with our login.
func (f LoginFiles) IsEmpty() bool { return len(f.saved) == 0 }

// saveScript is empty for a spec that changes neither sshd's config nor keys.
func (s Spec) saveScript() string {
	start := shell.Common + loginFilesShell
	if keys, isKeys := s.Fields.(*AuthorizedKeys); isKeys {
		return start + keys.functions() + keys.settings(nil) + "save_files\n"
	}
	file := s.OwnPath()
	if !mayConfigureSSHD(file) && !mayHoldKeys(file) {
		return ""
	}
	return start + shell.Function("login_paths", shell.CallWords("printf", `'%s\n'`, shellPath(file))) + "save_files\n"
}

// SaveLoginFiles reads those that applying or destroying the spec may change.
func (s Spec) SaveLoginFiles(ctx context.Context, host *transport.Host) (LoginFiles, error) {
	files := LoginFiles{Sudo: s.UsesSudo(host.Sudo)}
	script := s.saveScript()
	if script == "" {
		return files, nil
	}
	var err error
	files.saved, err = readRecords(ctx, host, files.Sudo, script, "saved")
	return files, err
}

// RestoreJob returns what puts the files back.
func (f LoginFiles) RestoreJob() transport.Job {
	var s script
	s.add(shell.Common, noteShell, editingShell, loginFilesShell)
	for _, file := range f.saved {
		s.call("restore", file...)
	}
	s.add(`exit "$status"`)
	return transport.Job{Script: s.String()}
}

// readRecords runs a script that only reads, and returns the words of each line that begins with the mark.
func readRecords(ctx context.Context, host *transport.Host, sudo bool, script, mark string) ([][]string, error) {
	job := transport.Job{Script: script, Timeout: defaultCheckTimeout, Keep: 16 * MaxDiffBytes}
	result := host.Check(ctx, sudo, []transport.Job{job})[0]
	switch {
	case result.Failure != nil:
		return nil, result.Failure
	case result.Code != 0:
		return nil, errors.New(CouldNotLook(result).Detail)
	case result.Cut:
		return nil, errors.New("the file is too large to read")
	}
	var records [][]string
	for line := range strings.Lines(result.Output) {
		if words := strings.Split(strings.TrimSuffix(line, "\n"), " "); words[0] == mark {
			records = append(records, words[1:])
		}
	}
	return records, nil
}
