# shellcheck shell=sh
# The kernel's count of task-clock runs ahead once its samples are throttled.
. "$TESTS/board/lib.sh"

test_a_throttled_task_clock_counts_no_more_time_than_has_passed() {
	echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -e task-clock -F 5000 -- split 300
		holds "$(total throttled) > 0"
		near "$(total counted)" 305e6 15e6
	done
}
