# shellcheck shell=sh
# The module's own driver samples where the time goes.
. "$TESTS/board/e500/lib.sh"

# The run is long beside the first 30 ms, in which the rare event's period falls and few samples weigh much.
test_a_60_30_10_split_shows_in_each_of_three_events() {
	fieldprof record -e cycles,instructions,branch-misses -F 9000 -- split 1500
	rows symbol
	for event in cycles=1024 instructions=768 branch-misses=8; do
		has_split "${event%=*}"
		near "$(column_sum rows "${event%=*}:count") * 1024 / $(column_sum rows cycles:count)" \
			"${event#*=}" "${event#*=} / 50"
	done
}

test_a_fixed_period_is_exact_up_to_the_longest() {
	fieldprof record -a -e cycles -c 123457 -- split 50
	holds "$(total samples) > 400"
	near "$(total samples)" "int($(total counted) / 123457)" 1
	fieldprof record -C0 -e cycles -c 2147483648 --duration 9s
	equal "$(total samples)" 4
	near "$(total counted)" 9e9 9e7
}

# An overflow on the way back to user code, with interrupts off, is taken in user code. And the model
# takes the first instructions of an exception for the user's, so a few of those fall in the programs' start.
test_user_and_kernel_code_are_sampled_apart() {
	needs_user_filter
	seed_urandom
	fieldprof record -e cycles:u,cycles:k -c 100000 -- \
		sh -c 'split 120; dd if=/dev/urandom of=/dev/null bs=64k count=64'
	rows context
	holds "$(cell rows user cycles:u:percent) > 98 && $(cell rows user cycles:u:samples) > 1000"
	holds "$(cell rows kernel cycles:k:percent) > 85 && $(cell rows kernel cycles:k:samples) > 400"
}

test_the_shortest_period_is_throttled_and_the_board_lives() {
	fieldprof record -e cycles -c 100 -- split 50
	holds "$(total throttled) > 0"
	near "$(total count)" "$(total counted)" "$(total counted) / 20"
}

test_a_group_s_samples_carry_its_counts() {
	fieldprof record -C0 -e '{cycles,instructions,branches}:S' -c 100000 -- taskset 1 split 50
	rows symbol
	for function in sixty thirty ten; do
		cycles=$(cell rows $function cycles:count)
		near "$(cell rows $function instructions:count) / $cycles" 0.75 0.001
		near "$(cell rows $function branches:count) / $cycles" 0.125 0.001
	done
}

test_a_group_may_fill_the_counters_and_no_more() {
	fieldprof record -a -e "{$(raw_events "$COUNTERS")}:S" -c 100000 -- true
	run 1 fieldprof record -a -e "{$(raw_events $((COUNTERS + 1)))}:S" -c 100000 -- true
	has err 'too few free counters'
	pmu_is 0 frozen
}

test_a_group_follows_the_children_of_a_command() {
	fieldprof record -e '{cycles,instructions}:S' -- sh -c 'split 300; true'
	rows symbol
	near "$(cell rows sixty IPC)" 0.75 0.02
}

test_samples_have_their_stacks() {
	fieldprof record -g -e instructions -c 200000 -- awkward syscall
	fieldprof export --format folded -o stacks
	grep sys_getppid stacks >calls
	equal "$(grep -Evc '^awkward;[^[].*;main;system_calls;_*getppid;.*sys_getppid' calls)" 0
}
