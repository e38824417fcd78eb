# Installs and removes, for any manager. Each has these functions, which start with its name:
#
#   install NAME...   installs them at $version, and leaves the rows in $right as they are
#   refresh           reads the repositories anew
#   keep              marks the row's package as wanted for itself
#   remove ROWS       removes them, or nothing where another package needs one

# MESSAGE...: as refuse, but the message also gets out of a command substitution.
abort() { refuse "$@" >&2; }

begin() {
	choose_manager
	await_locks
	reread_packages
}

reread_packages() { read_packages || abort "can't read which packages are installed"; }

# NAME...: sets $right to the rows that are as wanted, and $wrong to the names that have none.
# With $any_version any version that is there is right, and with $may_be_missing so is none.
sort_out() {
	right='' wrong=''
	for wanted; do
		found=$(standing_for "$wanted")
		good=$(lines "$found" | working)
		[ -n "$any_version" ] || good=$(lines "$good" | of_version "$version")
		if [ -n "$good" ]; then
			right=$(lines "$right"; lines "$good")
		elif [ -z "$may_be_missing" ] || lines "$found" | working >/dev/null; then
			wrong="$wrong $wanted"
		fi
	done
}

# shellcheck disable=SC2086 # lists are split into words
install_packages() {
	begin
	sort_out "$@"
	if [ "$manager" != dnf ] && [ -n "$wrong" ]; then
		"${manager}_prepare" $wrong
		reread_packages
		sort_out "$@"
	fi
	# The repositories' lists may be old, or not there yet.
	if [ -n "$wrong" ] && ! ("${manager}_install" $wrong); then
		echo "trying again, with the repositories read anew"
		"${manager}_refresh"
		("${manager}_install" $wrong) || exit
	fi
	[ -z "$wrong" ] || reread_packages
	[ -z "$may_be_missing" ] || return 0
	for wanted; do keep_wanted "$wanted" || exit; done
}

# WANTED NAME...: ends the install of WANTED unless $may_remove has all those, which it would remove.
permit_removal() {
	installing=$1 forbidden=''
	shift
	for conflicting; do
		has_word "$may_remove" "$conflicting" || forbidden="${forbidden:+$forbidden, }$conflicting"
	done
	[ -z "$forbidden" ] || abort "installing $installing must remove $forbidden, because of a conflict;" \
		"permit it with allow_remove: [$forbidden]"
	echo "removing $* to make way for $installing"
}

# NAME: sees to it that one package that stands for it is safe from autoremove.
keep_wanted() {
	found=$(standing_for "$1" | working)
	[ -n "$found" ] || return 0
	[ -z "$(lines "$found" | asked_for)" ] || return 0
	take_row "$found"
	"${manager}_keep"
}

# Those that aren't there only as a dependency. apt files a package for all architectures under the native one.
asked_for() {
	while read_row; do
		[ "$arch" != all ] || arch=${native%% *}
		lines "$listing" | grep -qxF -e "#auto|$name|$arch" || print_row
	done
}

# NAME: sets a row's fields to the package to install, from the rows in $offers, the best first. A tool is only ever
# asked for such a package, since it would take a name that it doesn't know for a pattern, a group or a file.
# shellcheck disable=SC2046 # lists are split into words
choose() {
	candidates=$(lines "$offers" | named "$1")
	if [ -z "$candidates" ]; then
		choose_provider "$1"
		return
	fi
	chosen=$(lines "$candidates" | of_version "$version")
	[ -n "$chosen" ] || abort "no repository has $1 $version, only" $(lines "$candidates" | cut -d '|' -f 4 | sort -u)
	take_row "$chosen"
}

# shellcheck disable=SC2086 # lists are split into words
choose_provider() {
	foreign=$(lines "$offers" | (native=; named "$1") | names_of)
	[ -z "$foreign" ] || abort "$1 is only there for another architecture; list it as" $foreign
	candidates=$("${manager}_providers" "$1" | providing "$1")
	providers=$(lines "$candidates" | names_of)
	set -- "$1" $providers
	[ $# != 1 ] || abort "no repository has a package named $1"
	[ $# = 2 ] && [ -z "$version" ] || abort "$1 is a virtual name; list a package that provides it:" $providers
	# Upgrading it would make it look like ours.
	[ -z "$(lines "$there" | named "$2" | working)" ] || abort "only another version of $2 provides $1; upgrade that"
	take_row "$candidates"
}

names_of() { while read_row; do row_name; done | sort -u; }

# NAME...: removes the packages of those very names, and never one that only provides a name.
remove_packages() {
	begin
	leaving=$(for wanted; do lines "$there" | named "$wanted" absent; done | sort -u)
	[ -z "$leaving" ] || "${manager}_remove" "$leaving"
}
