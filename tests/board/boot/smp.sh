# shellcheck shell=sh
# The module's own captures while CPUs, collectors and the module come and go. It needs a black box.
. "$TESTS/board/boot/lib.sh"

test_a_cpu_that_comes_up_later_is_sampled_and_collectors_come_and_go() {
	needs_hotplug
	set_cpu_1 0
	reload boot=1
	set_cpu_1 1
	taskset 2 split 300
	# By now the feeder's timer rests, and another waits for that CPU's next tick.
	sleep 2
	set_cpu_1 0
	set_cpu_1 1
	for signal in KILL TERM; do
		start_collector --dir d
		kill -$signal "$collector"
		wait "$collector" || true
	done
	state_is taken
	fieldprof report --format csv --sort cpu --where comm=split --where label:booting=yes d >rows
	holds "$(cell rows 1 cpu-clock:samples) > 0"
	reload boot=1
	split 100
	reload
}
