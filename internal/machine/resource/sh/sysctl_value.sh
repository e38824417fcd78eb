# Compares values of the setting $name as the kernel reads them, which is not always how it prints them.

squeezed() { printf '%s\n' "$1" | awk '{ $1 = $1; print }'; }

# WORD: prints a number in decimal. The kernel reads 0x10 as hexadecimal and 010 as octal. Fails for any other word.
in_decimal() {
	digits=${1#-}
	case $digits in
	'' | 0[xX] | 0[xX]*[!0-9a-fA-F]*) return 1 ;;
	0[xX]*) ;;
	*[!0-9]* | 0*[89]*) return 1 ;;
	[1-9]*) printf '%s ' "$1"; return ;;
	esac
	printf '%s%u ' "${1%"$digits"}" "$digits" 2>/dev/null
}

# TEXT: prints each number with a space after it, or fails if it is not all numbers.
as_numbers() (
	set -f
	[ -n "$1" ] || exit
	for word in $1; do in_decimal "$word" || exit; done
)

# TEXT: prints a set such as 7,1-2,3 in order, with its neighbours joined.
as_ranges() (
	set -f
	IFS=', '
	pairs=$(for range in $1; do in_decimal "${range%%-*}" && in_decimal "${range#*-}" && echo || exit; done) || exit
	printf '%s\n' "$pairs" | sort -n | awk '
		NR > 1 && $1 > last + 1 { print first "-" last }
		NR == 1 || $1 > last + 1 { first = $1; last = $2 }
		$2 > last { last = $2 }
		END { print first "-" last }'
)

# TEXT: prints a hexadecimal mask without its padding.
as_mask() { printf '%s\n' "$1" | tr A-F a-f | sed -e 's/,//g' -e 's/^0*//'; }

# TEXT: reports whether a setting that is given that text has $value.
means_value() {
	[ "$1" != "$value" ] || return 0
	case $name in
	kernel.hostname | kernel.domainname | kernel.core_pattern) return 1 ;; # text, even where it looks like a number
	*.ip_local_reserved_ports | kernel.*_cpumask) reader=as_ranges ;;
	net.core.flow_limit_cpu_bitmap | net.core.rps_default_mask) reader=as_mask ;;
	*) reader=as_numbers ;;
	esac
	theirs=$("$reader" "$1") && wanted=$("$reader" "$value") || return 1
	# Given fewer numbers than a setting has, the kernel sets the first ones.
	case $reader/$theirs in as_numbers/"$wanted"*) return 0 ;; esac
	[ "$theirs" = "$wanted" ]
}
