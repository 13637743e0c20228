# shellcheck shell=sh
# qemu-arm with --bad-pmu no-irq: the kernel lets the PMU count, and refuses to sample with it.

test_doctor_asks_for_the_interrupt() {
	run 1 fieldprof doctor
	has out '^FAULT +pmu +the PMU counts but has no interrupt'
}

test_the_default_becomes_the_timer() {
	run 0 fieldprof record -- true
	has err 'no working PMU.*sampling on a timer'
}
