# shellcheck shell=sh
# What the perf source makes of waits, with more and fewer rights. The exact times are for tests/board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

needs_root() {
	[ "$(id -u)" = 0 ] || skip "only root can choose its rights"
	need_recording
}

fold() {
	run 0 fieldprof export --format folded -e "$@"
}

test_with_tracefs_each_wait_has_its_stack_its_kind_and_its_delay() {
	needs_root
	mount_and_run='mount -t tracefs tracefs /sys/kernel/tracing && exec "$@"'
	unshare -m sh -c "$mount_and_run" sh fieldprof doctor >out 2>&1 || true
	grep -q '^ok  *waits' out || skip "perf cannot use this kernel's tracepoints"
	run 0 unshare -m sh -c "$mount_and_run" sh \
		fieldprof record --source perf -e $TIMER --off-cpu -- known_waits
	fold blocked --where context=uninterruptible
	has out '^timed;.*;wait_for_vfork;_*vfork;'
	lacks out ';sleep_long;.*nanosleep'
	fold blocked --where context=sleep
	has out '^timed;.*;wait_for_lock;.*futex'
	fold runnable --where context=woken
	has out '^timed;.*;sleep_often;'
}

test_an_ordinary_user_gets_times_without_stacks_and_is_told_why() {
	needs_root
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "perf_event_paranoid is not 2"
	run 0 setpriv --bounding-set=-all --inh-caps=-all \
		fieldprof record --source perf -e $TIMER --off-cpu -- sleep 0.1
	has err 'waits have their times but no stacks.*perf_event_paranoid to 1'
	fold blocked
	has out '^sleep;\[no stack\] '
}

test_a_process_that_never_wakes_is_there_with_its_stack() {
	needs_root
	known_waits 1 &
	trap 'kill $!' EXIT
	wait_for test -e ready
	record 0 --source perf --off-cpu -p $! --duration 50ms
	fold blocked
	has out ';sleep_for_good;.*pause'
}

test_a_task_that_took_a_command_s_cpu_has_its_name() {
	needs_root
	cp "$(command -v split)" neighbour
	taskset -c 0 ./neighbour 1000000 &
	trap 'kill $!' EXIT
	wait_for grep -qx neighbour /proc/$!/comm
	record 0 --source perf --off-cpu -T -- taskset -c 0 sleep 0.1
	run 0 fieldprof export --format trace
	has out neighbour
}
