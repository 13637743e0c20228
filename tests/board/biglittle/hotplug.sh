# shellcheck shell=sh
# Groups on a CPU that goes off and on line.
. "$TESTS/board/lib.sh"

# The emulator runs the CPUs in turn. The kernel would take that for slow interrupts, and throttle.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

set_cpu_1() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

# split_on_cpu_1 NAME
split_on_cpu_1() {
	cp /opt/bin/split "$1"
	taskset -c 1 "./$1" 100
}

# has_whole_group NAME: 60% of its 100 ms, at an instruction a cycle.
has_whole_group() {
	near "$(cell rows "1,$1,sixty" cycles:count)" 60e6 8e6
	near "$(cell rows "1,$1,sixty" instructions:count) / $(cell rows "1,$1,sixty" cycles:count)" 1 0.03
}

test_a_group_is_sampled_again_after_its_cpu_was_offline() {
	trap 'set_cpu_1 1' EXIT
	for source in $SOURCES; do
		start_recording --source "$source" -a -e '{cycles,instructions,faults}:S' -c 200000
		split_on_cpu_1 before
		# What ended within 0.1 s before a CPU came online is left unnamed.
		sleep 0.2
		for _ in 1 2 3; do
			set_cpu_1 0
			set_cpu_1 1
		done
		sleep 0.3
		split_on_cpu_1 after
		end_recording
		rows cpu,comm,symbol
		has_whole_group before
		has_whole_group after
	done
}

test_a_group_joins_a_cpu_that_was_offline_at_the_start() {
	trap 'set_cpu_1 1' EXIT
	for source in $SOURCES; do
		set_cpu_1 0
		start_recording --source "$source" -a -e '{cycles,instructions}:S' -c 200000
		set_cpu_1 1
		sleep 0.3
		split_on_cpu_1 late
		end_recording
		rows cpu,comm,symbol
		has_whole_group late
	done
}

test_a_group_is_freed_while_its_cpu_is_offline() {
	trap 'set_cpu_1 1' EXIT
	start_recording -a -e '{cycles,instructions,faults}:S'
	set_cpu_1 0
	captures_are 1
	kill -KILL "$recorder"
	wait_for captures_are 0
}
