# Prints the id of this boot, and how far it is: finished, or else systemd's or OpenRC's own word.
print_boot() {
	read -r boot </proc/sys/kernel/random/boot_id || exit
	stage=finished
	if [ -d /run/systemd/system ]; then
		stage=$(systemctl is-system-running 2>/dev/null)
	elif [ -e /run/openrc/rc.starting ] || [ -e /run/openrc/rc.stopping ]; then
		stage=changing
	fi
	case $stage in running | degraded) stage=finished ;; esac
	echo "boot $boot ${stage:-unknown}"
}

reboot_host() {
	sync
	if [ -d /run/systemd/system ]; then systemctl reboot; else reboot; fi
}
