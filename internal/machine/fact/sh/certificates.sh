# The script defines list_summary, which calls check_folders and read_files. It sets $usual where the globs are our own.

# TEST GLOB: names the folders that a glob leads through, and that we may not enter (-x) or list (-r).
check_folders() {
	IFS=
	for folder in $2; do
		if [ -d "$folder" ] && ! { [ -x "$folder" ] && test "$1" "$folder"; }; then unread "$folder/"; fi
	done
}

unread() { printf 'unread\t%s\n' "${1%%"$newline"*}"; }

newline='
'

# The system's trusted authorities are no certificates of this host.
is_trust_store() {
	case $1 in
	/etc/ssl/certs/ca-certificates.crt | */ca-bundle*.crt | /etc/ssl/cert.pem | /etc/ssl/ca-bundle.pem) ;;
	/etc/ssl/certs/* | /etc/pki/tls/certs/*)
		case $own_links in *"$newline$1$newline"*) return 1 ;; esac
		[ -L "$1" ]
		;;
	*) return 1 ;;
	esac
}

# Prints the links among the authorities that lead elsewhere than the system's own. One named by a hash is a repeat.
# shellcheck disable=SC2012 # one ls costs less than a readlink for each
list_own_links() {
	for folder in /etc/ssl/certs /etc/pki/tls/certs; do
		[ -d $folder ] || continue
		ls -ld "$folder"/* 2>/dev/null | awk -F ' -> ' '
			NF == 2 && $1 !~ /\/[0-9a-f]+\.r?[0-9]+$/ &&
			$2 !~ /(\/usr\/share|\/var\/lib|\/etc|\.\.)\/(ca-certificates|pki\/(ca-)?trust|ca-trust)|^(cert\.pem|ca-)/ {
				print substr($1, index($1, "/"))
			}'
	done
}

# Only whole blocks of a certificate leave the host. Files that were joined may have two marks on one line.
read_files() {
	IFS=
	[ -z "$usual" ] || own_links=$newline$(list_own_links)$newline
	for glob; do
		shift
		for file in $glob; do
			if [ -n "$usual" ] && is_trust_store "$file"; then continue; fi
			case $file in *"$newline"*) unread "$file"; continue ;; esac
			if [ -f "$file" ] && [ -r "$file" ]; then
				case $file in *.crt | *.cer | *.der | *.pem) [ -s "$file" ] || printf 'malformed\t%s\n' "$file" ;; esac
				set -- "$@" "$file"
			elif [ -f "$file" ] || { [ -L "$file" ] && [ "$(why_missing "$file")" = permission ]; }; then
				unread "$file"
			fi
		done
	done
	[ $# = 0 ] || awk '
		function finish() {
			if (inside || !marks && last ~ /\.(crt|cer|der)$/) print "malformed\t" last
			inside = marks = 0
		}
		FNR == 1 { finish(); repeated = printed[FILENAME]++; last = repeated ? "" : FILENAME }
		repeated { next }
		{ gsub(/^[ \t]+|[ \t\r]+$/, "") }
		inside && /^[A-Za-z0-9+\/=]*$/ { block = block $0; next }
		inside { print (/^-----END (TRUSTED )?CERTIFICATE-----/ ? "certificate\t" block : "malformed") "\t" FILENAME }
		{ inside = /-----BEGIN (TRUSTED )?CERTIFICATE-----$/; block = ""; marks += /-----BEGIN / }
		END { finish() }
	' "$@"
}
