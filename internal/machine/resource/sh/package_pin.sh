# apk keeps the version that it was asked for in its world, where it holds back every later upgrade.

# Sets $constraint to $version as apk takes it, or else fails. apk has no patterns, but ~ takes what starts so.
find_constraint() {
	case $version in
	'' | '*') constraint= ;;
	[\<\>]*) constraint=$(printf %s "$version" | tr -d ' ') ;;
	*-r[0-9] | *-r[0-9][0-9] | *-r[0-9][0-9][0-9]) constraint="=$version" ;;
	*) constraint="~${version%[.-]\*}" ;;
	esac
	case $constraint in *[*?,[]*) return 1 ;; esac
}

# NAME: reports whether the world has the very bound that we would give it.
has_our_pin() {
	[ "$manager" = apk ] && find_constraint && [ -n "$constraint" ] || return 1
	grep -qxF -e "$1$constraint" /etc/apk/world
}

# NAME: for a survey. A package that is right without a pin is another $place, so that a later pin can still be ours.
is_pinned() {
	[ "$manager" = apk ] || return 1
	if has_our_pin "$1"; then
		place=$1$constraint
		return 0
	fi
	[ -z "$(standing_for "$1" | of_version "$version")" ] || place=$1
	return 1
}

# NAME: the package stays at the version that it has.
remove_pin() {
	choose_manager
	has_our_pin "$1" || return 0
	apk --wait "$max_wait" add "$1" || ! has_our_pin "$1" # it also fails for any broken package on the host
}
