# Waits for whoever else is changing packages. dpkg, rpm and `apt-get update` don't wait by themselves.
# Their locks are fcntl's, which a shell can't see; dpkg's hosts all have Perl, and dnf's have Python.

max_wait=300

apt_held_lock() {
	perl -MFcntl -e '
		for my $path (@ARGV) {
			open(my $file, "<", $path) or next;
			my $lock = pack("s x62", F_WRLCK);
			fcntl($file, F_GETLK, $lock) or next;
			if (unpack("s", $lock) != F_UNLCK) { print $path; exit }
		}' /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/lib/apt/lists/lock /var/cache/apt/archives/lock
}

dnf_held_lock() {
	system_python '
import fcntl, struct, sys
lock = fcntl.fcntl(open(sys.argv[1]), fcntl.F_GETLK, struct.pack("h62x", fcntl.F_WRLCK))
if struct.unpack("h62x", lock)[0] != fcntl.F_UNLCK:
	print(sys.argv[1])' "$(rpm --eval '%{_rpmlock_path}')"
}

# Reports whether a lock is held, and sets $lock to its file. apk is told to wait instead.
is_locked() {
	[ "$manager" != apk ] || return 1
	lock=$("${manager}_held_lock" 2>/dev/null)
	[ -n "$lock" ]
}

waited=0
await_locks() {
	while is_locked; do
		[ $waited != 0 ] || echo "waiting for another process to release $lock"
		if [ $waited -ge "$max_wait" ]; then
			echo "another process has held $lock for $waited seconds; apply again when it has ended"
			exit 1
		fi
		sleep 1
		waited=$((waited + 1))
	done
}

# COMMAND...: runs it once no lock is held, and again if someone took one first.
with_lock_retries() {
	while :; do
		await_locks
		"$@" && return
		is_locked || return 1
		waited=$((waited + 1))
		[ "$waited" -lt "$max_wait" ] || return 1
	done
}
