# Reports whether the mount that was read is of $source.

# PATH: ends the script if that may be there, hidden from us.
must_see() {
	[ -e "$1" ] || [ "$(set +f; why_missing "$1")" = missing ] || refuse "can't look at $1: permission denied"
}

binds() { has_word "$options" bind || has_word "$options" rbind; }
is_tag() { case $1 in UUID=* | LABEL=* | PARTUUID=* | PARTLABEL=*) ;; *) return 1 ;; esac; }

# SOURCE: prints the path of the device or file that it names, if any.
path_of() {
	is_tag "$1" || { case $1 in /*) printf %s "$1" ;; esac; return; }
	tag=${1%%=*}
	value=$(replace_all "${1#*=}" '"' '')
	case $tag in
	UUID) link=uuid ;;
	LABEL) link=label ;;
	PARTUUID) link=partuuid ;;
	PARTLABEL) link=partlabel ;;
	esac
	link=/dev/disk/by-$link/$(replace_all "$(replace_all "$value" ' ' '\x20')" / '\x2f')
	if [ -b "$link" ]; then printf %s "$link"; return; fi
	# Without udev, ask the disks. findfs would write its cache.
	BLKID_FILE=/dev/null PATH=$PATH:/usr/sbin:/sbin findfs "$tag=$value" 2>/dev/null || :
}

# PATH: prints a block device's MAJOR:MINOR.
device_number() {
	[ -b "$1" ] && numbers=$(stat -L -c '%t %T' "$1") && echo "$((0x${numbers% *})):$((0x${numbers#* }))"
}

# PATH: btrfs shows a number of its own, and only one of its disks by name.
is_live_device() {
	number=$(device_number "$1")
	[ "$number" != "$live_device" ] && [ "$number" != "$(device_number "$live_source")" ] || return 0
	[ "$live_type" = btrfs ] && (
		set +f
		for disk in /sys/fs/btrfs/*/devices/"$(basename "$(resolve "$1")")"; do
			[ -e "${disk%/*}/$(basename "$(resolve "$live_source")")" ] && exit
		done
	)
}

# Without udev and sysfs nothing lists the disks, but the one that is mounted can be asked.
has_live_tag() {
	[ -b "$live_source" ] || return 1
	value=$(PATH=$PATH:/usr/sbin:/sbin blkid -c /dev/null -o value -s "${source%%=*}" "$live_source" 2>/dev/null)
	[ "$value" = "$(replace_all "${source#*=}" '"' '')" ]
}

backing_file() { cat "/sys/block/${live_source##*/}/loop/backing_file" 2>/dev/null; }

# PATH: whether the mount's loop device reads that file. Without sysfs, the device itself is asked.
is_live_image() {
	case $live_source in /dev/loop*) ;; *) return 1 ;; esac
	if image=$(backing_file); then [ "$image" -ef "$1" ]; return; fi
	image=$(PATH=$PATH:/usr/sbin:/sbin losetup "$live_source") || refuse "can't tell what $live_source reads"
	case $image in *"($(resolve "$1"))"* | *" $(resolve "$1")") ;; *) return 1 ;; esac
}

# TYPE: whether that is a name for the type that the kernel shows.
is_live_type() {
	case ,$1,:$live_type in
	,,:* | ,auto,:* | *,"$live_type",*:* | ,nfs,:nfs4 | ,smb3,:cifs | ,cifs,:smb3 | ,msdos,:vfat) ;;
	,fuse,:fuse* | ,fuse.*,:fuse | *ntfs*:fuseblk | ,exfat*:fuseblk | ,ntfs,:ntfs3) ;;
	*) [ "fuse.$1" = "$live_type" ] ;;
	esac
}

# Whether the mount shows the part of its file system that is wanted, and not a folder of it or another subvolume.
is_live_root() {
	[ "$live_type" = btrfs ] || { [ "$live_root" = / ]; return; }
	[ "$live_root" = "$(value_in "$live_options" subvol)" ] || return 1
	subvolume=$(value_in "$options" subvol)
	subvolume_id=$(value_in "$options" subvolid)
	if [ -n "$subvolume" ]; then
		subvolume=${subvolume#/}
		[ "$live_root" = "/${subvolume%/}" ]
		return
	fi
	[ -n "$options" ] || return 0
	if [ -z "$subvolume_id" ]; then # only root, with btrfs-progs, can learn which is the default
		subvolume_id=$(btrfs subvolume get-default "$real_point" 2>/dev/null | cut -d ' ' -f 2)
	fi
	[ -z "$subvolume_id" ] || has_word "$live_options" "subvolid=$subvolume_id"
}

# TYPE: whether its source is a word that means nothing, as tmpfs, shm and none are all the same to a tmpfs.
has_no_source() {
	has_word 'tmpfs ramfs proc sysfs devpts devtmpfs hugetlbfs mqueue cgroup2 bpf debugfs tracefs overlay' "$1"
}

is_live_source() {
	if binds; then
		must_see "$source"
		must_see "$real_point"
		[ "$source" -ef "$real_point" ]
		return
	fi
	[ "$fstype" = "$live_type" ] && has_no_source "$fstype" && return
	file=$(path_of "$source")
	if [ "${live_source%/}" = "${source%/}" ]; then
		[ ! -b "$file" ] && [ "$live_type" != btrfs ] || is_live_root
	elif [ -b "$file" ]; then
		is_live_device "$file" && is_live_root
	elif [ -f "$file" ] && is_live_image "$file"; then
		is_live_root
	elif is_tag "$source" && has_live_tag; then
		is_live_root
	elif is_tag "$source"; then
		[ -d /dev/disk ] || [ "$(id -u)" = 0 ] || refuse "can't look for $source: permission denied"
		return 1
	else
		[ -z "$file" ] || must_see "$file"
		is_live_fuse_source
	fi
}

# Many FUSE daemons show only their own name, or shorten their source as they like.
is_live_fuse_source() {
	case $live_type in fuse | fuse.*) ;; *) return 1 ;; esac
	[ "$live_source" != "${source#*#}" ] || return 0
	[ -n "$fstype" ] && has_word "/dev/fuse ${live_type#fuse.}" "$live_source" || [ "$fstype" = fuse.mergerfs ]
}

# Whether what the mount was made from has been deleted, replaced or unplugged since.
has_lost_source() {
	case $live_root in *//deleted) return 0 ;; esac
	case $live_source in
	/dev/loop*) case $(backing_file) in *' (deleted)') ;; *) return 1 ;; esac ;;
	/dev/*) is_tag "$source" && [ ! -e "$live_source" ] ;;
	*) return 1 ;;
	esac
}

# Whether systemd holds the point, to mount it as soon as it is used.
is_automount() { is_mounted && [ "$live_type" = autofs ] && has_word "$options" x-systemd.automount; }

is_right_mount() {
	is_mounted || return 1
	is_automount && return
	{ ignores source || is_live_source; } && { ignores fstype || binds || is_live_type "$fstype"; }
}
