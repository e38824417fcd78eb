# needrestart would restart services that no one declared.
export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1 NEEDRESTART_MODE=l

apt_get_install() { apt_get_replace --no-remove "$@"; }

apt_get_replace() { apt_get_quietly install --allow-downgrades "$@"; }

apt_get_quietly() {
	apt-get -y -q \
		-o DPkg::Lock::Timeout="$max_wait" -o Dpkg::Options::=--force-confold -o Dpkg::Use-Pty=0 \
		-o APT::Get::AutomaticRemove=false -o APT::Get::Upgrade-By-Source-Package=false "$@"
}
