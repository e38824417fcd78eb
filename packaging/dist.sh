#!/bin/sh
# usage: [VERSION=1.2.3] packaging/dist.sh [OS/ARCH…]
set -eu
cd "$(dirname "$0")/.."
umask 022
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null || echo "0.0.0+$(git rev-parse --short HEAD)")}
version=${version#v}

package() {
	root=dist/root
	install -D "dist/state-linux-$1" $root/usr/bin/state
	install -D -m 644 cmd/state/completions/bash $root/usr/share/bash-completion/completions/state
	install -D -m 644 cmd/state/completions/zsh $root/usr/share/zsh/vendor-completions/_state
	install -D -m 644 cmd/state/completions/fish $root/usr/share/fish/vendor_completions.d/state.fish
	install -D -m 644 examples/systemd/state.service $root/lib/systemd/system/state.service
	mkdir -p $root/usr/share/man/man1
	gzip -9n <packaging/state.1 >$root/usr/share/man/man1/state.1.gz
	install -D packaging/postinst $root/DEBIAN/postinst
	mkdir -p $root/usr/share/doc/state $root/etc/state # systemd would make the latter the service's own
	# The manual, with all that it links to.
	git ls-files -z README.md CHANGELOG.md docs examples planner/sql migrations/schema.sql \
		internal/ui/server/openapi.json cmd/state/testdata/contract.txt | xargs -0 cp --parents -t $root/usr/share/doc/state
	sed "s/@VERSION@/$version/; s/@ARCH@/$1/" packaging/control >$root/DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip --build $root "dist/state_${version}_$1.deb"
	rm -r $root
}

rm -rf dist
for target; do
	os=${target%/*} arch=${target#*/}
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/state-$os-$arch" ./cmd/state
	[ "$os" != linux ] || package "$arch"
done
cd dist
sha256sum state* >SHA256SUMS
