# shellcheck shell=sh
# A mark on a board with 10,000 threads.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

test_a_crowd_is_counted_and_hides_no_stuck_thread() {
	echo 32768 >/proc/sys/kernel/pid_max
	echo 32768 >/proc/sys/kernel/threads-max
	known_waits 10000 &
	crowd=$!
	wait_for test -e ready
	rm ready
	stuck_threads &
	stuck=$!
	wait_for test -e ready

	for source in $SOURCES; do
		rm -rf d
		start_collector --dir d --source "$source" --trigger none
		before_ns=$(awk '{ print ($14 + $15) * 1e7 }' "/proc/$collector/stat")
		fieldprof mark --dir d crowd
		after_ns=$(awk '{ print ($14 + $15) * 1e7 }' "/proc/$collector/stat")
		peak_kib=$(awk '/^VmHWM/ { print $2 }' "/proc/$collector/status")
		stop_collector
		bytes=$(cat d/*.mark | wc -c)
		echo "$source: $((after_ns - before_ns)) ns, $peak_kib KiB, $bytes bytes"
		holds "$bytes < 64 * 1024"
		equal "$(status_of lost_samples)" 0

		fieldprof report --threads --format csv d >threads
		has threads '^crowd,.*,uninterruptible,1,parent,.*kernel_clone'
		holds "$(awk -F, '$10 + 0' threads | wc -l) <= 1024"
		equal "$(awk -F, '$8 == "known_waits" || $5 == "unseen" { n += $6 } END { print n }' threads)" 10001
		[ "$source" = perf ] && continue
		holds "$peak_kib < 16 * 1024"
		has threads '^crowd,.*,lock,1,left,.*;run;left_first;take_both;'
		lacks threads 'unseen|truncated'
		fieldprof report --threads d | has - '^    stack    left out'
	done
	kill $crowd $stuck
}
