# shellcheck shell=sh
# The perf source's waits agree with the clocks of the thread that waited.
. "$TESTS/board/lib.sh"
pad_stacks

record_waits() {
	fieldprof record --source perf -e cpu-clock --off-cpu "$@"
}

# fold EVENT [OPTION...]: into ./stacks.
fold() {
	fieldprof export --format folded -e "$@" >stacks
	cat stacks
}

# within_2_percent FUNCTION [CALLEE]: its stacks have the time that known_waits printed into ./truth.
within_2_percent() {
	truth=$(sed -n "s/^$1 //p" truth)
	near "$(samples_of "^timed;.*;$1;${2-}")" "$truth" "$truth / 50"
}

check_known_waits() {
	fold blocked --where comm=timed
	for function in sleep_long sleep_often wait_for_lock; do
		within_2_percent $function
	done
	within_2_percent wait_for_vfork '_*vfork'
	# The kernel's chain at a switch is of no use with 32-bit ARM's tables.
	[ "$BOARD" = qemu-arm ] || has stacks ';sleep_long;.*;do_nanosleep[^;]*$'
	fold runnable --where comm=timed
	within_2_percent be_preempted
}

test_perf_times_a_command_s_sleeps_lock_waits_and_preemptions() {
	record_waits -- known_waits >truth
	check_known_waits
}

test_perf_times_them_on_whole_cpus_too() {
	record_waits -a -- known_waits >truth
	check_known_waits
}

test_perf_finds_a_thread_that_was_asleep_and_never_wakes() {
	known_waits 1 &
	sleeper=$!
	trap 'kill $sleeper' EXIT
	wait_for test -e ready
	record_waits -p $sleeper --duration 200ms
	fold blocked
	equal "$(share_of ';pause;.*(sys_pause|do_sys_poll) ')" 100
	holds "$(samples_of .) >= 2 * 200000000"
}

test_with_tracefs_perf_tells_uninterruptible_waits_and_delays() {
	mount -t tracefs tracefs /sys/kernel/tracing || skip "this kernel has no tracepoints"
	trap 'umount /sys/kernel/tracing' EXIT
	record_waits -- known_waits >truth
	check_known_waits
	fold blocked --where context=uninterruptible
	within_2_percent wait_for_vfork
	equal "$(samples_of sleep_often)" 0
	fold runnable --where context=woken
	holds "$(samples_of '^timed;.*;sleep_often;') > 0"
}
