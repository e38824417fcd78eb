# Whoever wants the lock first writes a claim, and then looks for those of others. So of two at once, at least one sees
# the other. A claim's name is never used again, and so anyone may remove one that is dead.

boot=-
[ ! -r /proc/sys/kernel/random/boot_id ] || read -r boot </proc/sys/kernel/random/boot_id

# FOLDER...: sets $former to the first that is there, and that no project has taken over.
find_former() {
	for former; do
		taken=${former%/*}/.taken.${former##*/}
		if [ -d "$former" ] && [ ! -e "$taken" ]; then return 0; fi
	done
	return 1
}

# FOLDER...: those that the project may have had. One that is there stays, so that a checkout which still goes by
# that name meets us in it.
make_folder() {
	case $(ls -ldL "${folder%/*}" 2>/dev/null) in
	d????ws*) umask 007 ;; # set up for a group of logins
	*) umask 077 ;;
	esac
	if find_former "$@"; then
		ln -sn "./${former##*/}" "$folder" 2>/dev/null
		[ -d "$folder" ] && : >"$taken"
	else
		mkdir -p "$folder"
	fi
}

# FILE: sets the its_ variables from the claim's name and its lines.
read_claim() {
	its_boot='' its_temp='' its_holder='' its_status=''
	{ read -r its_boot; read -r its_temp; read -r its_holder; read -r its_status; } <"$1"
	IFS=.
	# shellcheck disable=SC2086 # split at its dots
	set -- ${1##*/lock.}
	unset IFS
	its_store=$1 its_token=$2 its_pid=$3 its_birth=$4
} 2>/dev/null

# Prints the process that keeps the claim alive: its session, or else a step of its store. A store makes one apply at
# a time, so the session of an earlier one from our own store is only one that never saw its connection drop.
find_holder() {
	[ "${its_boot:-$boot}" = "$boot" ] || return 1
	if [ "${its_token%-*}" != "${token%-*}" ] && state_runs "$its_pid" "$its_birth"; then
		echo "$its_pid"
		return 0
	fi
	TMPDIR=$its_temp
	# shellcheck disable=SC2154 # state_alive sets it
	state_alive "$its_store-*" && echo "$state_old"
}

# NAME...: prints those logs. Needs why_missing.
print_logs() {
	for name; do
		if [ -e "$folder/$name" ]; then
			cat "$folder/$name" || exit
		elif [ "$(why_missing "$folder/$name")" != missing ]; then
			refuse "$folder/$name: Permission denied"
		fi
	done
}

# FOLDER: prints its stamp, or an empty line.
print_stamp() {
	stamp=
	if [ -s "$1/stamp" ]; then read -r stamp <"$1/stamp" || exit; fi
	printf '%s\n' "$stamp"
}

# FOLDER...: as for make_folder. Prints "held" or "free" with "own" or "former", and then the stamp. It writes nothing.
peek_lock() {
	which=own
	if [ ! -d "$folder" ] && find_former "$@"; then folder=$former which=former; fi
	status=free
	for other in "$folder"/lock.*.*.*.*; do
		[ -e "$other" ] || continue
		read_claim "$other"
		if (find_holder >/dev/null); then status=held; fi
	done
	echo "$status $which"
	print_stamp "$folder"
}

# STAMP MAY_LINK FOLDER...: prints "taken" and the last stamp. Or it prints "held" or "wanted" with the process, and the stamp
# of whoever does, and exits. Unless it may link to a former folder, it prints "former" and that one's stamp instead.
take_lock() {
	ours=$1 may_link=$2
	shift 2
	if [ "$may_link" = false ] && [ ! -d "$folder" ] && find_former "$@"; then
		echo former
		print_stamp "$former"
		exit 0
	fi
	name_claim
	[ -d "$folder" ] || make_folder "$@" || exit
	umask 007

	printf '%s\n' "$boot" "${TMPDIR:-/tmp}" "$ours" >"$claim" || exit
	for other in "$folder"/lock.*.*.*.*; do
		read_claim "$other"
		[ "$its_token" != "$token" ] || continue
		if pid=$(find_holder) && [ -e "$other" ]; then
			rm -f "$claim"
			printf '%s\n' "${its_status:-wanted} $pid" "$its_holder"
			exit 0
		fi
		rm -f "$other" 2>/dev/null
	done

	echo held >>"$claim" || exit
	echo taken
	print_stamp "$folder"
}
