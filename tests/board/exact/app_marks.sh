# shellcheck shell=sh
# Marks from the real-time threads of other users.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

# mark_as GROUP TEXT: as the user 1000. Leaves app_marker's line in ./result.
mark_as() {
	echo "$2" | app_marker default 1000 "$1" >result
	cat result
}

test_a_real_time_thread_marks_its_own_moment_while_the_collector_is_stopped() {
	start_collector --dir d --mark-group 77 --trigger none
	kill -STOP "$collector"
	split 300
	mark_as 77 late
	read -r verdict before_ns after_ns sleeps <result
	equal "$verdict $sleeps" 'queued 0'
	# Neither the wait nor a clock that is set meanwhile moves it, or costs it its samples.
	sleep 40
	date -s @2000000000 >/dev/null
	kill -CONT "$collector"
	logged "marked 'late'"
	stop_collector

	fieldprof report --threads --format csv d >threads
	holds "$(cell threads late delay_ns | head -n1) > 40e9"
	run 0 fieldprof status --dir d --format json
	marked_s=$(sed -n 's/.*"uptime_s": \([0-9.]*\), "kind": "manual".*/\1/p' out)
	holds "$marked_s > $before_ns / 1e9 - 0.001 && $marked_s < $after_ns / 1e9 + 0.001"
	rows process --where mark=late d
	has rows '^split,[1-9][0-9],'
}

test_only_the_group_may_mark_and_it_may_do_nothing_else() {
	chmod 755 .
	printf 'dir = d\nmark-group = nogroup\n' >conf
	start_collector --config conf
	mark_as 77 outsider | has - '^EACCES'
	run 0 su nobody -c "fieldprof mark --dir $PWD/d member"
	run 1 su nobody -c 'fieldprof mark again'
	has err "too soon after the mark 'member'"
	run 1 su nobody -c "ls $PWD/d"
	run 1 su nobody -c "fieldprof report --threads $PWD/d"

	printf 'dir = d\nmark-group = 77\n' >conf
	kill -HUP "$collector"
	wait_for sh -c 'ls -ln /run/fieldprof.mark | grep " 77 "'
	run 1 su nobody -c 'fieldprof mark former'
	has err 'cannot mark through /run/fieldprof.mark: Permission denied'

	echo 'dir = d' >conf
	kill -HUP "$collector"
	wait_for test ! -e /run/fieldprof.mark
	mark_as 77 nobody | has - '^ESRCH'
	stop_collector
	equal "$(grep -c marked log)" 1
}

test_a_flood_is_read_slowly_and_reaches_neither_log_nor_flash() {
	start_collector --dir d --mark-group 77 --trigger none --window 1h
	echo flood | app_marker default 1000 77 >result &
	logged "marked 'flood'"
	sleep 3
	touch stop
	wait $!
	stop_collector
	read -r _ queued <result
	holds "$queued > 3 * 16 && $queued < 8 * 16"
	equal "$(status_of windows)" 1
	holds "$(wc -l <log) < 8"
}
