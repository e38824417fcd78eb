# For version: latest.

# NAME: prints the version that the lists have, if that is newer than the installed one. It sets the fields of its row.
find_newer() {
	found=$(standing_for "$1" | working) || return 0
	take_row "$found"
	case $manager in
	apt)
		newest=$(apt_cached apt-cache policy "$name:$arch" | sed -n 's/^  Candidate: \([0-9]\)/\1/p')
		[ -z "$newest" ] || [ "$(order_of "$newest" "$evr")" != '>' ] || echo "$newest"
		;;
	dnf) newest=$(dnf_upgrades "$name.$arch") && lines "${newest#* }" ;;
	apk) apk --no-network version "$name" 2>/dev/null | awk '$2 == "<" { print $3 }' ;;
	esac
}

# WHEN NAME...: for a check, whose script others share. WHEN is as for refresh_lists.
ask_about_newer() {
	if answer=$(print_newer "$@" 2>&1); then
		lines "$answer"
	else
		printf '#no_lists|%s|%s\n' "$2" "$(lines "$answer" | tail -n 1)"
	fi
}

print_newer() {
	choose_manager
	read_packages || exit
	refresh_lists "$1"
	shift
	need_lists
	for wanted; do
		newer=$(find_newer "$wanted") || exit
		[ -z "$newer" ] || printf '#newer|%s|%s\n' "$wanted" "$newer"
	done
}

# NAME...: for a step.
install_newer() {
	has_lists || return 0
	for wanted; do
		newer=$(find_newer "$wanted") || exit
		[ -n "$newer" ] || continue
		take_row "$(standing_for "$wanted" | working)"
		[ "$manager" != apt ] || refuse_if_held
		# The lists may name a file that the repository no longer has.
		upgrade_row || { "${manager}_refresh" && upgrade_row; } || exit
	done
}

upgrade_row() {
	case $manager in
	apt) with_lock_retries apt_get_install "$name:$arch" ;;
	dnf) with_lock_retries dnf upgrade -y --setopt=obsoletes=0 "$name.$arch" ;;
	apk) apk --wait "$max_wait" add --upgrade "$wanted" ;;
	esac
}
