# shellcheck shell=sh
# Pushing to the stand-in for Pyroscope.

# serve OPTION...: until the test ends, at $url.
# shellcheck disable=SC2120 # they are optional
serve() {
	python3 "$TESTS/harness/pyroscope.py" "$@" &
	server=$!
	trap 'kill "$server"' EXIT
	wait_for test -s port
	url=http://127.0.0.1:$(cat port)
	export no_proxy=127.0.0.1 XDG_STATE_HOME="$PWD/state"
	unset FIELDPROF_TOKEN
}

# push STATUS ARGUMENT...
push() {
	push_status=$1
	shift
	run "$push_status" fieldprof push --url "$url" "$@"
}

# accepted_total [PATTERN]: the counts that the server holds.
accepted_total() {
	grep -e "${1-}" accepted | awk -F'|' '{ sum += $NF } END { printf "%.0f\n", sum }'
}
