# shellcheck shell=sh
# Two kinds of core: CPU 0 is a Cortex-A53, and CPU 1 a Cortex-A72.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

# The emulator runs the CPUs in turn. The kernel would take that for slow interrupts, and throttle.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

LITTLE=armv8_cortex_a53
BIG=armv8_cortex_a72
# Runs for 400 ms, and moves to the big core about half way.
# shellcheck disable=SC2016 # for the inner shell
MOVER='(sleep 0.2; taskset -p 2 $$ >/dev/null) & exec split 400'

record_mover() {
	run 0 fieldprof record -F 5000 "$@" -- taskset 1 sh -c "$MOVER"
}

is_one_merged_table() {
	rows cpu,symbol
	holds "$(cell rows 0,sixty cycles:samples) > 200 && $(cell rows 1,sixty cycles:samples) > 200"
	both=$(($(cell rows 0,sixty cycles:count) + $(cell rows 1,sixty cycles:count)))
	rows symbol
	equal "$(head -n 1 rows | grep -o 'cycles[^,]*:percent')" cycles:percent
	equal "$(grep -c '^sixty,' rows)" 1
	equal "$(cell rows sixty cycles:count)" "$both"
	near "$(column_sum rows cycles:percent)" 100 0.02
	near "$(share sixty) / $(share thirty)" 2 0.3
}

test_a_program_that_moves_gives_one_table() {
	for source in $SOURCES; do
		record_mover --source "$source" -e cycles
		is_one_merged_table
		# While one CPU has the emulator, the other's clock runs on wherever it stands, as in an exit.
		rows symbol --where dso=split
		near "$(share sixty)" 60 4
		record_mover --source "$source" -e cycles -a
		is_one_merged_table
	done
}

test_a_group_is_sampled_on_both_kinds_of_core() {
	for how in '--source kmod -a' '--source perf -a' '--source perf'; do
		# shellcheck disable=SC2086 # a list
		record_mover $how -e '{cycles,instructions,page-faults}:S'
		is_one_merged_table
		near "$(cell rows sixty instructions:count) / $(cell rows sixty cycles:count)" 1 0.03
	done
}

test_per_pmu_splits_the_table() {
	record_mover -e cycles
	rows symbol
	both=$(cell rows sixty cycles:count)
	rows symbol --per-pmu
	for pmu in $LITTLE $BIG; do
		near "$(column_sum rows "$pmu/cycles/:percent")" 100 0.02
	done
	equal $(($(cell rows sixty $LITTLE/cycles/:count) + $(cell rows sixty $BIG/cycles/:count))) \
		"$both"
}

test_a_raw_code_is_not_merged() {
	record_mover -e r11
	rows cpu
	lacks rows ',r11:'
	equal "$(cell rows 0 $LITTLE/r11/:percent),$(cell rows 0 $BIG/r11/:percent)" 100.0000,
	equal "$(cell rows 1 $LITTLE/r11/:percent),$(cell rows 1 $BIG/r11/:percent)" ,100.0000
}

test_an_event_that_one_core_lacks_is_named_and_blank_there() {
	for how in '--source kmod' '--source kmod -a' '--source perf' '--source perf -a'; do
		# shellcheck disable=SC2086 # a list
		record_mover $how -e cycles,EXT_SNOOP
		has err "Cortex-A72 \($BIG\) cannot count EXT_SNOOP"
		rows cpu
		holds "$(cell rows 1 cycles:count) > 0"
		equal "$(cell rows 0 EXT_SNOOP:count),$(cell rows 1 EXT_SNOOP:count)" 0,
		rows pmu
		holds "$(cell rows $BIG cycles:count) > 0"
		equal "$(cell rows $LITTLE EXT_SNOOP:count),$(cell rows $BIG EXT_SNOOP:count)" 0,
	done
}

# stat_field NAME NUMBER: from the CSV in ./counts.
stat_field() {
	awk -F, -v name="$1" -v field="$2" '$3 == name { print $field }' counts
}

# A cycle is a nanosecond, so both core types together have as many as the task's clock.
test_the_collector_counts_a_program_on_both_kinds_of_core() {
	taskset 1 sh -c "until [ -e go ]; do sleep 0.1; done; $MOVER" &
	start_collector --dir d -e cpu-clock -M ipc --textfile f.prom -p $!
	: >go
	wait "$collector"
	near "$(sed -n 's/^fieldprof_events_total{.*event="instructions".*} //p' f.prom)" 410e6 30e6
}

test_stat_adds_both_kinds_of_core_once() {
	for source in $SOURCES; do
		for events in cycles,task-clock '{cycles,task-clock}'; do
			fieldprof stat --source "$source" --format csv -o counts -e "$events" -- \
				taskset 1 sh -c "$MOVER"
			near "$(stat_field task-clock 4)" 410e6 20e6
			near "$(stat_field cycles 4) / $(stat_field task-clock 4)" 1 0.005
			near "$(stat_field cycles 6)" 100 0.1
		done
	done
}

test_stat_gives_no_kind_of_core_the_counts_or_the_time_of_the_other() {
	for source in $SOURCES; do
		count --source "$source" -e r11,task-clock -- taskset 1 sh -c "$MOVER"
		near "($(value cortex-a53/r11/) + $(value cortex-a72/r11/)) / $(value task-clock)" 1 0.005
	done
	count -a -M frontend_stall_share -- split 50
	lacks counts ',cycles,'
	near "$(value cortex-a53/cycles/) / $(value cortex-a53/cycles/ 1)" 1e9 2e7
}
