# Finds our entry among the lines of $table. The script defines what is sought:
#
#   label, old_label, schedule, old_schedule  as they are declared, and as they are recorded
#   any_schedule, any_command                 set where ignore_drift has that key
#   DIALECT_command, DIALECT_refusal          the command as that cron needs it, and why it can't be written, if so
#   declared_patterns, recorded_patterns      that command, as any cron would have it; one pattern on each line
#   similar_patterns                          what is near enough to be ours, at our time and beneath our label

blank=$(printf ' \t')

# USER: an empty name is the login.
set_owner() { owner=${1:-$(id -un)}; }

# TEXT PATTERNS
matches_any() {
	patterns=$2$newline
	while [ -n "$patterns" ]; do
		pattern=${patterns%%"$newline"*}
		patterns=${patterns#*"$newline"}
		# shellcheck disable=SC2254 # it is a pattern
		case $1 in $pattern) return 0 ;; esac
	done
	return 1
}

is_declared() { matches_any "$1" "$declared_patterns"; }
is_recorded() { matches_any "$1" "$recorded_patterns"; }
resembles() { matches_any "$1" "$similar_patterns"; }

# Sets $command, $refusal and $schedule for the host's cron.
adapt_to_dialect() {
	find_dialect
	case $dialect in
	cronie) command=$cronie_command refusal=$cronie_refusal ;;
	debian) command=$debian_command refusal=$debian_refusal ;;
	busybox) command=$busybox_command refusal=$busybox_refusal ;;
	esac
	format_schedule
}

# A busybox crond that was built without its option -d, as Debian's is, crashes on a line that starts with @. That
# would stop every job on the host, so it gets five fields.
format_schedule() {
	declared_schedule=$schedule
	case $dialect:$schedule in busybox:@*) ;; *) return ;; esac
	case $(busybox crond --help 2>&1) in *'-d N'*) return ;; esac
	case $schedule in
	@hourly) schedule='0 * * * *' ;;
	@daily | @midnight) schedule='0 0 * * *' ;;
	@weekly) schedule='0 0 * * 0' ;;
	@monthly) schedule='0 0 1 * *' ;;
	@yearly | @annually) schedule='0 0 1 1 *' ;;
	*) command='' refusal="this build of busybox's crond would crash on $schedule: give five fields, or use a service" ;;
	esac
}

# shellcheck disable=SC2295 # $blank is the inside of a bracket
skip_blanks() { its_command=${its_command#"${its_command%%[!$blank]*}"}; }

# Splits $line into $its_schedule, with single spaces, and $its_command. $its_start is all before the command, as it
# is aligned. It fails for a line that is no job.
# shellcheck disable=SC2295 # $blank is the inside of a bracket
split_job() {
	its_schedule='' its_command=$line
	skip_blanks
	case $its_command in
	@*) fields=1 ;;
	[0-9*~-]*) fields='1 2 3 4 5' ;;
	*) return 1 ;;
	esac
	for _ in $fields; do
		field=${its_command%%[$blank]*}
		its_schedule=${its_schedule:+$its_schedule }$field
		its_command=${its_command#"$field"}
		skip_blanks
	done
	its_start=${line%"$its_command"}
	its_command=${its_command%"${its_command##*[!$blank]}"}
	[ -n "$its_command" ]
}

schedule_fits() { [ -n "$any_schedule" ] || [ "$its_schedule" = "$schedule" ]; }
is_at_our_time() { [ "$its_schedule" = "$schedule" ] || [ "$its_schedule" = "$old_schedule" ]; }
command_fits() { [ -n "$any_command" ] || [ "$its_command" = "$command" ]; }

# A label doesn't prove that the job beneath it is ours: ours may have been deleted, and the next has moved up.
classify_labelled() {
	if [ "$above" = "$label" ] && schedule_fits && command_fits; then
		kind=right
	elif is_declared "$its_command" || is_recorded "$its_command"; then
		kind=stale
	elif is_at_our_time && resembles "$its_command"; then
		kind=stale
	else
		kind=stranger
	fi
}

classify_unlabelled() {
	if [ "$its_command" = "$command" ] && schedule_fits; then
		kind=copy
	elif is_declared "$its_command" && { schedule_fits || [ "$its_schedule" = "$declared_schedule" ]; }; then
		kind=former
	elif is_recorded "$its_command" && { [ -n "$any_schedule" ] || [ "$its_schedule" = "$old_schedule" ]; }; then
		kind=former
	fi
}

# Sets $kind to what $line is, beneath the line $above:
#
#   label     our label
#   right     our entry, as it is declared
#   stale     our entry, which differs
#   stranger  a job beneath our label that may be anyone's
#   copy      the declared line, without a label
#   former    the recorded line, or the declared one in another format, without a label
#   shared    the declared line, beneath another entry's label
#   other     anything else
classify() {
	kind=other
	if [ "$line" = "$label" ] || [ "$line" = "$old_label" ]; then kind=label; return; fi
	split_job || return 0
	case $above in
	"$label" | "$old_label") classify_labelled ;;
	'# state: '*)
		if [ "$its_schedule" = "$schedule" ] && [ "$its_command" = "$command" ]; then kind=shared; fi
		;;
	*) classify_unlabelled ;;
	esac
}

# FUNCTION: calls it for each line, in a subshell.
each_line() {
	printf %s "$table" | {
		above=
		while IFS= read -r line || [ -n "$line" ]; do
			classify
			"$1"
			above=$line
		done
	}
}

print_kind() { [ "$kind" = other ] || printf ' %s ' "$kind"; }

find_kinds() { kinds=$(each_line print_kind); }

# KIND...: whether find_kinds found any of these.
found() {
	for sought; do
		case $kinds in *" $sought "*) return 0 ;; esac
	done
	return 1
}

# Whether the table has the entry as it is declared. A copy doesn't count while an older line may be beneath our label.
is_in_place() { found right || { found copy shared && ! found stale stranger; }; }

print_difference() {
	case $kind in stale | stranger | former) ;; *) return 0 ;; esac
	schedule_fits || printf 'schedule %s\n' "$its_schedule"
	command_fits || echo command
}

# Prints what a check needs, and never a command, which may hold a secret.
report() {
	find_kinds || exit
	if found label copy former; then echo traces; fi
	if is_in_place; then echo in-place; else each_line print_difference; fi
	if [ -n "$refusal" ]; then printf 'refusal %s\n' "$refusal"; fi
	echo end
}

check_entry() { read_table && report; }

survey_entry() {
	read_table && find_kinds || exit
	place=$owner
	found right stale copy former shared
}
