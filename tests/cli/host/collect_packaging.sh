# shellcheck shell=sh
# What packaging/ ships for the collector.
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

PACKAGING=$TESTS/../packaging

test_every_line_of_the_example_config_is_valid() {
	# The machine may have no PMU.
	sed -e 's/^#\([a-z]\)/\1/' -e 's/= cycles/= cpu-clock/' -e 's/= IPC/= none/' \
		"$PACKAGING/fieldprof.conf" >conf
	run 0 fieldprof collect --config conf --check
	equal "$(cat err)" ''
	equal "$(cat out)" "$(grep '^[a-z]' conf)"
}

test_the_init_script_starts_reloads_and_stops() {
	start_collector --dir d --duration 100ms
	wait "$collector"
	PROGRAM=$(command -v fieldprof)
	export PROGRAM CONFIG="$PWD/conf" PIDFILE="$PWD/pid"
	trap '"$PACKAGING/S60fieldprof" stop' EXIT
	echo "dir = $PWD/d" >conf
	echo $$ >pid
	"$PACKAGING/S60fieldprof" start >log 2>&1
	wait_for test -S d/.control
	equal "$(status_of pid)" "$(cat pid)"
	echo 'quota = none' >>conf
	run 2 "$PACKAGING/S60fieldprof" reload
	"$PACKAGING/S60fieldprof" stop
	equal "$(status_of state)" stopped
	equal "$(status_of windows)" 2
}
