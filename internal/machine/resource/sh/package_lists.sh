# Asks what the host's own lists of packages know, and changes nothing on the host.

# Whether $manager has any. For dnf it sets $dnf_cache.
has_lists() {
	case $manager in
	apt) find_apt_lists && any_exists "$apt_lists*Packages*" ;;
	apk) any_exists '/var/cache/apk/APKINDEX*' '/etc/apk/cache/APKINDEX*' ;;
	dnf)
		for dnf_cache in /var/cache/libdnf5 /var/cache/dnf; do
			if any_exists "$dnf_cache/*/repodata/repomd.xml"; then return 0; fi
		done
		return 1
		;;
	esac
}

# Sets $apt_lists to their folder, with a slash.
find_apt_lists() {
	apt_lists=/var/lib/apt/lists/
	eval "$(apt-config shell apt_lists Dir::State::lists/d 2>/dev/null)"
}

# GLOB...
# shellcheck disable=SC2048 # the globs are to be expanded
any_exists() (
	set +f
	for path in $*; do
		if [ -e "$path" ]; then exit 0; fi
	done
	exit 1
)

# PROGRAM ARGUMENT...: apt writes its cache anew when that is out of date. It is told to do without one then, which
# takes longer.
apt_cached() (
	set +f
	cache=/var/cache/apt/pkgcache.bin
	for input in /var/lib/dpkg/status /var/lib/apt/lists /etc/apt/sources.list /etc/apt/sources.list.d/*; do
		if [ ! -e $cache ] || [ "$input" -nt $cache ]; then
			set -- "$@" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
			break
		fi
	done
	"$@" -o Dir::Log::Planner=
)

# ARGUMENT...: dnf can't be kept from writing its logs and its index, and deletes lists that it can't verify. So it gets
# a copy of its cache to work in, with the keys and without the packages.
dnf_cached() (
	set +f
	has dnf || refuse 'the host has no dnf to read its lists with'
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/state-XXXXXX") || exit
	trap 'rm -rf "$scratch"' EXIT
	for repository in "$dnf_cache"/*/repodata; do
		folder=${repository%/repodata}
		copy=$scratch/${folder##*/}
		mkdir "$copy" "$copy/repodata" && ln -s "$repository"/* "$copy/repodata/" || exit
		for part in solv pubring metalink.xml mirrorlist; do
			[ ! -e "$folder/$part" ] || cp -R "$folder/$part" "$copy/" 2>/dev/null
		done
	done
	cp "$dnf_cache"/*.solv "$dnf_cache"/*.solvx "$scratch" 2>/dev/null
	dnf --cacheonly --setopt=cachedir="$scratch" --setopt=system_cachedir="$scratch" --setopt=logdir="$scratch" \
		--setopt=persistdir="$scratch" --setopt='*.skip_if_unavailable=0' "$@"
)

# ARGUMENT...: prints NAME.ARCH and VERSION for each upgrade that dnf's lists and locks allow. It wraps long rows.
dnf_upgrades() {
	answer=$(dnf_cached -q --setopt=obsoletes=0 check-update "$@" 2>&1)
	case $? in 0 | 100) ;; *) lines "$answer" >&2; return 1 ;; esac
	lines "$answer" | awk '
		/^Obsoleting/ { exit }
		/^[^ ]/ { row = "" }
		{ row = row " " $0 }
		split(row, word, " ") == 3 && word[1] ~ /[.]/ && word[2] ~ /^[0-9A-Za-z].*-/ { print word[1], word[2] }'
}

need_lists() { has_lists || refuse "the host has no lists of packages, so its updates are unknown"; }
