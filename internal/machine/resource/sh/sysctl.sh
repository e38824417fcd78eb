# Keeps the kernel's setting $name, whose file is $live, at $value, now and after a boot. $ours is our own file for it.

# Prints the files in the order that a boot reads them. Of those with one name, the first folder's hides the others.
boot_files() {
	for file in /etc/sysctl.d/*.conf /run/sysctl.d/*.conf /usr/local/lib/sysctl.d/*.conf /usr/lib/sysctl.d/*.conf \
		/lib/sysctl.d/*.conf; do
		[ ! -e "$file" ] || printf '%s\t%s\n' "${file##*/}" "$file"
	done | awk -F '\t' '!seen[$1]++' | sort | cut -f 2
	[ ! -e /etc/sysctl.conf ] || echo /etc/sysctl.conf
}

# FILE MODE: "value" prints the last that the file gives the setting, after a mark; "text" the file with ours for it.
assignments() {
	name=$name value=$value awk -v mode="$2" '
		BEGIN { wanted = ENVIRON["name"]; gsub("/", ".", wanted) }
		{
			key = given = $0
			sub(/=.*/, "", key); gsub(/^[ \t]*-?|[ \t]+$/, "", key); gsub("/", ".", key)
			is_ours = key == wanted && sub(/^[^=]*=/, "", given)
			if (is_ours) last = "=" given
			if (mode == "text") print (is_ours ? ENVIRON["name"] " = " ENVIRON["value"] : $0)
		}
		END { if (mode == "value") print last }' <"$1"
}

# Sets $kept to the value after a boot, and $keeper to the file that gives it, if any does. Since a boot may leave out
# /etc/sysctl.conf, and sysctl --system reads it last, that file can spoil a value and can't keep one.
find_kept() {
	kept='' keeper=''
	while IFS= read -r file; do
		[ -n "$file" ] || continue
		given=$(assignments "$file" value) || exit
		[ -n "$given" ] || continue
		given=$(squeezed "${given#=}")
		if [ "$file" != /etc/sysctl.conf ] || ! means_value "$given"; then kept=$given keeper=$file; fi
	done <<-END
		$(boot_files)
	END
}

compare() {
	[ -d /proc/sys/kernel ] || refuse "/proc/sys is not mounted"
	[ -f "$live" ] || { differs '' "the kernel has no setting $name"; return; }
	now=$(cat "$live") || exit
	now=$(squeezed "$now")
	means_value "$now" || differs value "is $now, want $value"
	find_kept
	if [ -z "$keeper" ]; then
		differs value 'is not kept over a reboot'
	elif ! means_value "$kept"; then
		differs value "$keeper sets it to $kept"
	fi
}

is_kept() { find_kept; [ -n "$keeper" ] && means_value "$kept"; }

write_ours() {
	make_folders /etc/sysctl.d ''
	(umask 022; printf '# Written by state.\n%s = %s\n' "$name" "$value" >"$ours.new") && to_disk "$ours.new" &&
		mv -f "$ours.new" "$ours" && to_disk "${ours%/*}" && return
	rm -f "$ours.new"
	exit 1
}

# The kernel may round a value, or take only a part of it. That would never pass, so $before is put back.
set_live() {
	printf '%s\n' "$value" >"$live"
	code=$?
	now=$(squeezed "$(cat "$live")")
	if [ "$code" = 0 ] && means_value "$now"; then return; fi
	[ "$now" = "$before" ] || printf '%s\n' "$before" >"$live" || refuse "the kernel has left $name at $now"
	[ "$code" = 0 ] || refuse "the kernel refused $name = $value"
	refuse "the kernel takes $name = $value as $now, so it stays as it was; give a value that the kernel keeps"
}

# The kernel goes first, so that a value which it refuses is never kept. The stamp is the value from before us.
apply_sysctl() {
	[ -f "$live" ] || refuse "the kernel has no setting $name"
	[ -n "$(compare)" ] || return 0
	before=$(squeezed "$(cat "$live")")
	means_value "$before" || set_live
	! is_kept || return 0
	[ -e "$ours" ] || note stamp "was $before"
	write_ours
	for _ in 1 2 3 4 5; do
		! is_kept || return 0
		case $(readlink -f "$keeper") in /etc/*) ;; *) refuse "$keeper sets it to $kept, and is read after $ours" ;; esac
		(path=$keeper; edit_file assignments "$keeper" text) || exit
	done
}

# STAMP: puts back the value from before us, unless someone has set another since, or keeps this one.
undo_sysctl() {
	[ -e "$ours" ] || return 0
	if [ "$(grep -cv '^#' "$ours")" != 1 ]; then (path=$ours; keep_copy) || exit; fi
	rm -f "$ours" || exit
	to_disk "${ours%/*}" || exit
	case $1 in 'was '*) ;; *) return 0 ;; esac
	if [ -f "$live" ] && means_value "$(squeezed "$(cat "$live")")" && ! is_kept; then
		printf '%s\n' "${1#was }" >"$live"
	fi
}

survey_sysctl() { [ -e "$ours" ]; }
