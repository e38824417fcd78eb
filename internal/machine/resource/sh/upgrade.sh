# Finds and makes the upgrades of a host. $only_security is set or empty, and $except has globs of names.
set -f

# WHEN: is as for refresh_lists.
start_upgrade() {
	choose_manager
	[ "$manager" != apk ] || refuse 'an upgrade needs apt or dnf, and the host has apk'
	[ "$manager" != dnf ] || has dnf || refuse 'an upgrade needs apt or dnf, and the host has only rpm'
	refresh_lists "$1"
	need_lists
	[ -z "$only_security" ] || "${manager}_knows_security" ||
		refuse "none of the host's lists says which packages are security updates"
	[ "$manager" != apt ] || pin_exceptions
}

# Writes the preferences by which apt leaves the exceptions alone, even where another upgrade needs one.
pin_exceptions() {
	preferences=$(mktemp "${TMPDIR:-/tmp}/state-XXXXXX") || exit
	trap 'rm -f "$preferences"' EXIT
	for glob in $except; do
		printf 'Package: %s\nPin: version *\nPin-Priority: -1\n\n' "$glob:any"
	done >"$preferences"
	[ ! -f /etc/apt/preferences ] || cat /etc/apt/preferences >>"$preferences"
}

apt_knows_security() (
	set +f
	any_exists '/var/lib/apt/lists/*[Ss]ecurity*' ||
		grep -qsiE '^(Label|Suite|Codename):.*security' /var/lib/apt/lists/*Release
)

dnf_knows_security() { any_exists "$dnf_cache/*/repodata/*updateinfo*"; }

# ARGUMENT...: prints NAME, OLD and NEW for each package that apt-get would unpack. OLD is - for a new one.
apt_simulate() {
	answer=$(apt_cached apt-get -s -q --no-remove -o Dir::Etc::Preferences="$preferences" \
		-o APT::Get::AutomaticRemove=false "$@" 2>&1) || { lines "$answer" >&2; return 1; }
	lines "$answer" | awk '$1 == "Inst" {
		is_new = $3 !~ /^\[/
		gsub(/[][()]/, "")
		print $2, (is_new ? "-" : $3), (is_new ? $3 : $4)
	}'
}

# NAME...: prints those of which a security source has a newer version. The one that apt then takes may be from another.
with_security_fix() {
	{ apt_cached apt-cache policy; echo END; apt_cached apt-cache policy "$@"; } | awk '
		function source(text) { text = $0; sub(/^ *-?[0-9]+ /, "", text); return text }
		$0 == "END" { has_sources = 1; next }
		!has_sources && /^ *-?[0-9]+ / { last = source() }
		!has_sources && tolower($0) ~ /^ *release (.*,)?[anl]=[^,]*security/ { is_security[last] = 1 }
		!has_sources { next }
		/^[^ ].*:$/ { name = substr($0, 1, length($0) - 1); is_newer = 1 }
		/^ \*\*\* / { is_newer = 0 }
		is_newer && /^      +-?[0-9]+ / && (source() in is_security || tolower($0) ~ /security/) {
			print name
			is_newer = 0
		}'
}

# Sets $request to apt-get's arguments. It is empty if there is nothing to do.
# shellcheck disable=SC2086 # lists are split into words
apt_choose() {
	request='upgrade --with-new-pkgs'
	[ -n "$only_security" ] || return 0
	all=$(apt_simulate $request) || exit
	names=$(lines "$all" | awk '$2 != "-" { print $1 }')
	[ -z "$names" ] || names=$(with_security_fix $names)
	request=${names:+install --only-upgrade $names}
}

apt_unfinished() {
	dpkg-query -W -f '${db:Status-Status} ${Package}\n' | awk '$1 ~ /^(half|unpacked|triggers-awaited)/ { print $2 }'
}

# shellcheck disable=SC2086 # lists are split into words
apt_pending() {
	unfinished=$(apt_unfinished)
	if [ -n "$unfinished" ]; then
		lines "$unfinished" | sed 's/$/ unfinished -/'
		return
	fi
	apt_choose
	[ -z "$request" ] || apt_simulate $request
}

# Without these settings it would fail on a package that it can't upgrade, and remove old kernels and what another
# package has replaced.
dnf_choose() {
	request="--setopt=best=0 --setopt=obsoletes=0 --setopt=installonly_limit=0 ${only_security:+--security}"
	for glob in $except; do request="$request --exclude=$glob"; done
}

# ARGUMENT...: as dnf_upgrades, but without those that the others' needs rule out. dnf works that out only for root.
dnf_simulate() {
	answer=$(dnf_cached upgrade --assumeno "$@" 2>&1)
	code=$?
	case $code:$answer in 0:* | *'Transaction Summary'*) ;; *) lines "$answer" >&2; return 1 ;; esac
	lines "$answer" | awk '
		/^[^ ]/ { is_wanted = /^(Upgrading|Installing)/; row = ""; next }
		/^ [^ ]/ { row = "" }
		{ row = row " " $0 }
		is_wanted && split(row, word, " ") >= 3 && word[1] != "replacing" && !is_printed[word[1], word[2]]++ {
			sub(/^0:/, "", word[3])
			print word[1] "." word[2], word[3]
		}'
}

# shellcheck disable=SC2086 # lists are split into words
dnf_pending() {
	dnf_choose
	if [ "$(id -u)" = 0 ]; then all=$(dnf_simulate $request); else all=$(dnf_upgrades $request); fi || exit
	lines "$all" | while read -r package newest; do
		old=$(rpm -q --qf '%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\n' "$package" | sort -V | tail -n 1)
		case $old in *' '*) old=- ;; esac
		echo "${package%.*} $old $newest"
	done
}

# WHEN
print_upgrades() {
	start_upgrade "$1"
	pending=$("${manager}_pending") || exit
	lines "$pending" | sed 's/^/upgrade /'
}

# shellcheck disable=SC2086 # lists are split into words
apt_upgrade() {
	if [ -n "$(apt_unfinished)" ] || any_exists '/var/lib/dpkg/updates/[0-9]*'; then
		with_lock_retries dpkg --force-confold --configure -a ||
			with_lock_retries apt_get_install --fix-broken -o Dir::Etc::Preferences="$preferences" || exit
	fi
	apt_choose
	[ -z "$request" ] || with_lock_retries apt_get_quietly --no-remove -o Dir::Etc::Preferences="$preferences" $request
}

# shellcheck disable=SC2086 # lists are split into words
dnf_upgrade() {
	dnf_choose
	said=$(with_lock_retries dnf upgrade -y $request 2>&1)
	code=$?
	lines "$said"
	# rpm replaces a changed config unless its package says noreplace.
	lines "$said" | sed -n 's/.*warning: \(\/.*\) saved as \/.*\.rpmsave.*/\1/p' | sort -u | while IFS= read -r config; do
		[ -e "$config" ] || continue # the package no longer has it
		mv -f "$config" "$config.rpmnew" && mv "$config.rpmsave" "$config" || exit
		echo "kept the changed $config; the package's is $config.rpmnew"
	done || exit
	# dnf calls that a success.
	failure=$(lines "$said" | grep -m 1 -E 'scriptlet failed|[Ee]rror in .* scriptlet') && refuse "$failure"
	return "$code"
}

upgrade_packages() {
	start_upgrade missing
	"${manager}_upgrade"
}
