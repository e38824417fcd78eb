apk_refresh() { apk --wait "$max_wait" update; }

apk_keep() { apk --wait "$max_wait" add "$name"; }

# NAME...: installs again what apk has marked as broken, which add would leave as it is.
apk_prepare() {
	for wanted; do
		found=$(standing_for "$wanted" | grep -F '|broken|') || continue
		take_row "$found"
		apk --wait "$max_wait" fix "$name"
	done
}

# ARGUMENT...: prints what add would do. Its exit code says little, since any broken package on the host sets it.
apk_simulate() { apk --wait "$max_wait" add --simulate "$@" 2>&1; }

is_unsolved() { lines "$plan" | grep -qE 'unable to select packages|unsatisfiable constraints'; }

# NAME...: prints the others in the world that $plan blames for a conflict.
apk_conflicts() {
	lines "$plan" | grep -qE 'conflicts:|\[!' || return 0
	asked=$(for wanted; do echo "${wanted%%@*}"; done; lines "$right" | names_of)
	lines "$plan" | tr ' ' '\n' | sed -n 's/^world\[\([^]!@<>=~]*\).*/\1/p' | grep -vxF -e "$asked" | sort -u
}

# NAME: apk's bounds are wider than ours, as ~1.0 also takes 1.0.5. So this looks at what $plan would end with.
refuse_other_version() {
	outcome=$(lines "$plan" | awk -v name="${1%%@*}" '
		$1 ~ /^\(/ { sub(/^\([^)]*\) */, ""); sub(/@.*/, "", $2) }
		$1 ~ /^(Installing|Upgrading|Downgrading|Replacing)$/ && $2 == name {
			gsub(/[()]/, "", $NF)
			print name "|||" $NF "||"
		}')
	[ -n "$outcome" ] || outcome=$(lines "$there" | named "${1%%@*}")
	[ -n "$outcome" ] && [ -z "$(lines "$outcome" | of_version "$version")" ] || return 0
	take_row "$outcome"
	abort "apk would choose $name $evr, which is not $version; give the whole version, as in 1.2.3-r0"
}

# shellcheck disable=SC2046,SC2086 # lists are split into words
apk_install() {
	find_constraint || abort "apk can't install version $version; write it as 1.2.3, 1.2.* or one bound"
	requests=$(for wanted; do echo "$wanted$constraint"; done)
	plan=$(apk_simulate $requests)
	leaving=
	if is_unsolved; then
		leaving=$(apk_conflicts "$@")
		# With ! before its name, a package goes in the same transaction.
		requests="$requests $(lines "$leaving" | sed 's/^/!/')"
		complaint=$plan
		plan=$(apk_simulate $requests)
		if is_unsolved; then abort "$complaint"; fi
		permit_removal "$*" $leaving
	fi
	for wanted; do [ -z "$version" ] || refuse_other_version "$wanted"; done
	apk --wait "$max_wait" add $requests
	code=$?
	# The ! would stay in the world, and forbid the package for good.
	for gone in $leaving; do
		if grep -qxF -e "!$gone" /etc/apk/world; then apk --wait "$max_wait" del "$gone" || code=$?; fi
	done
	return "$code"
}

# shellcheck disable=SC2086 # lists are split into words
# shellcheck disable=SC2020 # both characters become a newline
apk_remove() {
	names=$(lines "$1" | names_of)
	# A package that was asked for by a name that it provides is in the world under that name.
	aliases=$(lines "$1" | cut -d '|' -f 6 | tr -s ', ' '\n\n' | grep -xF -f /etc/apk/world)
	apk --wait "$max_wait" del $names $aliases || exit
	# apk succeeds without removing a package that another needs.
	reread_packages
	for wanted in $names; do
		[ -z "$(lines "$there" | named "$wanted")" ] || abort "$wanted stays: another package needs it"
	done
}
