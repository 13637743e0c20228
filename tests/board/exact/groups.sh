# shellcheck shell=sh
# Groups of events, and samples that carry the counts of a whole group (:S).
. "$TESTS/board/lib.sh"

GROUP='{cycles,instructions}:S'
IPC=1
[ "$BOARD" != qemu-e500 ] || IPC=0.75

# total_of EVENT MEMBER: as total, for any event.
total_of() {
	fieldprof report --format json --sort cpu 2>/dev/null |
		sed -n "/^  {\"event\": \"$1\"/{s/.*\"$2\": \([^,}]*\).*/\1/p;q;}"
}

# ipc_is_right FUNCTION...
ipc_is_right() {
	rows symbol
	for function in "$@"; do
		holds "$(cell rows "$function" cycles:samples) >= 1000"
		holds "$(cell rows "$function" instructions:samples) >= 1000"
		near "$(cell rows "$function" instructions:count) / $(cell rows "$function" cycles:count)" \
			$IPC "$IPC * 0.03"
		near "$(cell rows "$function" IPC)" $IPC "$IPC * 0.03"
	done
}

# record_split RECORD_OPTION...: long enough for a thousand samples in its shortest function.
record_split() {
	run 0 fieldprof record -F 10000 "$@" -- split 1400
	ipc_is_right sixty thirty ten
}

test_ipc_by_function_from_two_sampled_events() {
	[ "$BOARD" = qemu-e500 ] || skip "the emulated ARM cores do not sample instructions on time"
	for source in $SOURCES; do
		record_split --source "$source" -e cycles,instructions
		record_split --source "$source" -e cycles,instructions -a
	done
}

test_ipc_by_function_from_a_group_on_whole_cpus() {
	for source in $SOURCES; do
		record_split --source "$source" -e "$GROUP" -a
		equal "$(total_of instructions samples)" "$(total_of cycles samples)"
	done
}

test_ipc_by_function_from_a_group_on_a_command() {
	record_split -e "$GROUP"
	has err 'source kmod'
	needs_perf_source
	record_split --source perf -e "$GROUP"
	has err 'does not follow new threads and children'
}

# The neighbour's page faults fall between the command's samples.
test_a_group_on_a_command_has_its_children_and_no_neighbour() {
	sh -c 'while :; do dd if=/dev/zero of=/dev/null bs=4M count=1 2>&-; done' &
	trap 'kill $!' EXIT
	fieldprof record -e '{cycles,page-faults}:S' -F 5000 -- sh -c 'split 300; true'
	rows comm,symbol
	near "$(share split,sixty)" 60 3
	near "$(total_of cycles count)" "$(total_of cycles counted)" "$(total_of cycles counted) / 100"
	holds "$(total_of page-faults count) < 500"
}

test_samples_carry_all_that_was_counted_before_the_last() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e '{cycles,page-faults}:S' -c 100000 -- \
			sh -c 'dd if=/dev/zero of=/dev/null bs=8M count=1; sleep 0.1'
		missing=$(($(total_of cycles counted) - $(total_of cycles count)))
		holds "$missing >= 0 && $missing <= 110000 * (1 + $(total_of cycles lost))"
		holds "$(total_of page-faults count) >= 2048"
		near "$(total_of page-faults counted) - $(total_of page-faults count)" 10 10
		rows comm
		# A period holds about 25 faults, and they all go to the task of the sample that ends it.
		near "$(cell rows dd page-faults:count)" 2048 100
	done
}

test_a_software_event_can_lead() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e '{page-faults,cycles}:S' -c 8 -- \
			dd if=/dev/zero of=/dev/null bs=8M count=1
		holds "$(total_of cycles samples) >= 2048 / 8"
		equal "$(total_of page-faults count)" $(($(total_of cycles samples) * 8))
		fieldprof record --source "$source" -a -e '{cpu-clock,instructions}:S' -- split 100
		rows symbol
		near "$(cell rows sixty instructions:count) / $(cell rows sixty cpu-clock:count)" \
			$IPC 0.02
	done
}

test_a_lost_sample_takes_its_counts_with_it() {
	keep_interrupts_prompt
	for source in $SOURCES; do
		start_recording --source "$source" -a -e "$GROUP" -c 50000
		kill -STOP "$recorder"
		split 1000
		kill -CONT "$recorder"
		split 50
		end_recording
		samples=$(total_of cycles samples) lost=$(total_of cycles lost)
		holds "$lost > 1000"
		equal "$(total_of instructions lost)" "$lost"
		near "$samples + $lost" "int($(total_of cycles counted) / 50000)" 1
		near "$(total_of cycles count) / $samples" 50000 100
		rows symbol
		near "$(cell rows sixty instructions:count) / $(cell rows sixty instructions:samples)" \
			"50000 * $IPC" 500
	done
}

test_a_group_that_does_not_fit_is_refused() {
	events=r1,r2,r3,r4,r5,r6,r7,r8
	run 1 fieldprof record --source kmod -a -e "{$events}:S" -- true
	has err 'too few free counters for the whole group'
	run 1 fieldprof record -a -e "{$events,faults}:S" -- true
	has err 'at most 8 events'
	captures_are 0
	needs_perf_source
	for group in "{$events}:S" "{$events}"; do
		run 1 fieldprof record --source perf -a -e "$group" -- true
		has err "the group \{$events\} needs more counters"
	done
}

test_a_group_may_fill_the_pmu_and_no_more() {
	case $BOARD in
	qemu-e500) events=r1,r2,r3,r4 ;;
	*) events=cycles,r8,r3,r4,r5,r6,r7 ;;
	esac
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e "{$events}:S" -c 1000000 -- split 50
		holds "$(total samples) >= 50"
		run 1 fieldprof record --source "$source" -a -e "{$events,r9}:S" -c 1000000 -- true
	done
}

test_a_plain_group_takes_the_perf_source_unless_the_module_is_named() {
	needs_perf_source
	run 0 fieldprof record -e '{cycles,page-faults}' -- split 50
	has err 'cannot count events as a \{group\}; using perf_event_open'
	has err 'source perf'
	holds "$(total_of cycles samples) > 20 && $(total_of page-faults counted) > 10"
	run 0 fieldprof record --source kmod -e '{cycles,page-faults}' -- split 50
	has err 'as a \{group\}; they count separately'
	has err 'source kmod'
}

test_only_the_leader_may_have_a_period() {
	run 1 fieldprof record -a -e '{cycles,instructions:5000}:S' -- true
	has err 'only cycles takes samples'
}

test_a_system_event_cannot_be_sampled() {
	insmod /opt/bin/fake_ddr.ko
	trap 'rmmod fake_ddr' EXIT
	run 1 fieldprof record -e imx8_ddr/read-cycles/ -- true
	has err 'cannot sample imx8_ddr/read-cycles/: imx8_ddr0 counts for the whole system'
}

test_kill_9_frees_the_counters_of_a_group() {
	for leader in cycles page-faults cpu-clock; do
		start_recording -a -e "{$leader,instructions,cs}:S" -F 10000
		split 20
		captures_are 1
		kill -KILL "$recorder"
		wait_for captures_are 0
	done
	fieldprof record -a -e "$GROUP" -- split 50
	holds "$(total_of instructions samples) > 20"
}
