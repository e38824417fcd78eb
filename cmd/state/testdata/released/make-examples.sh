#!/bin/sh
# usage: make-examples.sh COMMIT BINARY
# Makes examples-format-N.tar.gz here: that release's examples and the pages that show them, with the stores and the
# host files that its binary leaves. It is an archive since git would lose the modes. It needs root and Ansible.
set -eu
if [ -z "${ISOLATED-}" ]; then # so that the facts have no host name or address of this machine
	ISOLATED=1 exec unshare --uts --net --mount "$0" "$@"
fi
hostname example
here=$(cd "$(dirname "$0")" && pwd)
binary=$(realpath "$2")
work=/media # a store remembers its paths, so the tests mount the files here too
mount -t tmpfs -o mode=755 tmpfs "$work"
git -C "$here/../../../.." archive "$1" README.md docs/tutorial.md docs/ansible.md examples | tar -x -C "$work"
cd "$work"
rm -r examples/week
state() { env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="$work" STATE_ACTOR=example "$binary" "$@"; }

# The tutorial, to the end of step 4.
tutorial_manifest() { awk -v n="$1" '/^```/ { on = /yaml/ && ++seen == n; next } on' docs/tutorial.md; }
mkdir tutorial
tutorial_manifest 1 >tutorial/state.yaml
state -C tutorial observe facts
tutorial_manifest 2 >tutorial/state.yaml
state -C tutorial plan --refresh
state -C tutorial apply --yes

state -C examples/drift apply --yes
state -C examples/quickstart plan --refresh
(
	cd examples/from-ansible
	HOME=$work LC_ALL=C.UTF-8 ansible-playbook -i inventory.ini site.yml </dev/null >../../ansible.log 2>&1
	state plan --refresh
	state record deployed shop/reload
	state -C watcher observe
)
for made_up in shop three-tier; do # their machines don't exist
	state -C examples/$made_up load
	state -C examples/$made_up plan -o json >examples/$made_up/plan.json
done

tar --owner=0 --group=0 --numeric-owner --sort=name -c README.md docs examples tutorial |
	gzip -9n >"$here/examples-format-$(state version | sed 's/.* //').tar.gz"
