# shellcheck shell=sh
# The collector's counts and cost, where an instruction is a nanosecond.
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# member EVENT NAME: from ./facts.
member() {
	sed -n "/{\"event\": \"$1\"/s/.*\"$2\": \([^,}]*\).*/\1/p" facts
}

test_the_default_metrics_are_counted_beside_the_samples() {
	case $BOARD in qemu-e500) ipc=0.75 ;; *) ipc=1 ;; esac
	for source in kmod perf; do
		fieldprof collect --dir d --source $source --no-stacks -- split 300
		facts
		grep '"event"' facts
		near "$(member cycles samples) / $(duration)" 97 10
		equal "$(member instructions samples)" null
		holds "$(member instructions running) == 100 && $(member cycles running) == 100"
		near "$(member instructions counted) / $(member cycles counted)" $ipc 0.02
		rm -r d
	done
}

switches() {
	awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/$collector/status"
}

# Each second it sleeps until its interval ends, and then until the module has answered.
test_an_idle_board_is_woken_about_once_a_second() {
	start_collector --dir d
	sleep 3
	before=$(switches)
	sleep 20
	holds "$(switches) - $before <= 20 * 2.5"
}

test_the_rate_holds_when_an_event_swings_a_hundredfold() {
	pad_stacks
	for source in kmod perf; do
		fieldprof collect --dir $source --source $source -e page-faults -M none -- \
			swinger 8 100 10000 100
		fieldprof report --format csv --sort comm $source | tee rows
		for phase in 1 2 3; do
			rate=$(($(cell rows phase$phase page-faults:samples) / 8))
			echo "$source: $rate Hz"
			holds "$rate >= 97 / 2 && $rate <= 97 * 2"
		done
	done
}
