#!/bin/sh
# Gives a bare Debian host the kinds of facts that it lacks. KEY and CERTIFICATE hold public ones.
set -eu
mkdir -p /root/.ssh /srv
echo 1 >/srv/release
echo "$KEY" >/root/.ssh/authorized_keys
echo "$CERTIFICATE" >/srv/shop.pem

# A chroot can't boot systemd, so a script stands in for it and lists one service.
mkdir -p /run/systemd/system
cat >/usr/local/bin/systemctl <<'END'
#!/bin/sh
case $1 in
list-units) echo 'shop.service loaded active running Shop' ;;
list-unit-files) echo 'shop.service enabled enabled' ;;
esac
END
chmod +x /usr/local/bin/systemctl
