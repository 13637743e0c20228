# shellcheck shell=sh
# What the tests of the collector have in common. Its folder is ./d and its log ./log.

# start_collector OPTION...: in the background, as $collector, until the test ends.
start_collector() {
	# The background shell may empty an earlier collector's log only after we have read it.
	rm -f hooked log
	fieldprof collect "$@" >hooked 2>log &
	collector=$!
	trap kill_collector EXIT
	wait_for grep -qE '^fieldprof: collecting|^  [A-Z]' log
	! grep -q perf_event_paranoid log || skip "this user may not sample whole CPUs"
	has log '^fieldprof: collecting'
}

kill_collector() {
	kill -KILL "$collector" 2>/dev/null || true
}

stop_collector() {
	kill "$collector"
	wait "$collector"
	trap - EXIT
}

logged() {
	wait_for grep -qE "$1" log
}

# status_of FIELD
status_of() {
	fieldprof status --dir d --format csv >state
	cell state "$(sed -n '2s/,.*//p' state)" "$1"
}

has_windows() {
	[ "$(status_of windows)" -ge "$1" ]
}

# more_windows N: waits until that many more are stored.
more_windows() {
	wait_for has_windows $(($(status_of windows) + $1))
}

# facts REPORT_OPTION...: the JSON report, in ./facts.
# shellcheck disable=SC2120 # they are optional
facts() {
	fieldprof report --format json --sort board "$@" d >facts 2>/dev/null
}

# growth COUNTER: from ./facts.
growth() {
	sed -n "s/.*\"name\": \"$1\", \"growth\": \([0-9]*\).*/\1/p" facts
}

# The seconds that ./facts covers.
duration() {
	sed -n 's/^"duration": \(.*\),/\1/p' facts
}
