# shellcheck shell=sh
# doctor on a sound board, and on one whose counters are in another's hands.
. "$TESTS/board/lib.sh"

test_doctor_finds_nothing_on_a_sound_board() {
	run 0 fieldprof doctor
	equal "$(grep -v ' waits ' out | grep -c '^ok') $(tail -n 1 out)" '8 0 faults, 0 warnings'
	has out '^ok +internals .*tests: page-faults, cpu-clock, task counts, idle, cycles, restart$'
	case $BOARD in qemu-e500) counters=4 ;; *) counters=7 ;; esac
	has out "counters +all $counters are free"
}

# The kernel's own symbols say how it was built.
test_doctor_says_what_off_cpu_can_tell() {
	fieldprof doctor >out || true
	if grep -q ' tracepoint_probe_register$' /proc/kallsyms; then
		has out '^ok +waits .*the delay after a wake-up, and the waker'
	elif grep -q ' proc_pid_schedstat$' /proc/kallsyms; then
		has out '^note +waits .*the delay after a wake-up, but not the waker'
		has out 'fix: +For the waker, .*CONFIG_TRACEPOINTS'
	else
		has out '^note +waits .*tells neither'
		has out 'fix: +For the delay, build .*CONFIG_SCHED_INFO.*CONFIG_TRACEPOINTS'
	fi
}

# Under the default limit, the module slows down before the kernel would throttle it.
test_doctor_finds_that_the_module_notices_the_kernel_s_throttling() {
	trap 'echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate' EXIT
	echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
	run 1 fieldprof doctor
	has out '^ok +internals .* throttling'
}

# A group with :S never shares its counters.
test_doctor_and_record_notice_counters_that_someone_else_holds() {
	case $BOARD in
	qemu-e500) group=cycles,r2,r3,r4 ;;
	*) group=cycles,r1,r2,r3,r4,r5,r6 ;;
	esac
	start_recording -a -e "{$group}:S" -c 100000000
	trap end_recording EXIT
	run 1 fieldprof doctor
	has out '^FAULT +counters +all counters on CPU 0 are in use'
	has out "fieldprof \(PID $recorder\)"

	run 0 fieldprof record -o default.data -- split 20
	has err 'cycles gets no counter on CPU 0; sampling with the timer instead'
	holds "$(event_total default.data samples) >= 15"
	run 0 fieldprof record -o named.data -a -e cycles --duration 1500ms
	equal "$(grep -c 'cycles gets no counter on CPU 0$' err)" 1
}

test_doctor_counts_the_counters_that_are_left() {
	start_recording -a -e cycles,r2 -c 100000000
	trap end_recording EXIT
	run 0 fieldprof doctor
	has out '^warning +counters +2 of the [47] counters on CPU 0 are in use'
	has out '^ok +pmu'
}
