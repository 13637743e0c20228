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

test_an_inlined_helper_is_named_after_the_function_that_it_is_in() {
	needs_root
	cat >app.c <<-'END'
		static inline __attribute__((always_inline)) void burn(long rounds)
		{ for (volatile long i = 0; i < rounds; i++); }
		__attribute__((noipa)) void compress_log(void) { burn(100000000); }
		int main(void) { compress_log(); return 0; }
	END
	run 0 gcc -O2 -g -o app app.c
	record 0 --source perf --off-cpu -- ./app
	run 0 fieldprof report --waits --where symbol=burn
	has out 'mostly in compress_log > burn'
	csv --waits --where symbol=compress_log
	columns kind function inlined_function | has - '^run compress_log burn$'
	run 0 fieldprof report --waits --no-inline
	has out 'mostly in compress_log'
	lacks out burn
}
