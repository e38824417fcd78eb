# Compares the mount that was read with $options. $claim says how much those say:
#   all      they are the whole list
#   some     the mount may have others too
#   none     they are only fstab's, and all that matters is that it is writable unless they say ro
#   ignored  nothing is compared

own_flags='ro nosuid nodev noexec noatime nodiratime strictatime nosymfollow'
shared_flags='sync dirsync lazytime' # of the file system, wherever it is mounted

# FLAG: sets $against.
find_opposite() {
	case $1 in
	ro) against=rw ;;
	sync) against=async ;;
	no*) against=${1#no} ;;
	*) against=no$1 ;;
	esac
}

opposite() { find_opposite "$1"; echo "$against"; }

# FLAG LIST: sets $answer to yes, no or nothing. The last word on it counts.
ask() {
	answer=
	find_opposite "$1"
	for word in $2; do
		case $1:$word in
		"$1:$1" | noexec:user | noexec:users) answer=yes ;;
		nosuid:user | nosuid:users | nosuid:owner | nosuid:group) answer=yes ;;
		nodev:user | nodev:users | nodev:owner | nodev:group) answer=yes ;;
		"$1:$against" | noatime:strictatime | strictatime:relatime) answer=no ;;
		esac
	done
}

has_flag() { has_word "$live_flags $live_options" "$1"; }

# FLAG: whether a mount gets it without being asked. A bind has those of its source.
comes_unasked() {
	if binds; then
		[ "$1" = ro ] && has_word "$live_options" ro && return
		if [ "$source" -ef "$real_point" ] && [ "$(resolve "$source")" != "$real_point" ]; then
			# In a chroot, the source's mount may be hidden.
			(read_mount "$(resolve "$source")"; [ -n "$live_type" ] || exit 2; has_flag "$1")
			case $? in 0) return 0 ;; 1) return 1 ;; esac
		fi
		ask "$1" "$former_options"
		[ "$answer" != yes ]
		return
	fi
	case $live_type:$1 in
	squashfs:ro | iso9660:ro | erofs:ro | cramfs:ro | fuse*:nosuid | fuse*:nodev | zfs:*atime | *:dirsync) ;;
	nfs*:sync) has_word "$options" noac ;;
	*) return 1 ;;
	esac
}

should_have() {
	case $claim:$1 in
	none:ro) has_flag ro || return 1 ;;
	none:* | ignored:*) has_flag "$1"; return ;;
	esac
	ask "$1" "$options"
	case $answer in yes) return 0 ;; no) return 1 ;; esac
	has_flag "$1" || return 1
	[ "$claim" = some ] && [ "$1" != ro ] || comes_unasked "$1"
}

# Prints the flags that the mount has and shouldn't, or lacks.
wrong_flags() {
	for flag; do
		if should_have "$flag"; then
			has_flag "$flag" || echo "$flag"
		elif has_flag "$flag"; then
			echo "$flag"
		fi
	done
}

# SIZE: prints a number with k, m, g or t in full, and fails for anything else.
in_full() {
	digits=${1%[kKmMgGtT]}
	case $digits in '' | 0?* | *[!0-9]*) return 1 ;; esac
	case ${1#"$digits"} in
	'') echo "$digits" ;;
	[kK]) echo $((digits << 10)) ;;
	[mM]) echo $((digits << 20)) ;;
	[gG]) echo $((digits << 30)) ;;
	[tT]) echo $((digits << 40)) ;;
	esac
}

# KEY: prints its value on the mount, also where the kernel leaves out a default.
live_value() {
	shown=$(value_in "$live_options" "$1")
	case $live_type:$1:$shown in
	tmpfs:mode:) echo 1777 ;;
	tmpfs:uid: | tmpfs:gid:) echo 0 ;;
	tmpfs:size:) echo default ;;
	btrfs:compress:) echo no ;;
	ext4:commit:) echo 5 ;;
	*) echo "$shown" ;;
	esac
}

# KEY WANTED: false only where the kernel plainly shows another value. Many it negotiates, or formats its own way.
has_value() {
	got=$(live_value "$1")
	[ -n "$got" ] && [ "$got" != "$2" ] || return 0
	case $1:$2 in
	size:* | nr_inodes:*)
		want=$(in_full "$2") || return 0
		got=$(in_full "$got") || return 1
		page=$(getconf PAGESIZE 2>/dev/null) || page=4096
		[ "$got" = "$want" ] || [ "$got" = $(((want + page - 1) / page * page)) ]
		;;
	mode:*[!0-7]* | uid:*[!0-9]* | gid:*[!0-9]* | commit:0 | compress:none) ;;
	mode:*) [ $((0$got)) = $((0$2)) ] ;;
	compress:*) [ "${got%:*}" = "$2" ] ;;
	uid:* | gid:* | commit:* | errors:* | data:* | lowerdir:* | upperdir:*) return 1 ;;
	esac
}

# Prints the KEY=VALUE options that the mount doesn't have.
wrong_values() {
	has_word 'all some' "$claim" && ! binds || return 0
	for option in $options; do
		case $option in *=*) has_value "${option%%=*}" "${option#*=}" || printf '%s\n' "$option" ;; esac
	done
}

# shellcheck disable=SC2086 # lists are split into words
wrong_shared_flags() { binds || wrong_flags $shared_flags; }

# shellcheck disable=SC2086 # lists are split into words
compare_options() {
	for flag in $(wrong_flags $own_flags) $(wrong_shared_flags); do
		if ! has_flag "$flag"; then differs options "mounted without $flag"
		elif [ "$flag" = ro ]; then differs options "read-only, want rw"
		else differs options "mounted $flag, want $(opposite "$flag")"
		fi
	done
	for option in $(wrong_values); do
		differs options "${option%%=*}=$(live_value "${option%%=*}"), want $option"
	done
}
