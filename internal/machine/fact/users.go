package fact

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
)

//go:embed sh/users.sh
var usersShell string

//go:embed sh/directories.sh
var directoriesShell string

var users = Kind{Name: "users", script: fixed(shell.Accounts, directoriesShell, usersShell), read: readUsers}

type account struct {
	Expired *int64   `json:"expired,omitempty"`
	GID     int64    `json:"gid"`
	Groups  []string `json:"groups"`
	Home    string   `json:"home"`
	Locked  *int64   `json:"locked,omitempty"`
	Shell   string   `json:"shell"`
	UID     int64    `json:"uid"`
}

func readUsers(l *Listing, all lines) {
	if all.has("no_shadow") {
		const why = "permission: only root can tell who is locked"
		l.Gaps = append(l.Gaps, Gap{Column: "locked", Why: why}, Gap{Column: "expired", Why: why})
	}
	missSilentDirectories(l, all)
	shadows := map[string][]string{}
	for fields := range all.each("shadow", 3) {
		shadows[fields[0]] = fields[1:]
	}
	primaryGroups, otherGroups := readGroups(all)
	listed := map[string]bool{}
	for fields := range all.each("user", 5) {
		name := fields[0]
		uid, uidErr := strconv.ParseInt(fields[1], 10, 64)
		gid, gidErr := strconv.ParseInt(fields[2], 10, 64)
		if uidErr != nil || gidErr != nil || listed[name] { // the system passes over such a line too
			continue
		}
		listed[name] = true
		a := account{UID: uid, GID: gid, Home: bounded(fields[3]), Shell: bounded(fields[4])}
		a.Groups = append([]string{}, otherGroups[name]...)
		if primary := primaryGroups[fields[2]]; primary != "" {
			a.Groups = append(a.Groups, primary)
		}
		slices.Sort(a.Groups)
		a.Groups = slices.Compact(a.Groups)
		if shadow := shadows[name]; shadow != nil {
			a.Locked = new(oneIf(shadow[0] == "1"))
			a.Expired = new(oneIf(shadow[1] == "1"))
		}
		l.add(Row{Key: name, Name: name, Columns: columnsOf(a)})
	}
	if len(l.Rows) == 0 {
		l.fail("the host listed no user")
	}
}

func readGroups(all lines) (byGID map[string]string, byMember map[string][]string) {
	byGID = map[string]string{}
	byMember = map[string][]string{}
	for fields := range all.each("group", 3) {
		name := fields[0]
		gid := fields[1]
		if byGID[gid] == "" {
			byGID[gid] = name
		}
		for member := range strings.SplitSeq(fields[2], ",") {
			byMember[member] = append(byMember[member], name)
		}
	}
	return byGID, byMember
}

func missSilentDirectories(l *Listing, all lines) {
	for source := range all.each("silent_directory", 1) {
		l.missRows(neverListed, "the host also has accounts from %s, which doesn't list them", source[0])
	}
}
