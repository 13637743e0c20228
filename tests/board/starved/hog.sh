# shellcheck shell=sh
# A collector that a real-time task keeps from running for some seconds. The board has one CPU.
# shellcheck source=tests/board/starved/lib.sh
. "$TESTS/board/starved/lib.sh"

# The handler's 10,000 instructions, or 16,000 on an e500, with the interrupt's own and a tick.
MOST_TAKEN_NS=30000
[ "$BOARD" != qemu-e500 ] || MOST_TAKEN_NS=45000

# The policy, the real-time priority and the nice value.
priority_of() {
	awk '{ print $41, $40, $19 }' "/proc/$1/stat"
}

test_a_hog_without_tables_loses_no_sample_and_is_not_held_up() {
	start_idle
	cp /opt/bin/rt_hog .
	./rt_hog 4000 >taken_ns
	rm rt_hog
	fieldprof mark --dir d woken
	equal "$(priority_of "$collector")" '0 0 0'
	stop_collector

	holds "$(cat taken_ns) < $MOST_TAKEN_NS"
	nothing_is_lost
	near "$(hog_samples)" 388 40
	equal "$(hog_samples --where mark=woken)" "$(hog_samples)"
	near "$(starved_s)" 3.5 0.6
	fold_folder --sysroot /opt/bin
	holds "$(share_of "$HOG_STACK" '^rt_hog;') > 90"
}

test_samples_land_in_the_seconds_of_their_time() {
	start_idle
	starve_by rt_hog 6000
	stop_collector
	holds "$(steady_seconds) >= 4"
	holds "$(awk -F, 'NR > 1 && $4 > 1.6' steps | wc -l) == 0"
}

# PREEMPT_RT gives the module no reference on the files of a real-time task.
test_a_hog_that_has_exited_is_still_named() {
	start_idle
	starve_by rt_hog 2500
	stop_collector
	fold_folder
	holds "$(share_of "$HOG_STACK" '^rt_hog;') > 90"
}

# The emulated core counts cycles when it is idle too, but not those of user code.
test_the_module_holds_the_rate_of_a_hog_that_starts_on_an_idle_board() {
	needs_user_filter
	start_idle -e cycles:u
	rt_hog 300
	sleep 5
	rt_hog 6000
	stop_collector
	nothing_is_lost
	holds "$(event_total d max_period) >= 8 * $(event_total d min_period)"
	holds "$(hog_samples) > 6.3 * 60 && $(hog_samples) < 6.3 * 155 + 500"
	holds "$(steady_seconds) >= 3"
	equal "$(event_total d throttled)" 0
	lacks log 'fewer samples'
}

test_with_off_cpu_the_hog_has_one_run_and_every_second() {
	start_idle --off-cpu
	rt_hog 6000
	stop_collector
	nothing_is_lost
	holds "$(steady_seconds) >= 4"
	fieldprof report --waits d | has - '^(6\.0|5\.99)[0-9]* s +rt_hog ran'
}

test_the_perf_source_counts_what_it_loses() {
	needs_perf_source
	pad_stacks
	start_idle --source perf
	rt_hog 6000
	stop_collector
	near "$(event_total d samples) + $(lost)" "$(event_total d counted) / $(event_total d max_period)" 30
	near "$(starved_s)" 5.5 0.6
}

test_a_board_that_is_only_busy_starves_nobody() {
	start_idle
	for _ in $(seq 40); do
		timeout 4 split 100000 &
	done
	sleep 6
	stop_collector
	equal "$(starved_s)" 0
}
