# One GET of $url, with the first tool that can do it. Prints at most $max_bytes bytes of what the tool fetched, then a
# line with "state-status" and the tool's name, and then what the tool said, with a line for its exit code.
# $curl_config holds the URL too. $secret is set if the URL must be on no command line.

by_curl() {
	unset CURL_CA_BUNDLE # which no other tool reads
	printf '%s\n' "$curl_config" | curl -q -sS -i -g --proto =http,https --noproxy '*' \
		-A state -H 'Accept-Encoding: identity' \
		${SSL_CERT_FILE:+--cacert "$SSL_CERT_FILE"} ${SSL_CERT_DIR:+--capath "$SSL_CERT_DIR"} -K -
	echo "exit $?" >&2
}

# Without a home it has no netrc and no HSTS file, for which older versions have no options.
by_wget() {
	printf '%s\n' "$url" | HOME=/dev/null wget --no-config -nv -S -O - \
		--tries=1 --max-redirect=0 --no-proxy --auth-no-challenge --content-on-error --no-http-keep-alive -U state \
		${SSL_CERT_FILE:+"--ca-certificate=$SSL_CERT_FILE"} ${SSL_CERT_DIR:+"--ca-directory=$SSL_CERT_DIR"} -i -
	echo "exit $?" >&2
}

by_busybox() {
	{
		{
			sh -c 'echo $$ >&2; exec wget "$@"' sh -q -S -O - -Y off \
				-U state --header 'Accept: */*' --header 'Accept-Encoding: identity' "$url"
			echo "exit $?" >&2
		} 2>&1 >&5 | stop_at_redirect >&2
	} 5>&1
}

# Busybox's wget can't be told to leave a redirect alone. This reads its process id, and then passes on what it says.
stop_at_redirect() {
	read -r pid
	while IFS= read -r line; do
		case $line in '  HTTP/'???' 3'*) kill "$pid" 2>/dev/null ;; esac
		printf '%s\n' "$line"
	done
}

missing() {
	echo "$1"
	exit 127
}

http_get() {
	if has curl; then
		tool=curl
	else
		case $(wget --version 2>&1) in
		'GNU Wget 1.'*) tool=wget ;;
		*BusyBox*) tool=busybox ;;
		*) missing curl ;;
		esac
	fi
	if [ "$tool" = busybox ]; then
		[ -z "$secret" ] || missing "curl, since busybox's wget would show the URL's secret in the list of processes"
		case $url in https:*) missing "curl, since busybox's wget may not verify a certificate" ;; esac
	fi
	has head || missing head

	{ said=$({ "by_$tool" 2>&4 | head -c "$max_bytes" >&3; } 4>&1); } 3>&1
	printf '\nstate-status %s\n%s' "$tool" "$said"
}
