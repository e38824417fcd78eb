package journal

import (
	_ "embed"
	"strconv"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
)

var (
	//go:embed journal.sh
	journalShell string
	//go:embed lock.sh
	lockShell string

	functions     = shell.Compact(shell.Common, journalShell)
	lockFunctions = shell.Compact(shell.WhyMissing, lockShell)
)

func logName(machine string) string { return "units." + fileName(machine) }

// script sets the variables that journal.sh needs, and then runs rest.
func (j *Journal) script(rest string) string {
	return shell.SetWord("folder", string(j.Folder)) +
		shell.Set("log_name", logName(j.Machine), "store", j.Ours.Store, "token", j.Ours.Token) +
		functions + rest
}

// reading calls a function of lock.sh, with the former folders after its arguments, and then prints the logs.
func (j *Journal) reading(function string, words ...string) string {
	for _, folder := range j.FormerFolders {
		words = append(words, string(folder))
	}
	logs := []string{logName(j.Machine)}
	for _, machine := range j.FormerMachines {
		logs = append(logs, logName(machine))
	}
	return j.script(lockFunctions + shell.CallWords(function, words...) + shell.Call("print_logs", logs...))
}

func (j *Journal) readScript() string { return j.reading("peek_lock") }

func (j *Journal) takeScript(mayLink bool) string {
	return j.reading("take_lock", transport.Quote(j.Ours.encode()), strconv.FormatBool(mayLink))
}

func (j *Journal) appendScript(entries []Entry, isDurable bool) string {
	script := shell.Call("append_log", formatEntries(entries))
	if isDurable {
		script += shell.Call("sync_log")
	}
	return j.script(script)
}

func (j *Journal) rewriteScript(entries []Entry) string {
	return j.script(shell.Call("rewrite_log", formatEntries(entries), j.Ours.encode()))
}

func (j *Journal) releaseScript() string { return j.script(shell.Call("release_lock")) }
