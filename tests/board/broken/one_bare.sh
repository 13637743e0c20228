# shellcheck shell=sh
# qemu-biglittle with --bad-pmu no-node: the kernel gives CPU 1 no PMU, and says nothing.
. "$TESTS/board/lib.sh"

BARE='cycles has no PMU on CPU 1'

test_doctor_names_the_cpu_that_is_left_out() {
	run 1 fieldprof doctor
	has out "^FAULT +pmu +$BARE"
}

test_the_default_becomes_the_timer_and_sees_that_cpu() {
	run 0 fieldprof record -a -- taskset -c 1 split 50
	has err "$BARE; sampling with the timer"
	rows cpu,comm
	near "$(cell rows 1,split cpu-clock:samples)" 50 8
}

test_a_named_event_is_told_of_it() {
	fieldprof record -a -e cycles -- true 2>err || true
	has err "$BARE; "
	lacks err 'with the timer instead'
}
