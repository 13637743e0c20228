# shellcheck shell=sh
# The profile of a command or a process has its short-lived tasks. The exact shares are for tests/board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# Several times what a request of short_lives takes on a slow workstation.
PERIOD=2000000
REQUESTS=6000

may_sample_cpus() {
	"$@" fieldprof record -a -e $TIMER -o /dev/null -- true 2>/dev/null
}

samples_in() {
	cell out "$1" $TIMER:samples
}

# Nine tenths are right. A busy workstation, and caches that are cold in a new task, move that a little.
has_most_in_requests() {
	csv --sort symbol
	holds "$(samples_in handle_request) > 4 * $(samples_in housekeeping)"
	lacks out unsampled
}

test_short_threads_and_orphans_are_sampled_and_a_neighbour_is_not() {
	may_sample_cpus || skip "this user may not sample whole CPUs"
	cp "$(command -v split)" neighbour
	./neighbour 100000 &
	trap 'kill $!' EXIT
	for kind in threads orphans; do
		record 0 -c $PERIOD -- short_lives $kind $REQUESTS
		has_most_in_requests
		csv --sort process
		equal "$(sed 1d out | cut -d, -f1)" short_lives
	done
}

test_a_process_that_is_watched_has_its_short_children() {
	may_sample_cpus || skip "this user may not sample whole CPUs"
	mkfifo gate ended
	sh -c "read -r go <gate; short_lives children $REQUESTS; echo >ended" &
	record 0 -c $PERIOD -p $! -- sh -c 'echo >gate; cat ended'
	has_most_in_requests
}

test_without_the_right_to_sample_cpus_the_rest_is_a_row_of_its_own() {
	[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-all --inh-caps=-all
	! may_sample_cpus "$@" || skip "every user may sample whole CPUs"
	"$@" fieldprof record -e $TIMER -c $PERIOD -- short_lives threads $REQUESTS 2>err || skip_if_forbidden
	has err 'that includes [0-9]+ samples? shown as .*: work that was counted but could not be sampled'
	csv --sort symbol
	holds "$(samples_in '[unsampled]') > 4 * $(samples_in housekeeping)"
	near "$(column_sum out $TIMER:count)" "$(event_total fieldprof.data counted)" \
		"$(nproc --all) * $PERIOD"
	has err '\[unsampled\] is [0-9.]+%: .* record as root'
	csv --where symbol=housekeeping
	has err 'cannot tell whether samples under .*\[unsampled\] match'
}
