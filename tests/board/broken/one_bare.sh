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

# The emulator has a cycle for each nanosecond, busy or not.
test_stat_names_the_cpu_that_its_counts_are_of() {
	for source in $SOURCES; do
		count --source "$source" -a -- taskset -c 1 split 100
		lacks counts ',(cycles|instructions|IPC|GHz),'
		near "$(value task-clock) / $(value cpu0/cycles/)" 2 0.05
		near "$(value cpu0/GHz/)" 1 0.02
		equal "$(value cpu0/GHz/ 6)" 100.0000
	done
	count -a --per-cpu -M GHz -- split 20
	equal "$(value GHz 2)" 0
	count -C 0 -M GHz -- split 20
	near "$(value GHz)" 1 0.02
}

test_a_command_that_keeps_to_the_other_cpu_is_not_counted_as_zero() {
	for source in $SOURCES; do
		taskset -c 1 fieldprof stat --source "$source" -e cycles --format csv -o counts -- split 20
		equal "$(value cycles)" n/a
	done
}

test_the_collector_names_the_cpu_that_its_metrics_are_of() {
	fieldprof collect --dir d --no-stacks --window 1s --textfile f.prom --duration 2s
	lacks f.prom '"(cycles|instructions|IPC|GHz)"'
	near "$(sed -n 's|^fieldprof_metric{name="cpu0/GHz/"} ||p' f.prom)" 1 0.02
	fieldprof report --format csv --timeline 1h d >steps
	lacks steps ',(IPC|GHz),'
	near "$(column_sum steps cpu0/GHz/)" 1 0.02
}
