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
	/etc/ssl/certs/* | /etc/pki/tls/certs/*) [ -L "$1" ] ;;
	*) return 1 ;;
	esac
}

# Only whole blocks of a certificate leave the host. Files that were joined may have two marks on one line.
read_files() {
	IFS=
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
