# shellcheck shell=sh
# Samples fall where the time goes, at the rate or period that was asked for.
. "$TESTS/board/lib.sh"

check_split() {
	rows symbol
	near "$(share sixty)" 60 2
	near "$(share thirty)" 30 2
	near "$(share ten)" 10 2
}

test_a_60_30_10_split_is_within_2_points_by_both_sources() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -F 9000 -- split 600
		check_split
		fieldprof report | has - "^# Source +$source"
	done
}

# On PREEMPT_RT the board may idle for 20 ms beside the run, and an emulated one counts cycles then.
test_the_split_is_the_same_for_the_whole_system() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -F 9000 -- split 1500
		check_split
	done
}

test_the_module_is_the_default_source() {
	run 0 fieldprof record -- true
	has err 'source kmod'
}

# The share of control() in the loop.
control_share() {
	fieldprof record -a "$@" -- control_loop "${CYCLES:-8000}"
	fieldprof report --format csv --sort symbol | awk -F, '
		$1 == "control" { control = $3 }
		$1 == "rest" { rest = $3 }
		END { print 100 * control / (control + rest) }'
}

# A fixed period sees one function alone, unless it falls on the edge between the two.
locks() (
	share=$(CYCLES=500 control_share -e cpu-clock -c 200000)
	holds "$share < 5 || $share > 95"
)

# Jitter moves the phase by a random walk, which leaves a standard deviation of about 1 point.
test_jitter_gives_a_loop_at_the_sampling_rate_its_true_share() {
	locks || locks || locks || locks
	near "$(control_share -e cpu-clock -F 5000)" 30 5
	near "$(control_share -e cycles -F 5000)" 30 5
}

test_the_default_rate_is_997() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -- split 400
		near "$(total samples)" 399 20
	done
}

# The probe's spinning makes no page faults, so the first period is 1: thousands a second.
test_the_rate_holds_for_an_event_that_the_first_period_does_not_suit() {
	fieldprof record -a -e page-faults -F 500 --duration 3s -- \
		sh -c 'while :; do dd if=/dev/zero of=/dev/null bs=8M count=1 2>/dev/null; split 100; done'
	holds "$(total counted) > 20 * 1500"
	holds "$(total samples) > 1000 && $(total samples) < 1500 * 2 + 2000"
	near "$(total count)" "$(total counted)" "$(total counted) / 50"
}

# A command shares each CPU's periods with other tasks, so only the whole has no remainder.
test_a_fixed_period_is_exact() {
	keep_interrupts_prompt
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e cycles -c 123457 -- split 100
		equal "$(total min_period) $(total max_period)" '123457 123457'
		near "$(total samples)" "int($(total counted) / 123457)" 1
		fieldprof record --source "$source" -a -e page-faults -c 7 -- split 1
		equal "$(total samples)" $(($(total counted) / 7))
	done
}

test_jitter_leaves_the_sum_of_periods_right() {
	fieldprof record -F 9000 -- split 300
	near "$(total count)" "$(total counted)" "$(total counted) / 100"
}

# kernel_share SOURCE COMMAND...
kernel_share() {
	source=$1
	shift
	fieldprof record --source "$source" -e cycles:u,cycles:k -c 200000 -- "$@"
	rows dso >&2
	echo "100 / (1 + $(column_sum rows cycles:u:count) / (1 + $(column_sum rows cycles:k:count)))"
}

test_user_and_kernel_code_are_sampled_apart() {
	needs_user_filter
	seed_urandom
	for source in $SOURCES; do
		holds "$(kernel_share "$source" split 100) < 5"
		holds "$(kernel_share "$source" dd if=/dev/urandom of=/dev/null bs=64k count=64) > 95"
	done
}

# The model's rates for 1024 cycles are 768, 128 and 8.
test_four_e500_events_are_sampled_side_by_side() {
	[ "$BOARD" = qemu-e500 ] || skip "only the e500 model samples other events than cycles"
	fieldprof record -e CPU_CLK,COMPLETED_INSNS,BRANCHES_FINISHED,BRANCHES_MISPREDICTED -F 2000 \
		-- split 600
	rows symbol
	cycles=$(column_sum rows CPU_CLK:count)
	for event in CPU_CLK=1024 COMPLETED_INSNS=768 BRANCHES_FINISHED=128 BRANCHES_MISPREDICTED=8; do
		near "$(column_sum rows "${event%=*}:count") * 1024 / $cycles" "${event#*=}" "${event#*=} / 30"
		near "$(cell rows sixty "${event%=*}:percent")" 60 5
	done
	fieldprof report | has - "^# Core +$(grep -Eom1 'e500(v2|mc)' /proc/cpuinfo)\$"
}
