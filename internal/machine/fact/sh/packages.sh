provider=

# FILE...: prints what changes when one of the host's own lists does.
stamps() { stat -L -c 'stamp	%n %s %Y %Z' "$@" 2>/dev/null || :; }

list_summary() {
	choose_manager >&2
	printf 'manager\t%s\n' "$manager"
	case $manager in
	apt)
		row='${db:Status-Status}\t${Package}\t${Architecture}\t${Version}\t${source:Package}'
		dpkg-query -W -f "package\t$row\n" || return
		stamps /var/lib/apt/lists/*Packages* /etc/apt/preferences* /etc/apt/preferences.d/* \
			/etc/apt/sources.list /etc/apt/sources.list.d/*
		;;
	dnf)
		row='%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}:{}|%{VERSION}-%{RELEASE}\t%{SOURCERPM}'
		rpm -qa --qf "package\tinstalled\t$row\n" || return
		stamps /var/cache/dnf/*/repodata/repomd.xml /var/cache/libdnf5/*/repodata/repomd.xml /etc/yum.repos.d/*
		;;
	apk)
		awk '
			/^[PAVo]:/ { field[substr($0, 1, 1)] = substr($0, 3) }
			/^$/ { finish() }
			END { finish() }
			function finish() {
				if (field["P"] != "") print "package\tinstalled\t" field["P"] "\t" field["A"] "\t" field["V"] "\t" field["o"]
				split("", field)
			}' /lib/apk/db/installed || return
		stamps /var/cache/apk/APKINDEX* /etc/apk/cache/APKINDEX*
		;;
	esac
}

list_details() {
	choose_manager
	if offers=$("${manager}_offers" 2>&1); then
		printf '%s\n' "$offers" | sed 's/^/offer	/'
	else
		printf '%s\n' "$offers" | sed -n '$s/^/no_offers	/p'
	fi
}

# apt writes its cache anew when that is out of date. It is told to do without one then, which takes longer.
apt_offers() {
	has apt || return 0
	set -- /var/lib/apt/lists/*Packages*
	[ -e "$1" ] || return 0
	cache=/var/cache/apt/pkgcache.bin
	for input in /var/lib/dpkg/status /var/lib/apt/lists /etc/apt/sources.list /etc/apt/sources.list.d/*; do
		if [ ! -e $cache ] || [ "$input" -nt $cache ]; then
			apt list --upgradable -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
			return
		fi
	done
	apt list --upgradable
}

# dnf can't be kept from writing its logs and its index, so it gets a copy of its cache to work in.
dnf_offers() (
	has dnf || exit 0
	for cache in /var/cache/libdnf5 /var/cache/dnf none; do
		set -- "$cache"/*/repodata/repomd.xml
		[ ! -e "$1" ] || break
	done
	[ "$cache" != none ] || exit 0
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/state-XXXXXX") || exit
	trap 'rm -rf "$scratch"' EXIT
	for repository in "$cache"/*/repodata; do
		folder=${repository%/repodata}
		mkdir "$scratch/${folder##*/}" && ln -s "$repository" "$scratch/${folder##*/}/" || exit
		[ ! -d "$folder/solv" ] || cp -R "$folder/solv" "$scratch/${folder##*/}/" || exit
	done
	cp "$cache"/*.solv "$scratch" 2>/dev/null
	dnf -q --cacheonly --setopt=cachedir="$scratch" --setopt=system_cachedir="$scratch" --setopt=logdir="$scratch" \
		--setopt=persistdir="$scratch" --setopt='*.skip_if_unavailable=1' \
		repoquery --upgrades --qf 'upgrade %{name} %{arch} %{evr}\n'
)

apk_offers() { apk --no-network version -l '<'; }
