# shellcheck shell=sh
# Waits whose lengths the program has measured itself.
. "$TESTS/board/lib.sh"

# off_cpu_ns PATTERN: blocked and runnable together, in the stacks of ./stacks that match.
off_cpu_ns() {
	awk -v part="$1" '$0 ~ part { ns += $NF } END { printf "%.0f\n", ns }' stacks
}

fold_waits() {
	for event in blocked runnable; do
		fieldprof export --format folded -e $event "$@"
	done >stacks
}

is_known() {
	truth=$(sed -n "s/^$1 //p" truth)
	echo "$1: $2 ns, and $truth by the program's clocks"
	near "$2" "$truth" "0.02 * $truth"
}

# thread_cell NAME COLUMN: from the threads' rows of --waits in ./waits.
thread_cell() {
	grep -e ^kind -e "^thread,$1," waits >threads
	column_sum threads "$2"
}

check_known_waits() {
	fold_waits --where comm=timed
	for function in sleep_long sleep_often sleep_and_migrate wait_for_vfork wait_for_lock be_preempted; do
		is_known $function "$(off_cpu_ns ";${function}[; ]")"
	done
	fieldprof report --waits --format csv --where comm=timed >waits
	is_known life "$(($(thread_cell timed running_ns) + $(thread_cell timed runnable_ns) + $(thread_cell timed blocked_ns)))"
}

test_known_sleeps_lock_waits_and_preemptions_are_within_2_percent() {
	for source in $SOURCES; do
		pad_stacks
		fieldprof record --source "$source" --off-cpu -- known_waits >truth
		check_known_waits
	done
}

test_waits_at_one_place_keep_their_own_callers() {
	# The first run makes the tables, without which the module remembers no stack.
	fieldprof record --source kmod --off-cpu -- same_place >truth
	fieldprof record --source kmod --off-cpu -- same_place >truth
	fold_waits
	while read -r chain _; do
		is_known "$chain" "$(off_cpu_ns ";main;$chain;")"
	done <truth
}

test_waits_are_shared_among_short_windows_and_their_kinds_are_told_apart() {
	fieldprof record -a --off-cpu --window 20ms -- known_waits >truth
	check_known_waits
	rows context --where comm=timed
	is_known wait_for_lock "$(cell rows lock blocked:count)"
	holds "$(cell rows uninterruptible blocked:count) >= 50e6"
	holds "$(cell rows preempted runnable:count) >= 49e6"
	# It runs until it exits, and is reaped before it leaves the CPU.
	fieldprof report --waits --format csv --where comm=timed >waits
	has waits '^run,timed,known_waits,.*,work_for,'
	lacks waits '^[a-z]*,timed,timed,'
}

test_sleepers_do_not_drown_a_report_of_the_whole_system() {
	known_waits 50 &
	trap 'kill $!' EXIT
	wait_for test -e ready
	fieldprof record -a --off-cpu -- known_waits >truth
	fold_waits
	lacks stacks sleep_for_good
	holds "$(share_of '^(timed|rival);') > 40"
	fold_waits --where pid=$!
	near "$(off_cpu_ns sleep_for_good) / 50" "$(fieldprof report --format json | sed -n 's/^"duration": \(.*\),/\1e9/p')" 1e6
}
