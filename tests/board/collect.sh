# shellcheck shell=sh
# What the collector survives on a board. It has two CPUs.
# shellcheck source=tests/board/lib.sh
. "$TESTS/board/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

source_is() {
	[ "$(status_of source)" = "$1" ]
}

restore_module() {
	kill_collector
	[ -e /sys/module/fieldprof ] || insmod /lib/modules/fieldprof.ko
}

# start_without_module OPTION...
start_without_module() {
	rmmod fieldprof
	start_collector --dir d --window 1s --no-stacks "$@"
	trap restore_module EXIT
}

# sampled_as NAME: runs a load on the second CPU, and ends the collector, which must have seen it.
sampled_as() {
	cp /opt/bin/split "$1"
	# Longer than a busy workstation keeps the emulator waiting, which all counts for one place.
	taskset -c 1 "./$1" 1500
	stop_collector
	fieldprof report --format csv --sort comm,symbol d >rows
	has rows "^$1,sixty,"
}

test_a_module_that_is_loaded_later_is_taken_up() {
	start_without_module
	source_is perf
	# Emulated e500s take turns. Loading takes minutes if the other is busy, and RCU warns of that.
	[ "$BOARD" != qemu-e500 ] || kill -STOP "$collector"
	insmod /lib/modules/fieldprof.ko
	kill -CONT "$collector"
	wait_for source_is kmod
	sampled_as after
	facts
	has facts '"source": \["(kmod", "perf|perf", "kmod)"\]'
	has facts 'the module was loaded'
}

test_a_source_that_fails_is_tried_again() {
	start_without_module --source kmod
	run 0 fieldprof status --dir d
	has out 'source none'
	has out '^trouble .*module'
	insmod /lib/modules/fieldprof.ko
	wait_for source_is kmod
	sampled_as after
	facts
	has facts 'sampling was interrupted'
}

test_hotplug_is_survived_and_noted_where_it_happened() {
	needs_hotplug
	for source in $SOURCES; do
		start_collector --dir d --window 1s --no-stacks --source "$source"
		set_cpu_1 0
		set_cpu_1 1
		logged 'a CPU came online'
		more_windows 3
		sampled_as after
		facts
		has facts 'a CPU came online'
		facts --since 100ms
		lacks facts 'a CPU came online'
		rm -r d
	done
}

test_suspend_is_survived_and_noted() {
	[ "$BOARD" = qemu-arm ] || skip "only qemu-arm can suspend"
	for source in $SOURCES; do
		start_collector --dir d --window 1s --no-stacks --source "$source"
		echo +5 >/sys/class/rtc/rtc0/wakealarm
		echo freeze >/sys/power/state
		more_windows 2
		sampled_as after
		facts
		has facts 'the board was suspended'
		rm -r d
	done
}

# year_after_step DATE: sets the clock, and prints the year of the first window.
year_after_step() {
	date -s "$1" >/dev/null
	more_windows 3
	status_of first | cut -c1-4
}

test_a_clock_stepped_either_way_dates_the_earlier_windows() {
	ahead=$(($(date +%s) - $(cut -d. -f1 /proc/uptime)))
	start_collector --dir d --window 500ms --no-stacks
	more_windows 1
	forwards=$(year_after_step '2031-06-01 12:00')
	backwards=$(year_after_step '2027-06-01 12:00')
	date -s "@$(($(cut -d. -f1 /proc/uptime) + ahead + 2))"
	equal "$forwards $backwards" '2031 2027'
}
