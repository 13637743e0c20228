# shellcheck shell=sh
# The module's own driver counts what it was asked to, at the model's rates.
. "$TESTS/board/e500/lib.sh"

test_each_event_counts_at_its_rate() {
	for target in -- -C0; do
		count -e task-clock,cycles,instructions,branches,branch-misses $target split 50
		for rate in cycles=1024 instructions=768 branches=128 branch-misses=8; do
			has_rate "${rate%=*}" "${rate#*=}"
			equal "$(value "${rate%=*}" 6)" 100.0000
		done
	done
}

test_the_core_s_last_code_counts_and_the_next_is_refused() {
	last=$(printf r%x $((CODES - 1)))
	count -e "task-clock,$last" -- split 20
	has_rate "$last" $((2 * CODES - 1)) 0.5
	run 1 fieldprof stat -e "$(printf r%x "$CODES")" -- true
	has err 'this core has no such event'
}

test_generic_names_mean_what_they_do_to_the_kernel_s_driver() {
	needs_kernel_driver
	names='cache-misses L1-dcache-loads L1-dcache-stores L1-dcache-prefetches L1-icache-loads
		L1-icache-load-misses dTLB-loads dTLB-load-misses branch-loads branch-load-misses'
	[ "$CORE" = e6500 ] || names="$names stalled-cycles-frontend stalled-cycles-backend"
	events=task-clock,$(echo "$names" | xargs | tr ' ' ,)

	count --source perf -C0 -e "$events" --duration 200ms
	for name in $names; do
		echo "$name $(value "$name")*1024/$(value task-clock)"
	done >rates
	count -C0 -e "$events" --duration 200ms
	while read -r name rate; do
		has_rate "$name" "$rate" 0.7
	done <rates
}

test_user_and_kernel_code_are_counted_apart() {
	needs_user_filter
	seed_urandom
	count -e cycles,cycles:u,cycles:k -- split 50
	holds "$(value cycles:u) / $(value cycles) > 0.9"
	near "($(value cycles:u) + $(value cycles:k)) / $(value cycles)" 1 0.002
	count -e cycles,cycles:u,cycles:k -- dd if=/dev/urandom of=/dev/null bs=64k count=16
	holds "$(value cycles:k) / $(value cycles) > 0.9"
	near "($(value cycles:u) + $(value cycles:k)) / $(value cycles)" 1 0.002
}

# The model's durations are spread evenly up to 1024 cycles. These two are codes 76 and 77.
test_threshold_events_get_their_thresholds_and_their_counters() {
	[ "$CORE" != e6500 ] || skip "the e6500 has no thresholds"
	load='DLFB_LOAD_MISS_CYCLES/threshold=32,threshold_multiplier=4,name=load/'
	fetch='ILFB_FETCH_MISS_CYCLES/threshold=48,name=fetch/'
	count -e "task-clock,cycles,$load,instructions,$fetch" -- split 50
	has_rate load '153 * (1024 - 32 * 16) / 1024'
	has_rate fetch '155 * (1024 - 48) / 1024'
	equal "$(value load 6) $(value fetch 6)" '100.0000 100.0000'

	count -e task-clock,r4c,r4d,r4e -- split 100
	for code in 4c 4d 4e; do
		has_rate r$code $((2 * 0x$code + 1))
		near "$(value r$code 6)" 66.7 6
	done
	run 1 fieldprof stat -e r100000001 -- true
	has err 'this core has no such event'
}

test_a_count_passes_32_bits() {
	count -C0 -e task-clock,cycles,instructions --duration 10s
	near "$(value cycles)" 1e10 1e7
	has_rate cycles 1024 0.01
	has_rate instructions 768 0.01
}

test_more_events_than_counters_take_turns() {
	events=$(raw_events $((COUNTERS + 2)))
	for target in -- -C0; do
		count -e "task-clock,$events" $target split 150
		for event in $(echo "$events" | tr , ' '); do
			has_rate "$event" $((2 * 0x${event#r} + 1))
			near "$(value "$event" 6)" "100 * $COUNTERS / ($COUNTERS + 2)" 6
		done
	done
}

test_a_command_is_counted_with_its_children_and_without_others() {
	split 200 &
	count -e task-clock,cycles -- sh -c 'split 30; split 30; sleep 0.1'
	near "$(value cycles)" 68e6 8e6
	has_rate cycles 1024
}

test_metrics_that_do_not_fit_stay_with_the_module_and_say_so() {
	run 0 fieldprof stat -e "$(raw_events "$COUNTERS")" -M IPC -o text -- split 100
	has err 'as a \{group\}; they count separately'
	has text '^# Source +kmod'
	has text '^IPC +0\.7[45]'
}

test_counters_that_the_kernel_never_programs_are_not_shown_as_zero() {
	trap 'echo N >$MODEL/drop_kernel_writes; clean_up' EXIT
	echo Y >$MODEL/drop_kernel_writes
	count --source perf -e task-clock,cycles,branches -- split 20 2>err
	equal "$(value cycles) $(value branches)" 'n/a n/a'
	holds "$(value task-clock) >= 2e7"
	has err 'cycles stays at zero'
}
