# shellcheck shell=sh
# Without --icount, the emulated Cortex-A15 takes the event 'instructions' and never counts it.

test_doctor_finds_no_fault_in_the_module_when_time_is_uneven() {
	fieldprof doctor >out || true
	has out '^ok +internals'
}

test_doctor_and_record_notice_an_event_that_stays_at_zero() {
	[ "$BOARD" = qemu-arm ] || skip "no event of this board is stuck at zero"
	fieldprof doctor >out || true
	has out '^warning +pmu +instructions stays at zero on CPU'
	run 0 fieldprof record -a -e instructions --duration 1500ms
	has err '^fieldprof: instructions stays at zero on CPUs 0-1'
}
