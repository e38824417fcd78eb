package resource

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/state/state/internal/machine/shell"
	"github.com/state/state/internal/machine/transport"
	"github.com/state/state/internal/secret"
)

var (
	//go:embed sh/user_lookup.sh
	lookupShell string
	//go:embed sh/user_change.sh
	userChangeShell string
	//go:embed sh/user_check.sh
	userCheckShell string

	userLookupShell = shell.Accounts + lookupShell
)

// A User is an account.
type User struct {
	Name         string   `json:"name" doc:"The login name; by default the resource's name."`
	UID          *int     `json:"uid,omitempty" doc:"Its number."`
	Shell        string   `json:"shell,omitempty" doc:"Its login shell."`
	Home         string   `json:"home,omitempty" doc:"Its home folder."`
	Groups       []string `json:"groups,omitempty" doc:"Groups that it must be in; it may be in others."`
	GroupsExact  bool     `json:"groups_exact,omitempty" doc:"Also take it out of every other group, but for its primary one."`
	PasswordHash string   `json:"password_hash,omitempty" is:"secret" doc:"The hash of its password, from a secret; or ! or * for none."`
	SystemUser   bool     `json:"system_user,omitempty" doc:"Create it as a system account."`
	State        string   `json:"state" enum:"present,absent" doc:"By default present."`
}

func (u *User) traits() traits {
	can := traits{prober: u, applier: u, claimant: u, name: &u.Name, makesNotes: true}
	if u.present() {
		can.remover = u
		can.surveyor = u
	}
	return can
}

// Normalize implements Fields.
func (u *User) Normalize() []Problem {
	u.Groups = sortedSet(u.Groups)
	u.State = cmp.Or(u.State, "present")
	if !isWord(u.Name) || strings.Contains(u.Name, ":") {
		return problem("name", "%q is not a login name", u.Name)
	}
	if !slices.Contains([]string{"", "!", "*"}, u.PasswordHash) && !secret.In(u.PasswordHash) {
		return problem("password_hash", "a hash would be stored for all who can query: write {{secrets.NAME}}")
	}
	for _, group := range u.Groups {
		if group == "" || group[0] == '-' || strings.ContainsAny(group, ":,\n") {
			return problem("groups", "%q is not a group's name", group)
		}
	}
	return nil
}

func (u *User) claim() Claim { return Claim{Kind: UserClaim, Name: u.Name} }

func (u *User) membership(group string) Claim {
	return Claim{Kind: "membership", Name: "of " + u.Name + " in " + group}
}

func (u *User) footprint() Footprint {
	claims := []Claim{u.claim()}
	for _, group := range u.Groups {
		if u.present() {
			claims = append(claims, u.membership(group))
		}
	}
	return Footprint{Claims: claims}
}

func (u *User) present() bool { return u.State != "absent" }

func (u *User) uid() string {
	if u.UID == nil {
		return ""
	}
	return strconv.Itoa(*u.UID)
}

func withoutLastSlashes(folder string) string {
	if folder == "" {
		return ""
	}
	return cmp.Or(strings.TrimRight(folder, "/"), "/")
}

// needsHome reports whether a missing home fails the check. That of a system account is often made by its service,
// or never.
func (u *User) needsHome() bool {
	return strings.HasPrefix(u.Home, "/") && !u.SystemUser && withoutLastSlashes(u.Home) != "/nonexistent"
}

func (u *User) probe(check checking) probe {
	var s script
	s.add(shell.Common, shell.WhyMissing, userLookupShell, userCheckShell)
	s.set("name", u.Name)
	s.call("print_account")
	if u.needsHome() {
		s.call("print_missing_home", withoutLastSlashes(u.Home))
	}
	s.call("print_groups", u.Groups...)
	if u.PasswordHash != "" && u.present() && !check.ignored.Has("password_hash") {
		s.call("compare_password", u.PasswordHash)
	}
	if u.GroupsExact {
		s.call("print_other_groups", u.Groups...)
	}
	return probe{script: s.String()}
}

// An account is what the probe saw of a user.
type account struct {
	exists                bool
	uid, gid, home, shell string
	locked                bool // by our destroy
	lacksHome             bool
	hasOtherPassword      bool
	memberOf              []string // each group's name and number
	otherGroups           []string
}

