# shellcheck shell=sh
# qemu-biglittle with --bad-pmu wrong-irq: the interrupt reaches CPU 0, and never the A72.
. "$TESTS/board/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

SILENT='cycles counts on CPU 1 but never interrupts'

# The emulator runs the CPUs in turn. The kernel would take that for slow interrupts, and throttle.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

test_doctor_names_the_silent_kind_of_core() {
	run 1 fieldprof doctor
	has out '^ok +pmu +.* on CPU 0 '
	has out "^FAULT +pmu +$SILENT: every Cortex-A72 is silent"
}

test_the_default_becomes_the_timer_only_if_the_silent_cpu_matters() {
	run 0 fieldprof record -- taskset -c 1 split 50
	has err "$SILENT; sampling with the timer"
	holds "$(total samples) >= 45"
	run 0 fieldprof record -C 0 -F 100 --duration 2s
	lacks err timer
}

test_a_named_event_stays_and_the_fault_is_told_once() {
	run 0 fieldprof record -a -e cycles -F 100 --duration 3s
	equal "$(grep -c "$SILENT" err)" 1
	fieldprof report | lacks - cpu-clock
}

# Kept to CPU 0, record cannot try the other beforehand.
test_a_running_recording_changes_to_the_timer_within_two_seconds() {
	for source in $SOURCES; do
		run 0 taskset -c 0 fieldprof record --source "$source" -a -g -F 200 -- \
			sh -c 'sleep 2; cp err early; taskset -c 1 split 50'
		has early "$SILENT; sampling with the timer"
		rows cpu,comm
		near "$(cell rows 1,split cpu-clock:samples)" 10 3
		fieldprof report | has - "^# Note +$SILENT"
		fieldprof export --format folded -e cpu-clock | has - '^split;.*;main;sixty '
	done
}

test_the_collector_changes_over_when_a_silent_cpu_comes_online() {
	set_cpu_1 0
	start_collector --dir d --no-stacks --window 1s
	sleep 2
	lacks log timer
	set_cpu_1 1
	sleep 2
	has log "$SILENT; sampling with the timer"
	sleep 4
	stop_collector
	fieldprof report --since 2s d >last
	has last "^# Note +$SILENT"
	fieldprof report --format csv --sort comm --since 2s d >rows
	holds "$(column_sum rows cpu-clock:samples) > 2 * 97"
}
