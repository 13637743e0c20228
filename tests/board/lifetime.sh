# shellcheck shell=sh
# Captures come and go, however they end, and the board stays sound. It has two CPUs.
. "$TESTS/board/lib.sh"

test_the_module_stays_while_a_capture_runs() {
	start_recording -a
	run 1 rmmod fieldprof
	end_recording
	rmmod fieldprof
	insmod /lib/modules/fieldprof.ko
}

test_a_killed_agent_leaves_nothing_behind() {
	for delay in 0 0.01 0.03 0.1 0.2 0.4; do
		fieldprof record -a -e cycles,cpu-clock,page-faults -F 2000 &
		sleep $delay
		kill -KILL $!
		wait $! || true
		captures_are 0
	done
}

test_children_outlive_a_killed_agent_and_the_module() {
	start_recording -- sh -c 'split 300 & split 300; wait; touch ended'
	kill -KILL "$recorder"
	wait "$recorder" || true
	rmmod fieldprof
	wait_for test -e ended
	insmod /lib/modules/fieldprof.ko
}

test_without_the_module_the_source_is_perf() {
	rmmod fieldprof
	trap 'insmod /lib/modules/fieldprof.ko' EXIT
	run 0 fieldprof record -- split 50
	has err 'source perf'
	run 1 fieldprof record --source kmod -- true
	has err 'module is not loaded'
	has err 'insmod'
}

test_several_captures_run_at_once() {
	for name in one two three; do
		fieldprof record -a -e cpu-clock -o $name --duration 60s &
		echo $! >>recorders
		wait_for test -e $name
	done
	captures_are 3
	split 300
	xargs kill -TERM <recorders
	wait
	for name in one two three; do
		fieldprof report --format csv --sort symbol $name | has - '^sixty,'
	done
}

test_ctrl_c_ends_a_recording_cleanly() {
	start_recording -- sh -c 'split 100; touch begun; split 60000'
	wait_for test -e begun
	kill -INT "-$recorder"
	wait "$recorder"
	run 0 fieldprof report --sort symbol
	has out sixty
	equal "$(cat err)" ''
}

test_a_period_of_1_is_refused() {
	for source in $SOURCES; do
		run 1 fieldprof record --source "$source" -a -c 1 -- true
		has err 'period of 1 is out of range'
		has err 'from 100 to'
	done
}

test_the_shortest_periods_do_not_hang_the_board() {
	fieldprof record -a -e cycles:100,cpu-clock:20000,page-faults:1,cs:1 -- split 100
	holds "$(total samples) > 0"
}

test_a_full_disk_keeps_what_was_recorded() {
	mkdir small
	mount -t tmpfs -o size=64k small small
	trap 'umount small' EXIT
	fieldprof record -o small/rec -- split 50
	cp small/rec before
	run 1 fieldprof record -o small/rec -- sh -c 'cat /dev/zero >small/filler; true'
	has err 'No space left on device'
	has err 'Free some space'
	cmp before small/rec.old
}

test_an_ordinary_user_gets_nothing_from_the_module() {
	chmod 777 .
	run 1 su nobody -c 'fieldprof record --source kmod -- true'
	has err 'no permission to use the module: CAP_PERFMON'
	has err 'Run as root'
}

test_an_ordinary_user_falls_back_to_what_perf_allows() {
	chmod 777 .
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	run 0 su nobody -c 'fieldprof record -- /opt/bin/split 300'
	has err 'using perf_event_open instead'
	has err 'sampling user code only'
	fieldprof report | has - sixty
	run 1 su nobody -c 'fieldprof record -a -- true'
	has err 'perf_event_paranoid'
}
