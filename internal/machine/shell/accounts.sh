# DATABASE: prints passwd or group, from wherever the host keeps it.
entries() {
	if has getent; then getent "$1"; else cat "/etc/$1"; fi
}
