# Sets $installer.
find_installer() {
	for installer in dnf5 dnf yum microdnf; do
		if has "$installer"; then return; fi
	done
	abort "the host has rpm, but none of dnf, yum and microdnf to install with"
}

dnf_refresh() {
	find_installer
	case $installer in
	dnf*) "$installer" -y -q --refresh makecache ;;
	yum) yum -q clean expire-cache ;;
	esac
}

dnf_keep() {
	find_installer
	case $installer in
	dnf5) with_lock_retries dnf5 -y mark user "$name.$arch" ;;
	dnf) with_lock_retries dnf -y --disablerepo='*' mark install "$name.$arch" ;;
	esac
}

# PROVIDES ARGUMENT...: prints rows for what the repositories have, the newest first.
dnf_query() {
	format="%{name}|%{arch}||%{epoch}:%{version}-%{release}|same|$1\n"
	shift
	answer=$($installer -y -q repoquery --available --qf "$format" "$@") || return
	lines "$answer" | grep -F '|same|' | grep -vF '|src|' | sort -t '|' -k 4,4Vr
}

dnf_providers() {
	# What is provided has no architecture of its own.
	case $1 in *.i?86 | *.x86_64 | *.aarch64 | *.noarch) set -- "${1%.*}" ;; esac
	dnf_query "$1" --whatprovides "$1"
}

dnf_replace() {
	"$installer" install --allowerasing --setopt=obsoletes=0 --setopt=clean_requirements_on_remove=0 "$@"
}

# Prints the names under "Removing" in the table of a transaction. A row that is too long goes on further indented.
dnf_removals() { awk '/^[^ ]/ { is_removal = /^Removing/ } is_removal && /^ [^ ]/ { print $1 }' | sort -u; }

# shellcheck disable=SC2086 # lists are split into words
dnf_install() {
	find_installer
	case $installer in
	dnf*) offers=$(dnf_query '' "$@") || return ;;
	*) install_by_name "$@"; return ;;
	esac
	requests=
	for wanted; do
		choose "$wanted"
		requests="$requests $name${version:+-$evr}.$arch"
	done
	staying=$(lines "$right" | while read_row; do echo "$name-$evr.$arch"; done)
	# Without obsoletes=0 it installs a package's successor in its place.
	with_lock_retries "$installer" install -y --setopt=obsoletes=0 $requests $staying && return
	leaving=$(dnf_replace --assumeno $requests $staying 2>/dev/null | dnf_removals)
	if [ -n "$leaving" ]; then
		permit_removal "$*" $leaving
		with_lock_retries dnf_replace -y $requests $staying && return
	fi
	abort "$installer could not install $*${right:+ and leave the others as they are}; the step's output has why"
}

# NAME...: for yum and microdnf, which can't say what a name would bring.
# shellcheck disable=SC2086 # lists are split into words
install_by_name() {
	suffix=${version:+-$version}
	case $version in
	'*') suffix= ;;
	[\<\>]*) abort "$installer can't install within bounds; give one version" ;;
	[*?[]*) abort "$installer would take $1-$version for other packages' names; start the version with a digit" ;;
	esac
	requests=
	for wanted; do
		case $wanted in
		@* | *.rpm) abort "$wanted is not a package's name" ;;
		*.i?86 | *.x86_64 | *.aarch64 | *.noarch) requests="$requests ${wanted%.*}$suffix.${wanted##*.}" ;;
		*) requests="$requests $wanted$suffix" ;;
		esac
	done
	if [ "$installer" = microdnf ]; then
		with_lock_retries microdnf install -y $requests
		return
	fi
	staying=$(lines "$right" | while read_row; do echo "--exclude=$name"; done)
	with_lock_retries yum install -y --setopt=skip_missing_names_on_install=False $staying $requests || return
	[ -z "$version" ] || yum_downgrade "$@"
}

# NAME...: yum 3 answers a request for an older version by doing nothing.
# shellcheck disable=SC2046,SC2086 # lists are split into words
yum_downgrade() {
	reread_packages
	sort_out "$@"
	[ -z "$wrong" ] ||
		with_lock_retries yum downgrade -y $staying $(for wanted in $wrong; do echo "$wanted$suffix"; done)
}

# rpm, since dnf would remove what depends on them, and what they depend on.
# shellcheck disable=SC2086 # lists are split into words
dnf_remove() {
	requests=$(lines "$1" | while read_row; do echo "$name-${evr#*:}.$arch"; done | sed 's/\.(none)$//')
	with_lock_retries rpm -e $requests
}
