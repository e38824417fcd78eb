# Finds the rows of a listing that a name stands for. package_listing.go has the same rules, for checks.
# The filters read rows and print rows. No name or version holds a space.
set -f

read_row() { IFS='|' read -r name arch status evr multi_arch provides; }

# ROWS: sets the fields of the first.
take_row() {
	read_row <<-END
	$1
	END
}

# Sets $listing, $native, and $there, which has the rows of all that is on the host, whole or not.
read_packages() {
	listing=$("${manager}_list") || return
	native=$(lines "$listing" | sed -n 's/^#host|[a-z]*|//p')
	there=$(lines "$listing" | grep -v -e '^#' -e ' config-files|' -e ' not-installed|')
	# rpm exits 0 when it can't open its database; no real host has no packages.
	[ -n "$there" ]
}

is_native() {
	case " ${native:-$arch} " in *" $arch "*) return 0 ;; esac
	return 1
}

# NAME STATE: sets $bare to the name without its architecture, and reports whether the row is of that architecture.
fits() {
	bare=${1%[:.]*}
	case $manager/$1 in
	apt/*:"$arch" | apt/*:any | dnf/*."$arch") return 0 ;;
	apt/*:native) is_native; return ;;
	apt/*:*) bare=${1%:*}; [ "$arch" = all ]; return ;;
	apk/*@*) bare=${1%%@*}; [ "$arch" = "${1#*@}" ] || [ "$2" = absent ]; return ;;
	esac
	bare=$1
	is_native || [ "$multi_arch" = foreign ] || { [ "$2" = absent ] && [ "$multi_arch" != same ]; }
}

# NAME [STATE]: the packages of that name.
named() {
	grep -F -e "${1%%[:.@]*}" | while read_row; do
		if fits "$1" "${2:-present}" && [ "$name" = "$bare" ]; then print_row; fi
	done
}

# NAME: the packages that provide it.
providing() {
	grep -F -e "${1%%[:.@]*}" | while read_row; do
		fits "$1" present || continue
		case ", $provides," in *", $bare,"* | *", $bare ("*) print_row ;; esac
	done
}

print_row() { printf '%s\n' "$name|$arch|$status|$evr|$multi_arch|$provides"; }

# Those that are unpacked and configured.
working() { grep -E '^[^|]*\|[^|]*\|([a-z]+ ok )?(installed|triggers-pending)\|'; }

# VERSION: sets $whole to the row's version, with an epoch only if that one has.
format_as() {
	case $1/$evr in
	*:*/*:*) whole=$evr ;;
	*:*/*) whole=0:$evr ;;
	*) whole=${evr#*:} ;;
	esac
}

# A B: prints <, = or >.
order_of() {
	case $manager in
	apt)
		if dpkg --compare-versions "$1" lt "$2"; then echo '<'
		elif dpkg --compare-versions "$1" gt "$2"; then echo '>'
		else echo "="
		fi
		;;
	dnf) A=$1 B=$2 rpm --eval '%{lua:
		local function parts(v)
			local epoch, rest = v:match("^(%d+):(.*)$")
			local version, release = (rest or v):match("^(.*)%-(.*)$")
			return {epoch or "0", version or rest or v, release or "0"}
		end
		local a, b, order = parts(os.getenv("A")), parts(os.getenv("B")), 0
		for i = 1, 3 do if order == 0 then order = rpm.vercmp(a[i], b[i]) end end
		print(({"<", "=", ">"})[order + 2])}' ;;
	apk) apk version -t "$1" "$2" ;;
	esac
}

# BOUNDS: reports whether the row is within them all, as in ">= 1.2, < 2".
is_within() {
	for bound in $(printf %s "$1" | tr -d ' ' | tr , ' '); do
		limit=${bound##*[<=>]}
		format_as "$limit"
		case $limit in '') return 1 ;; *-*) ;; *) whole=${whole%-*} ;; esac
		order=$(order_of "$whole" "$limit")
		case ${bound%"$limit"} in *"${order:-none}"*) ;; *) return 1 ;; esac
	done
}

has_bounds() { case $version in [\<\>]*) ;; *) return 1 ;; esac; }

# VERSION: those that have it. It may leave out the epoch and the release, and may be a pattern or bounds.
# shellcheck disable=SC2254 # the version is a pattern
of_version() {
	while read_row; do
		if has_bounds; then
			! is_within "$1" || print_row
			continue
		fi
		format_as "$1"
		case $whole in ${1:-*}) print_row; continue ;; esac
		case ${whole%-*} in $1) print_row ;; esac
	done
}

# NAME: prints the rows on the host that stand for it. A version is only ever that of a package of that very name.
standing_for() {
	rows=$(lines "$there" | named "$1")
	if [ -z "$rows$version" ]; then
		rows=$(lines "$there" | providing "$1")
		if [ -n "$rows" ] && [ "$manager" = apt ] && apt_has_real "$1"; then rows=; fi
	fi
	lines "$rows"
}

# Prints the name that tells the row's package from any other, through all its upgrades.
row_name() {
	if is_native; then echo "$name"; elif [ "$manager" = apt ]; then echo "$name:$arch"; else echo "$name.$arch"; fi
}

# NAME: reports whether it is there, and sets $place to the package that it is.
is_there() {
	place=$1
	# Moving a package to a tagged repository doesn't make it ours.
	[ "$manager" != apk ] || place=${1%%@*}
	rows=$(standing_for "$place")
	[ -n "$rows" ] || return 1
	take_row "$rows"
	place=$(row_name)
}

# What someone else is installing just now isn't ours, so the first survey waits for them.
start_survey() {
	choose_manager
	[ "${when-}" = after ] || await_locks
	read_packages || exit
}
