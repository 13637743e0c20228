# shellcheck shell=sh
# Nothing is lost silently, and no count wraps. An idle emulated core counts a cycle a nanosecond.
. "$TESTS/board/lib.sh"

# Or the kernel would lower its limit on the rate within a test.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

test_a_live_count_passes_32_bits() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e cycles -c 50000000 --duration 9s
		near "$(total counted)" 9e9 9e7
		near "$(total samples)" "int($(total counted) / 50000000)" 1
		equal "$(total count)" $(($(total samples) * 50000000))
	done
}

test_recorded_plus_lost_is_all_that_was_counted() {
	keep_interrupts_prompt
	for source in $SOURCES; do
		start_recording --source "$source" -a -e cycles -c 50000
		kill -STOP "$recorder"
		# The module's ring and socket hold four times as many samples as perf's ring.
		if [ "$source" = kmod ]; then split 1900; else split 1500; fi
		kill -CONT "$recorder"
		split 50
		end_recording
		holds "$(total lost) > 1000 && $(total samples) > 5000"
		near "$(total samples) + $(total lost)" "int($(total counted) / 50000)" 1
		fieldprof report | has - "^# Note +cycles: lost $(total lost) of"
	done
}

test_periods_that_pass_with_interrupts_off_are_not_skipped() {
	# shellcheck disable=SC2119 # it needs no parameter
	load_burner
	events=cpu-clock
	# The kernel's driver freezes an e500's counters meanwhile.
	[ "$BOARD" = qemu-e500 ] && ! own_counters || events="$events cycles"
	for event in $events; do
		# shellcheck disable=SC2016 # for the inner shell
		fieldprof record -e "$event" -- \
			sh -c 'for i in $(seq 20); do echo 10 >/sys/module/burner/parameters/deaf_ms; done'
		near "$(total count)" "$(total counted)" 5e6
		rows context
		near "$(cell rows kernel "$event:count")" 2.05e8 1e7
	done
}

# An e500 freezes its counters from an overflow to the handler's end: 1.3% of this period.
test_a_cpu_that_has_stopped_its_tick_is_not_throttled() {
	for event in cycles cpu-clock; do
		fieldprof record -a -e $event -c 400000 --duration 2s
		equal "$(total throttled)" 0
		near "$(total samples)" 5000 100
	done
}

test_the_shortest_period_is_throttled_and_says_so() {
	fieldprof record -a -e cycles -c 100 -- split 200
	holds "$(total throttled) > 0"
	fieldprof report | has - '^# Note +cycles: throttled [0-9]+ times?,'
	near "$(total count)" "$(total counted)" "$(total counted) / 20"
	rows symbol
	near "$(share sixty) / $(share thirty)" 2 0.3
}

test_more_events_than_counters_are_shown_as_multiplexed() {
	[ "$BOARD" = qemu-e500 ] || skip "the emulated ARM cores count too few events"
	fieldprof record -a -e r1,r2,r3,r4,r5,r6 --duration 1s
	fieldprof report | has - '^# Note +r6: multiplexed'
	near "$(total running)" 66.7 3
}

test_kill_9_leaves_every_whole_window() {
	start_recording -a -e cycles -c 10000000
	sleep 25
	kill -KILL "$recorder"
	wait_for captures_are 0
	near "$(total samples)" 2000 10
	fieldprof report | has - '^# Duration +20\.0'
}
