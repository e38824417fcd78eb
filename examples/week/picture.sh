#!/bin/sh
# usage: examples/week/picture.sh BINARY PNG, from the top of the checkout
set -eu
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server" && wait "$server"; }; rm -rf "$work"' EXIT

go run ./examples/week "$work/week"
"$1" -C "$work/week" serve --no-observe --listen 127.0.0.1:0 2>"$work/log" &
server=$!
until url=$(grep -o 'http://127[0-9.:]*' "$work/log"); do
	kill -0 "$server" || { cat "$work/log" >&2; exit 1; }
	sleep 1
done

# Chromium's command line can't sign in, and the page needs no other file.
curl -fsS --noproxy '*' --oauth2-bearer "$(cat "$work/week/.state/state.db.token")" -o "$work/overview.html" "$url"
sandbox=
[ "$(id -u)" != 0 ] || sandbox=--no-sandbox # root can't have one
HOME=$work TZ=UTC chromium --headless ${sandbox:+"$sandbox"} --disable-gpu --disable-component-update --hide-scrollbars \
	--host-resolver-rules='MAP * ~NOTFOUND' --log-level=3 --window-size=1280,990 \
	--screenshot="$work/overview.png" "file://$work/overview.html"
cp "$work/overview.png" "$2"
