# shellcheck shell=sh
# Marks that set themselves, under real loads. With --icount, idle time costs nothing.
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

uptime_s() {
	cut -d' ' -f1 /proc/uptime
}

# marks_are PATTERN...: all that the collector has logged, in order.
marks_are() {
	sed -n "s/^fieldprof: marked '\(.*\)'$/\1/p" log >marks
	cat marks
	equal "$(wc -l <marks)" $#
	while read -r text; do
		echo "$text" | has - "^$1\$"
		shift
	done <marks
}

# within SECONDS PATTERN: of now, the log has that. It sleeps in long steps, to add no load.
within() {
	deadline=$(awk "BEGIN { print $(uptime_s) + $1 }")
	until grep -qE "$2" log; do
		holds "$(uptime_s) < $deadline"
		sleep 0.2
	done
}

test_a_busy_loop_on_a_quiet_board_is_marked_and_stored_within_five_seconds() {
	start_collector --dir d
	sleep 30
	marks_are
	split 60000 &
	within 5 marked
	kill_collector
	kill $!
	marks_are 'load: [0-9]+%; normally [0-2]%; busier: split'
	fieldprof report --format csv --sort process,symbol --where 'mark=load:*' d >rows
	has rows '^split,sixty,'
}

test_memory_that_runs_out_and_the_kill_are_marked() {
	start_collector --dir d
	# The kernel's account of a kill has a call trace, which would pass for a warning.
	console_level=$(cut -f1 /proc/sys/kernel/printk)
	echo 2 >/proc/sys/kernel/printk
	run 137 hoarder 2
	echo "$console_level" >/proc/sys/kernel/printk
	within 3 "marked 'oom"
	marks_are 'memory: [0-9.]+ of [0-9]+ MiB free' 'oom: killed hoarder for lack of memory'
}

test_a_flapping_trigger_is_held_back_and_leaves_the_manual_marks() {
	echo 0 >errors
	start_collector --dir d --counter errors=errors --trigger 'errors > 0'
	for count in 1 2 3 4 5 6 7; do
		echo $count >errors
		sleep 3
	done
	fieldprof mark --dir d by hand
	stop_collector
	flap='trigger: errors > 0; errors = [0-9.]+'
	marks_are "$flap" "$flap" "$flap" "$flap" 'by hand'
	facts
	equal "$(growth collector:marks_held_back)" 3

	start_collector --dir d --counter errors=errors --trigger 'errors > 0'
	echo 8 >errors
	sleep 3
	marks_are
}

test_a_reload_brings_triggers_on_a_share_an_event_and_a_metric() {
	echo 'trigger = temperature > 80' >conf
	start_collector --dir d --config conf --no-stacks
	sleep 3
	equal "$(grep -c 'temperature is not known' log)" 1
	cat >conf <<-EOF
		metrics = none
		trigger = share(split) > 90% and IPC > 0.5 and context-switches < 1000 for 2s
		trigger = share(other) > 0
	EOF
	kill -HUP "$collector"
	within 3 reloaded
	sleep 2
	split 3500
	marks_are 'trigger: share.* for 2s; share = (9[0-9.]+|10[01]); IPC = (1|0\.[79][0-9]*); context-switches = [0-9.]+'
}

test_a_threads_delay_is_marked_with_off_cpu() {
	start_collector --dir d --off-cpu --trigger 'delay(split) > 2ms' --trigger 'delay > 1s'
	pulser &
	split 200
	within 3 marked
	marks_are 'trigger: delay\(split\) > 2ms; delay = 0\.[0-9]+ s in split'
}

test_a_starved_collector_sets_one_mark() {
	start_collector --dir d
	sleep 2
	kill -STOP "$collector"
	sleep 8
	kill -CONT "$collector"
	sleep 10
	marks_are 'starved: the collector could not run for [78]\.[0-9] s'
}
