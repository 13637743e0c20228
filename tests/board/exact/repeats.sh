# shellcheck shell=sh
# The module counts equal samples in one record, and none that only look alike.
. "$TESTS/board/lib.sh"
pad_stacks

record() {
	fieldprof record --source kmod -e cycles -c 100000 "$@"
}

# The ring holds 6,100 records.
test_a_loop_loses_nothing_while_the_agent_is_stopped() {
	start_recording --source kmod -a -e cycles -c 100000
	kill -STOP "$recorder"
	fixed_load
	kill -CONT "$recorder"
	end_recording
	equal "$(total lost)" 0
	holds "$(total samples) > 10000"
	near "$(total samples)" "int($(total counted) / 100000)" 1
}

test_a_thread_that_changes_its_name() {
	for stacks in '' -g; do
		record $stacks -- repeater names
		rows comm,symbol
		near "$(share often,leaf) / $(share seldom,leaf)" 3 0.15
	done
}

test_one_address_under_callers_that_take_turns() {
	record -g -- repeater callers
	rows symbol --children
	for suffix in '' _direct; do
		near "$(cell rows often$suffix cycles:children)" 37.5 1.5
		near "$(cell rows seldom$suffix cycles:children)" 12.5 1.5
	done
}

# The second is mapped where the first was, and all runs between two flushes.
test_one_address_in_libraries_that_take_turns() {
	cp /opt/bin/libplugin.so first.so
	cp /opt/bin/libplugin.so second.so
	for stacks in '' -g; do
		record $stacks -- loader ./first.so ./second.so ./first.so
		rows dso,symbol
		near "$(share first.so,in_plugin) / $(share second.so,in_plugin)" 2 0.05
	done
}
