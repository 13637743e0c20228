# shellcheck shell=sh
# The collector holds its rate. That takes no PMU, and is the same on every board.

test_the_rate_holds_when_an_event_swings_a_hundredfold() {
	pad_stacks
	for source in kmod perf; do
		fieldprof collect --dir $source --source $source -e page-faults -M none -- \
			swinger 12 100 10000 100
		fieldprof report --format csv --sort comm $source | tee rows
		for phase in 1 2 3; do
			rate="$(cell rows phase$phase page-faults:samples) / 12"
			holds "$rate >= 97 / 2 && $rate <= 97 * 2"
		done
	done
}
