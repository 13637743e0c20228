# shellcheck shell=sh
# Each CPU has counters of its own. These run without --icount, where interrupts come late, so they
# check counts and where samples fall.
. "$TESTS/board/e500/lib.sh"

[ "$(nproc)" -gt 1 ] || skip "the board has one CPU"

test_each_cpu_samples_what_runs_on_it() {
	cp /opt/bin/split zero
	cp /opt/bin/split one
	fieldprof record -a -e cycles -c 1000000 -- \
		sh -c 'taskset 1 ./zero 300 & taskset 2 ./one 300; wait'
	rows cpu,comm,symbol
	has rows '^0,zero,sixty,'
	has rows '^1,one,sixty,'
	lacks rows '^0,one,|^1,zero,'
	pmu_is 0 frozen
}

test_captures_on_different_cpus_each_get_all_counters() {
	start_recording -C0 -e "$(raw_events "$COUNTERS")" -c 10000000
	count -C1 -e task-clock,cycles,instructions,branches,branch-misses --duration 1s
	has_rate instructions 768 10
	equal "$(value instructions 6)" 100.0000
	equal "$(xargs <$MODEL/state)" "$COUNTERS running 0 frozen"
	end_recording
}

test_a_command_s_counters_follow_it_from_cpu_to_cpu() {
	count -e task-clock,instructions -- sh -c 'taskset 1 split 300; taskset 2 split 300'
	holds "$(value task-clock) > 6e8"
	has_rate instructions 768 10
}
