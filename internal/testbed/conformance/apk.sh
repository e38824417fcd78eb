#!/bin/sh
# Stands in for apk, which Debian doesn't package. It keeps apk's world and database, and words its output as apk does.
# /repo has a line for each package, the best first: NAME VERSION TAG CONFLICT, with - for none.
set -f
world=/etc/apk/world database=/lib/apk/db/installed

version_of() { sed -n "/^P:$1\$/{n;s/^V://p;}" $database; }
forget() { sed -i -E "/^!?$1([@=~].*)?\$/d" $world; }
purge() { sed -i "/^P:$1\$/,/^\$/d" $database; }
unsolved() { printf '%s\n' 'ERROR: unable to select packages:' "$@"; exit 1; }

# REQUEST VERSION
satisfies() {
	case $1 in
	*=*) [ "${1#*=}" = "$2" ] ;;
	*~*) case $2 in "${1#*~}"[._-]*) ;; *) return 1 ;; esac ;;
	esac
}

# REQUEST: sets $name, $version and $conflict. What is installed stays if it will do.
solve() {
	name=${1%%[@=~]*} version=$(version_of "${1%%[@=~]*}") conflict=- tag=-
	case $1 in *@*) tag=${1#*@}; tag=${tag%%[=~]*} ;; esac
	if [ -n "$version" ] && [ "$tag" = - ] && satisfies "$1" "$version"; then return; fi
	while read -r offered version offered_tag conflict; do
		if [ "$offered $offered_tag" = "$name $tag" ] && satisfies "$1" "$version"; then return; fi
	done </repo
	unsolved "  $name (no such package):" "    required by: world[$1]"
}

add() {
	for request; do
		case $request in !*) continue ;; esac
		solve "$request"
		if grep -qxF -e "$conflict" $world && ! printf '%s\n' "$@" | grep -qxF "!$conflict"; then
			unsolved "  $conflict-$(version_of "$conflict"):" "    breaks: $name-${version}[!$conflict]" \
				"    satisfies: world[$conflict]"
		fi
		[ "$version" = "$(version_of "$name")" ] || echo "(1/1) Installing ${request%%[=~]*} ($version)"
	done
	[ -z "$simulate" ] || return 0
	for request; do
		case $request in !*) name=${request#!} version= ;; *) solve "$request" ;; esac
		forget "$name"
		echo "$request" >>$world
		[ "$version" != "$(version_of "$name")" ] || continue
		purge "$name"
		[ -z "$version" ] || printf 'P:%s\nV:%s\n\n' "$name" "$version" >>$database
	done
}

[ "$1" != --wait ] || shift 2
verb=$1 simulate=
shift
[ "${1-}" != --simulate ] || { simulate=yes; shift; }
case $verb in
add) add "$@" ;;
del) for name; do forget "$name"; purge "$name"; done ;;
fix) sed -i "/^P:$1\$/,/^\$/{/^f:/d;}" $database ;;
esac
