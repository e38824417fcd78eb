# KERNEL: whether a host that runs it must reboot. Some packages say so with a file. Otherwise it goes by the kernels
# that are installed, if any are: the running one has gone, was installed again, or has a newer one of its flavour.
wants_reboot() {
	if [ -e /run/reboot-required ] || [ -e /var/run/reboot-required ]; then return 0; fi
	kernels=$(for modules in /lib/modules/*/kernel; do [ ! -d "$modules" ] || echo "$modules"; done | cut -d / -f 4)
	[ -n "$kernels" ] || return 1
	[ -d "/lib/modules/$1/kernel" ] || return 0
	if installed_at=$(stat -c %Z "/boot/vmlinuz-$1" 2>/dev/null); then
		[ "$installed_at" -le "$(sed -n 's/^btime //p' /proc/stat)" ] || [ "$installed_at" -gt "$(date +%s)" ] || return 0
	fi
	# A flavour follows the numbers, as in 6.1.0-18-cloud-amd64 or 5.14.0-427.el9.x86_64+debug. Without it, and with ~
	# for the end, sort -V puts 5.14.0-427.el9 before 5.14.0-427.13.1.el9_4.
	newest=$(printf '%s\n' "$kernels" | awk -v running="$1" '
		function flavour(kernel) { return match(kernel, /-[a-z].*|[+](debug|rt|64k)$/) ? substr(kernel, RSTART) : "" }
		flavour($0) == flavour(running) { numbers = $0; sub(/[-.](el|fc|amzn)[0-9].*/, "", numbers); print numbers "~", $0 }' |
		sort -V | tail -n 1)
	[ "${newest#* }" != "$1" ]
}
