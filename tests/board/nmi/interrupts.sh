# shellcheck shell=sh
# With the PMU's interrupt as an NMI, which lands inside other handlers.
. "$TESTS/board/lib.sh"

test_hardirq_work_is_not_charged_to_the_program() {
	load_burner irq=hard
	fieldprof record -a -F 5000 -- split 300
	rows comm,context,dso
	near "$(share '[hardirq],hardirq,[burner]')" 24 4
	near "$(share split,user,split)" 74 4
	lacks rows '^split,[a-z]*,\[burner\]'
}

test_a_task_in_the_kernel_is_not_taken_for_an_interrupt() {
	load_burner
	fieldprof record -F 5000 -- sh -c 'echo 100 >/sys/module/burner/parameters/spin_ms'
	rows context
	holds "$(share kernel) > 95"
}

test_samples_that_interrupt_a_handler_are_counted_as_lost() {
	fieldprof record -a -e cycles:50021,page-faults:1 -- \
		sh -c 'for i in 1 2 3 4 5 6 7 8 9; do dd if=/dev/zero of=/dev/null bs=16M count=1; done'
	holds "$(total lost) > 0"
	near "$(total samples) + $(total lost)" "int($(total counted) / 50021)" 1
}
