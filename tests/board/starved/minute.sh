# shellcheck shell=sh disable=SC2016,SC2119 # for a child shell; the helpers take options, or none
# A collector that real-time tasks keep from running for a minute, or more.
# shellcheck source=tests/board/starved/lib.sh
. "$TESTS/board/starved/lib.sh"

# on_each_cpu COMMAND...: all of them start before any takes a CPU.
on_each_cpu() {
	hogs=
	for cpu in $(seq 0 $(($(nproc) - 1))); do
		(sleep 0.2 && exec taskset -c "$cpu" "$@" >/dev/null) &
		hogs="$hogs $!"
	done
	# shellcheck disable=SC2086
	wait $hogs
}

stop_within_memory() {
	sleep 1
	holds "$(awk '/^VmHWM/ { print $2 }' "/proc/$collector/status") < 16384"
	stop_collector
}

test_a_minute_of_a_hog_on_each_cpu_loses_nothing() {
	start_idle
	on_each_cpu rt_hog 61000
	stop_within_memory
	nothing_is_lost
	holds "$(starved_s) > 59"
	holds "$(hog_samples) > $(nproc) * 61 * 60"
	fold_folder
	holds "$(share_of "$HOG_STACK" '^rt_hog;') > 90"
	holds "$(hog_samples --where 'mark=starved*') > 0.95 * $(hog_samples)"
}

test_a_minute_of_real_programs_loses_nothing() {
	head -c 1 /dev/random >/dev/null
	start_idle
	rt_hog - sh -c 'end=$(($(cut -d. -f1 /proc/uptime) + 62))
		while [ "$(cut -d. -f1 /proc/uptime)" -lt $end ]; do /loads/sqlite 4; /loads/lua 4; done' >/dev/null
	stop_within_memory
	nothing_is_lost
	holds "$(starved_s) > 55"
	fieldprof report --format csv --sort dso d >rows
	cat rows
	holds "$(cell rows '[unknown]' cycles:percent) + 0 < 0.5"
}

test_later_losses_are_counted_and_fall_after_the_minute() {
	start_idle
	rt_hog 90000
	stop_within_memory
	holds "$(lost) > 0"
	near "$(event_total d samples) + $(lost)" "$(event_total d counted) / $(event_total d max_period)" 100
	holds "$(steady_seconds) >= 60"
	facts --until "boot+$(($(cut -d. -f1 /proc/uptime) - 31))s"
	has facts '"event": "cycles".*"lost": 0,'
}