func (u *User) readAccount(output string) account {
	var a account
	for line := range strings.Lines(output) {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		switch {
		case parts[0] == "passwd" && len(parts) == 8:
			a = account{exists: true, uid: parts[3], gid: parts[4], home: parts[6], shell: parts[7]}
		case parts[0] == "other" && len(parts) == 2:
			a.otherGroups = append(a.otherGroups, parts[1])
		case line == "locked\n":
			a.locked = true
		case line == "password:differs\n":
			a.hasOtherPassword = true
		case line == "home:missing\n":
			a.lacksHome = true
		case parts[0] == "group" && len(parts) == 5:
			// A group's entry doesn't list those whose primary group it is.
			if parts[3] == a.gid || slices.Contains(strings.Split(parts[4], ","), u.Name) {
				a.memberOf = append(a.memberOf, parts[1], parts[3])
			}
		}
	}
	return a
}

func (u *User) judge(result transport.Result, check checking) Judgement {
	seen := u.readAccount(result.Output)
	switch {
	case result.Code != 0 || !seen.exists && lastLine(result.Output) != "none":
		return CouldNotLook(result)
	case !seen.exists && u.present():
		return failed("no such user")
	case !seen.exists:
		return Judgement{Verdict: Pass}
	case !u.present():
		return failed("exists, want absent")
	}
	d := differences{ignored: check.ignored}
	if seen.locked {
		d.add("state", "is locked")
	}
	d.compare("uid", seen.uid, u.uid())
	home := withoutLastSlashes(seen.home)
	d.compare("home", home, withoutLastSlashes(u.Home))
	if seen.lacksHome && home == withoutLastSlashes(u.Home) {
		d.add("home", "home %s is missing", home)
	}
	if seen.hasOtherPassword {
		d.add("password_hash", "password differs")
	}
	d.compare("shell", seen.shell, u.Shell)
	for _, group := range u.Groups {
		if !slices.Contains(seen.memberOf, group) {
			d.add("groups", "not in group %s", group)
		}
	}
	for _, group := range seen.otherGroups {
		d.add("groups", "also in group %s", group)
	}
	return d.verdict()
}

func (u *User) survey() string {
	var s script
	s.add(shell.Common, userLookupShell, shell.Set("name", u.Name), surveyPart(Part{Claim: u.claim()}, "is_there"))
	for _, group := range u.Groups {
		s.add(surveyPart(Part{Claim: u.membership(group)}, "is_listed_in", group))
	}
	return s.String()
}

// changing is the start of a script that changes the account.
func (u *User) changing(preview bool) *script {
	s := new(script)
	if !preview {
		s.add(shell.Common, userLookupShell, makeFoldersShell, userChangeShell)
	}
	s.set("name", u.Name)
	return s
}

// applyScript stamps an account that we made.
func (u *User) applyScript(change ApplyInput) string {
	s := u.changing(change.Preview)
	if !u.present() {
		s.add("delete_account")
		return s.String()
	}
	s.set("uid", u.uid(), "shell", u.Shell, "home", withoutLastSlashes(u.Home), "system", shell.Flag(u.SystemUser))
	s.add(setList("ignored", change.Untouched...))
	if u.PasswordHash != "" {
		s.call("need_hash", u.PasswordHash)
	}
	s.call("apply_account", u.Groups...)
	if u.GroupsExact && !change.Untouched.Has("groups") {
		s.call("leave_other_groups", u.Groups...)
	}
	if u.PasswordHash != "" {
		s.call("set_password", u.PasswordHash)
	}
	return s.String()
}

func (u *User) removeScript(removal Removal) string {
	s := u.changing(removal.Preview)
	for _, group := range u.Groups {
		if slices.ContainsFunc(removal.Things, func(thing Thing) bool { return thing.Claim == u.membership(group) }) {
			s.call("leave_group", group)
		}
	}
	for _, thing := range removal.Things {
		if thing.Claim == u.claim() {
			s.call("lock_account", cmp.Or(thing.Stamp, "found"))
		}
	}
	return s.String()
}
