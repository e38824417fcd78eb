# Reads what is mounted. These scripts run under set -f, so a list is its words with spaces between them.

# LIST KEY: prints the value of the last KEY=VALUE.
value_in() {
	value=
	for word in $1; do
		case $word in "$2"=*) value=${word#*=} ;; esac
	done
	printf %s "$value"
}

# TEXT OLD NEW
replace_all() {
	rest=$1
	while [ "${rest#*"$2"}" != "$rest" ]; do
		printf %s "${rest%%"$2"*}$3"
		rest=${rest#*"$2"}
	done
	printf %s "$rest"
}

split_commas() { replace_all "$1" , ' '; }
# shellcheck disable=SC2086 # lists are split into words
with_commas() { (set -- ${1:-defaults}; IFS=,; printf %s "$*"); }

tab='	'
newline='
'

# TEXT: prints it as a field of fstab or mountinfo.
# shellcheck disable=SC1003 # a backslash alone is meant
escape() {
	case $1 in *[\\[:space:]]*) ;; *) printf %s "$1"; return ;; esac
	field=$(replace_all "$1" '\' '\134')
	field=$(replace_all "$field" "$newline" '\012')
	field=$(replace_all "$field" "$tab" '\011')
	replace_all "$field" ' ' '\040'
}

# shellcheck disable=SC1003 # a backslash alone is meant
unescape() {
	case $1 in *\\*) ;; *) printf %s "$1"; return ;; esac
	field=$(replace_all "$1" '\040' ' ')
	field=$(replace_all "$field" '\011' "$tab")
	field=$(replace_all "$field" '\012' "$newline")
	field=$(replace_all "$field" '\043' '#')
	replace_all "$field" '\134' '\'
}

# PATH: prints where that leads, whether it exists or not.
resolve() { readlink -f "$1" 2>/dev/null || (locate "$1" && printf %s "${place:-$1}"); }

# FIELD: sets $on_the_way to the entries of mountinfo at that path or above it, and $ids and $devices to those of all.
# shellcheck disable=SC2086 # lists are split into words
read_table() {
	table=$(cat /proc/self/mountinfo) || exit
	on_the_way='' ids='' devices=''
	IFS=$newline
	for entry in $table; do
		unset IFS
		set -- "$1" $entry
		ids="$ids $2" devices="$devices $4"
		case $1/ in "${6%/}/"*) on_the_way=$on_the_way$entry$newline ;; esac
	done
	unset IFS
}

# PARENT ID: whether a mount is on $top or, while there is none yet, on nothing that we can see.
is_on_top() {
	if [ -n "$top" ]; then [ "$1" = "${top%% *}" ] && [ "$1" != "$2" ]
	else [ "$1" = "$2" ] || ! has_word "$ids" "$1"
	fi
}

# Sets $next and $next_point to the first mount that the way meets after $top, and fails if there is none.
# shellcheck disable=SC2086 # lists are split into words
find_next() {
	next='' next_point=''
	IFS=$newline
	for entry in $on_the_way; do
		unset IFS
		set -- $entry
		is_on_top "$2" "$1" || continue
		if [ -z "$next" ] || [ ${#5} -le ${#next_point} ]; then next=$entry next_point=$5; fi
	done
	unset IFS
	[ -n "$next" ]
}

# PATH: sets the live_ variables to the mount that the path is in. It goes down from the root as the kernel does, so
# that is the top of a stack, and never one that a later mount on a folder above hides. $live_stack counts the mounts
# at the path itself. $live_flags are the mount's own, and $live_options its file system's.
# shellcheck disable=SC2086 # lists are split into words
read_mount() {
	target=$(escape "$1")
	read_table "$target"
	top='' live_stack=0
	while find_next; do
		top=$next
		[ "$next_point" != "$target" ] || live_stack=$((live_stack + 1))
	done
	set -- ${top%% - *}
	live_device=${3-} live_root=${4-} live_flags=$(split_commas "${6-}")
	has_word "$live_flags" noatime || has_word "$live_flags" relatime || live_flags="$live_flags strictatime"
	set -- ${top#* - }
	[ $# != 2 ] || set -- "$1" none "$2" # a source may be empty
	live_type=${1-} live_source=$(unescape "${2-}") live_options=$(split_commas "${3-}")
}

is_mounted_elsewhere() { has_word "${devices#* "$live_device"}" "$live_device"; }

is_mounted() { [ "$live_stack" -gt 0 ]; }

# Reads the mount at $point, and sets $real_point. A point that is listed as it is written is never touched, since a
# server that is down would make that hang.
find_mount() {
	real_point=$point
	read_mount "$point"
	is_mounted && return
	real_point=$(resolve "$point")
	[ "$real_point" = "$point" ] || read_mount "$real_point"
}
