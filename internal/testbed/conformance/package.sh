# What the package scenarios do to a host, by dnf where it has that, and otherwise by apt.
on_dnf() { command -v dnf >/dev/null; }

# offer NAME [EPOCH:]VERSION [KEY=VALUE...]: adds an empty package to a local repository. The keys are arch (native or
# foreign), needs, at_least, provides, conflicts, conffile and postinst.
offer() (
	name=$1 version=$2 arch=any needs= at_least= provides= conflicts= conffile= postinst=
	shift 2
	[ $# = 0 ] || export "$@"
	tree=$(mktemp -d)
	mkdir -p /repo
	if on_dnf; then offer_rpm; else offer_deb; fi >/dev/null
	rm -r "$tree"
)

offer_deb() {
	case $arch in any) arch=all ;; native) arch=amd64 ;; foreign) arch=i386; dpkg --add-architecture i386 ;; esac
	mkdir "$tree/DEBIAN"
	chmod 755 "$tree"
	printf '%s\n' "Package: $name" "Version: $version-1" "Architecture: $arch" 'Maintainer: test' 'Description: test' \
		${needs:+"Depends: $needs${at_least:+ (>= $at_least)}"} ${provides:+"Provides: $provides"} \
		${conflicts:+"Conflicts: $conflicts"} >"$tree/DEBIAN/control"
	[ $arch = all ] || echo 'Multi-Arch: same' >>"$tree/DEBIAN/control"
	if [ -n "$conffile" ]; then
		mkdir -p "$tree${conffile%/*}"
		echo "$version" >"$tree$conffile"
		echo "$conffile" >"$tree/DEBIAN/conffiles"
	fi
	if [ -n "$postinst" ]; then
		printf '#!/bin/sh\n%s\n' "$postinst" >"$tree/DEBIAN/postinst"
		chmod 755 "$tree/DEBIAN/postinst"
	fi
	file=${name}_${version#*:}_$arch.deb
	dpkg-deb -Znone --build "$tree" "/repo/$file"
	cat "$tree/DEBIAN/control" - >>/repo/Packages <<-END
	Filename: ./$file
	Size: $(wc -c <"/repo/$file")
	SHA256: $(sha256sum <"/repo/$file" | cut -c -64)

	END
	echo 'deb [trusted=yes] file:/repo ./' >/etc/apt/sources.list
}

offer_rpm() {
	case $arch in any) arch=noarch ;; native) arch=x86_64 ;; foreign) arch=i686 ;; esac
	case $version in *:*) epoch=${version%:*} ;; *) epoch= ;; esac
	printf '%s\n' "Name: $name" "Version: ${version#*:}" 'Release: 1' 'Summary: test' 'License: none' \
		${epoch:+"Epoch: $epoch"} ${needs:+"Requires: $needs${at_least:+ >= $at_least}"} \
		${provides:+"Provides: $provides"} ${conflicts:+"Conflicts: $conflicts"} %description test \
		${postinst:+'%post -p <lua>' "$postinst"} \
		${conffile:+%install "mkdir -p %{buildroot}${conffile%/*}" "echo $version >%{buildroot}$conffile"} \
		%files ${conffile:+"%config $conffile"} >"$tree/spec"
	rpmbuild --quiet -bb --target $arch --define "_topdir $tree" --define '_rpmdir /repo' "$tree/spec"
	# A database with no package at all is taken for one that can't be read.
	[ -n "$(rpm -qa)" ] || seed_rpm
	createrepo_c --quiet /repo
	printf '%s\n' '[offered]' name=offered baseurl=file:///repo gpgcheck=0 >/etc/yum.repos.d/offered.repo
}

seed_rpm() {
	printf '%s\n' 'Name: base' 'Version: 1' 'Release: 1' 'Summary: test' 'License: none' %description test %files \
		>"$tree/spec"
	rpmbuild --quiet -bb --target noarch --define "_topdir $tree" "$tree/spec"
	rpm -i "$tree"/RPMS/noarch/base-*.rpm
}

# add NAME [VERSION]: installs it, as someone else would.
add() {
	if on_dnf; then
		dnf -y -q --refresh install "$1${2:+-$2}"
	else
		apt-get -qq update
		apt-get -qq install "$1${2:+=$2-1}"
	fi >/dev/null
}

# drop NAME: removes it, and all that was there only for something that has gone.
drop() {
	if on_dnf; then dnf -y -q remove "$1"; else apt-get -qq --auto-remove remove "$1"; fi >/dev/null
}

# Prints NAME=VERSION for each installed package of these tests, on one line. A foreign one has a * before its =.
installed() {
	if on_dnf; then
		rpm -qa --qf '%{NAME} %{ARCH} %{VERSION}-%{RELEASE} installed\n'
	else
		dpkg-query -W -f '${Package} ${Architecture} ${Version} ${db:Status-Status}\n'
	fi | sed -nE 's/^(demo[^ ]*) ([^ ]*) ([0-9]+:)?(.*)-1 installed$/\1 \2 \4/p' |
		sed -E 's/ i.86 /*=/; s/ .* /=/' | LC_ALL=C sort | xargs
}

# hold_lock FILE [COMMAND]: holds a lock for three seconds, as the managers do, and runs the command before it lets go.
hold_lock() {
	perl -MFcntl -e '
		open(my $file, ">>", $ARGV[0]) or die;
		fcntl($file, F_SETLK, my $lock = pack("s x62", F_WRLCK)) or die;
		open(my $sign, ">", "/run/locked");
		sleep 3;
		system($ARGV[1]) if $ARGV[1];' "$@" </dev/null >/dev/null 2>&1 &
	until rm /run/locked 2>/dev/null; do sleep 0.05; done
}
