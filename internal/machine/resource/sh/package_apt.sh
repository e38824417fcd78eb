apt_refresh() { with_lock_retries apt-get update -q; }

apt_keep() { with_lock_retries apt-mark manual "$name:$arch"; }

# Turns apt-cache's records into rows, but for those that can't be downloaded.
apt_rows() {
	awk '
		function finish() {
			if (field["Filename"] != "") {
				printf "%s|%s||%s|", field["Package"], field["Architecture"], field["Version"]
				print field["Multi-Arch"] "|" field["Provides"]
			}
			split("", field)
		}
		/^$/ { finish() }
		/^(Package|Architecture|Version|Multi-Arch|Provides|Filename): / {
			field[substr($1, 1, length($1) - 1)] = substr($0, length($1) + 2)
		}
		END { finish() }'
}

# NAME...: the version that apt prefers, and then all, the newest first.
# shellcheck disable=SC2086 # lists are split into words
apt_offers() {
	for versions in --no-all-versions --all-versions; do
		apt-cache -o APT::Cmd::Pattern-Only=true show $versions "$@" 2>/dev/null
	done | apt_rows
}

apt_providers() { apt-cache dumpavail | apt_rows; }

refuse_if_held() {
	case $status in hold\ *) abort "$name is held at $evr; release it with: apt-mark unhold $(row_name)" ;; esac
}

# NAME...: finishes what an earlier run left half done, at the version that is there. What that doesn't mend is
# installed like anything else.
apt_prepare() {
	for wanted; do
		found=$(standing_for "$wanted")
		[ -n "$found" ] || continue
		take_row "$found"
		if [ -z "$any_version" ] && [ -z "$(lines "$found" | of_version "$version")" ]; then
			refuse_if_held
			continue
		fi
		case $status in
		*reinstreq* | *half-installed) with_lock_retries apt_get_install --reinstall "$name:$arch=$evr" ;;
		*triggers-awaited) with_lock_retries dpkg --triggers-only --pending ;;
		*) with_lock_retries dpkg --force-confold --configure "$name:$arch" ;;
		esac
	done
}

# shellcheck disable=SC2046,SC2086 # lists are split into words
apt_install() {
	await_locks
	offers=$(apt_offers "$@")
	requests=
	for wanted; do
		choose "$wanted"
		requests="$requests $name:$arch${version:+=$evr}"
	done
	staying=$(lines "$right" | while read_row; do echo "$name:$arch=$evr"; done)
	with_lock_retries apt_get_install $requests $staying && return
	leaving=$(apt_get_replace -s $requests $staying 2>/dev/null | awk '$1 == "Remv" || $1 == "Purg" { print $2 }')
	if [ -n "$leaving" ]; then
		permit_removal "$*" $leaving
		with_lock_retries apt_get_replace $requests $staying
		return
	fi
	if ! apt_get_install -s $requests $staying >/dev/null 2>&1 && apt_get_install -s $requests >/dev/null 2>&1; then
		abort "installing $* needs another version of one of" $(lines "$right" | names_of)"; upgrade that first"
	fi
	return 1
}

# dpkg, since apt would remove what depends on them.
# shellcheck disable=SC2046,SC2086 # lists are split into words
apt_remove() {
	requests=$(lines "$1" | while read_row; do refuse_if_held; echo "$name:$arch"; done) || exit
	# A removal that is refused would still leave them selected for removal.
	dpkg --no-act --log=/dev/null --remove $requests >/dev/null ||
		abort "nothing was removed: the host or another package needs one of" $(lines "$1" | names_of)
	with_lock_retries dpkg --remove $requests
}
