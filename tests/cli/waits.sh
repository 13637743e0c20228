# shellcheck shell=sh
# report --waits, and the events blocked and runnable in the other views, on staged recordings.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

SLEEP='main;clock_nanosleep;__schedule'

# scene FAULT [EVERY]: 200 cycles of 50 ms from boot+1s on, in two windows. Cycle N begins after a
# delay of N us and works for 1 ms. The fault comes in cycle 150, or in every so many.
scene() {
	awk -v fault="$1" -v every="${2:-150}" -v sleep="$SLEEP" '
	function span(kind, us, rest) { print kind, now, now + us, 0, rest; now += us }
	function run(us, tid, stack, at) {
		for (at = 500; at < us; at += 1000)
			print "sample", now + at, 0, tid, stack
		span("run", us, tid)
	}
	BEGIN {
		print "thread 100 100 control\nthread 101 100 other"
		now = 1000000
		for (n = 1; n <= 200; n++) {
			what = n % every ? "" : fault
			span("woken", n, "100 " sleep)
			run(1000, 100, "main;pid_step")
			if (what == "lock")
				span("lock", 30000, "100 main;read_setpoint;pthread_mutex_lock;__futex 101")
			if (what == "spike")
				for (i = 0; i < 15; i++)
					run(1000, 100, "main;rebuild_table;step" i % 5)
			for (i = 0; what == "fsync" && i < 20; i++) {
				span("uninterruptible", 1000, "100 main;save_state;fsync;__io")
				run(100, 100, "")
			}
			if (what == "preempt") {
				print "preempted", now, now + 25000, 0, "100 main;pid_step"
				run(25000, 101, "hog;hog_work;__clock")
				run(10, 100, "")
			}
			from = now
			now = 1000000 + n * 50000 + (what == "oversleep") * 40000
			if (what == "oversleep")
				run(60000, 101, "hog;hog_work")
			print "sleep", from, now, 0, "100 " sleep
			n += 2 * (what == "oversleep")
		}
		print "window 1000000 6000000\nwindow 6000000 11000000"
	}'
}

waits() {
	run 0 fieldprof report --waits "$@"
}

# The first line below a section's title.
first_in() {
	sed -n "/^== $1/{n;n;p;}" out
}

test_a_wait_for_a_lock_comes_first_with_its_waker() {
	scene lock | stage a trace=0
	waits a
	equal "$(first_in Waits)" '30.000 ms  control (100) waited for a lock in read_setpoint'
	has out '^    from       2026-03-01T00:00:08.451150Z$'
	has out '^    stack      __futex < pthread_mutex_lock < read_setpoint < main$'
	has out '^    woken by   other \(101\)$'
	has out '^    CPU 0 had   30.000 ms  idle$'
	equal "$(grep -c 'woken by' out) $(grep -c ' slept in main' out)" '1 1'
}

test_a_sleep_in_a_mutex_or_in_fsync_is_not_taken_for_a_chosen_one() {
	scene lock | sed 's/^lock/sleep/' | stage a trace=0
	waits a
	equal "$(first_in Waits)" '30.000 ms  control (100) waited for a lock in read_setpoint'
	scene lock | sed 's/^lock/sleep/; s/read_setpoint;[a-z_]*/save_state;fsync/' | stage a trace=0
	waits a
	equal "$(first_in Waits)" '30.000 ms  control (100) waited uninterruptibly in save_state'
}

test_a_mutex_is_known_by_the_kernels_frames_or_by_its_timed_calls() {
	for call in 'libc;futex_lock_pi;rt_mutex_wait_proxy_lock' pthread_mutex_timedlock mtx_timedlock; do
		scene lock | sed "s/^lock/sleep/; s/pthread_mutex_lock/$call/" | stage a trace=0
		waits a
		first_in Waits | has - '^30.000 ms  control \(100\) waited for a lock'
	done
}

test_a_function_selects_the_waits_and_runs_that_have_it_in_any_frame() {
	for trace in 0 1; do
		{ scene lock | grep -v ^window && printf '%s\n' 'run 2000000 2004000 1 101' \
			'sample 2001000 1 101 worker;reload;parse' 'window 1000000 11000000'; } |
			stage a trace=$trace
		csv --waits --where symbol=read_setpoint a
		equal "$(columns kind ns | grep -v ^thread)" 'lock 30000000'
		lacks err 'no samples'
		csv --waits --where 'symbol=relo*' a
		equal "$(columns kind ns | grep -v ^thread)" 'run 4000000'
		csv --waits --where symbol=read_setpoint --where comm=other a
		lacks out '^(lock|run)'
		has err 'no samples with symbol=read_setpoint'
	done
}

test_a_preemption_names_what_ran() {
	scene preempt | stage a trace=0
	waits a
	equal "$(first_in Waits)" \
		'25.000 ms  control (100) was preempted in pid_step, while other (101) ran hog_work'
	has out '25.000 ms  other \(101\) in hog_work > __clock$'
}

test_a_long_run_names_the_caller_that_has_most_of_it() {
	scene spike | stage a trace=0
	waits a
	equal "$(first_in Waits)" 'None reached 1.000 ms.'
	equal "$(first_in Runs)" '16.000 ms  control (100) ran, mostly in rebuild_table'
	has out ' 15.000 ms  running in rebuild_table$'
}

test_many_short_waits_for_a_disk_are_one_run() {
	scene fsync | stage a trace=0
	waits a
	equal "$(first_in Runs)" '23.000 ms  control (100) ran and waited, mostly in save_state'
	has out ' 20.000 ms  waiting uninterruptibly in save_state > fsync$'
	has out 'in all      20.000 ms  in 20 such waits'
}

test_an_unusual_sleep_comes_before_a_longer_one() {
	{ echo 'thread 9 9 idler' && echo 'sleep 1000000 9000000 1 9 idle_loop' && scene oversleep; } |
		stage a trace=0
	waits a
	equal "$(first_in Sleeps)" '148.850 ms  control (100) slept in main'
	has out ' 60.000 ms  other \(101\) in hog_work$'
	has out '^8.000 s  idler \(9\) slept in idle_loop$'
}

test_short_lived_threads_of_one_name_leave_room_for_others() {
	for tid in 1 2 3 4 5 6; do
		printf '%s\n' "thread $tid $tid sed" "run ${tid}000000 ${tid}050000 1 $tid"
	done >script
	scene spike | cat script - | stage a trace=0
	waits a
	equal "$(grep -c '^50.000 ms  sed' out)" 2
	has out 'mostly in rebuild_table'
}

test_a_threads_times_add_up_and_its_delays_have_percentiles() {
	scene none | stage a trace=0
	csv --waits a
	equal "$(cell out thread running_ns) $(cell out thread runnable_ns)" "200000000 $((201 * 100000))"
	equal "$(cell out thread blocked_ns)" $((10000000000 - 200000000 - 201 * 100000))
	equal "$(cell out thread delays) $(cell out thread longest_delay_ns)" '200 200000'
	near "$(cell out thread median_delay_ns)" 100000 '100000 / 32'
	near "$(cell out thread p99_delay_ns)" 198000 '198000 / 32'
}

test_a_wait_in_two_windows_is_listed_once_and_an_open_one_is_marked() {
	for trace in 0 1; do
		late_loop a trace=$trace
		csv --waits --where context=lock a
		equal "$(cell out lock ns) $(cell out lock ended) $(cell out lock waker:comm)" \
			'35000000 true config'
	done
	printf '%s\n' 'thread 1 1 stuck' 'lock 1000 9000 0 1 main;take' 'window 0 3000' 'window 3000 5000' |
		stage b
	waits b
	equal "$(first_in Waits)" '>= 4.000 ms  stuck (1) waited for a lock in take'
	has out 'had not ended$'
	lacks out 'again|in all'
}

test_the_printed_time_selects_the_wait_and_a_trace_gives_shorter_ones() {
	scene lock | stage a
	csv --waits a
	equal "$(grep -c '^woken.*,50000,' out)" 0
	csv --waits --since "$(cell out lock start)" --until boot+8.46s a
	equal "$(cut -d, -f1,7 out | sed 1d | xargs)" 'lock,30000000 thread,'
	equal "$(cell out thread blocked_ns)" 8850000
	csv --waits --since boot+3.45s --until boot+3.46s a
	equal "$(cell out woken ns) $(cell out run ns) $(cell out run function)" '50000 1000000 pid_step'
}

test_selections_and_dormant_threads() {
	late_loop a board=pump
	csv --waits --where comm=config --where board=pump a
	equal "$(cut -d, -f2 out | sed 1d | sort -u)" config
	csv --waits a
	lacks out '^dormant'
	has err 'left out 200.000 ms of sleep'
	csv --waits --where comm=kworker a
	equal "$(cell out dormant ns)" 200000000
}

test_the_recorder_is_named_only_as_a_cause_or_when_selected() {
	scene preempt | sed 's/^thread 101 100 other/thread 101 101 fieldprof/' | stage a trace=0
	waits a
	has out 'while fieldprof \(101\) ran hog_work'
	lacks out 'fieldprof \(101\) ran, mostly'
	waits --where pid=101 a
	equal "$(first_in Runs)" '25.000 ms  fieldprof (101) ran, mostly in hog_work'
}

test_a_board_without_a_clock_and_a_trace_without_stacks() {
	scene spike | stage a start=0 off_cpu=0
	waits a
	has out '^    from       boot\+00:00:08.450150$'
	lacks out '^    stack'
}

test_names_stay_text() {
	printf 'thread 1 1 =a\033",\377\nlock 0 9000 0 1 main;take 1\nwindow 0 9000\n' | stage a
	for format in text csv json; do
		waits --format $format a
		equal "$(tr -d ' -~\n' <out)" ''
	done
	has out '"waker:comm": "=a\\\\x1b\\",\\\\xff"'
}

test_it_says_how_to_get_waits() {
	echo 'main 1' | synthesize a
	refused 1 'has no waits' report --waits a
	has err off-cpu
	refused 1 "no event 'blocked'" report --rank-by blocked a
	refused 2 '--waits takes only' report --waits --sort comm a
	late_loop b
	waits a b
	has err 'leaves out the windows'
}

test_a_flat_report_shows_time_and_ranks_by_it() {
	late_loop a lost=3
	run 0 fieldprof report a
	has out "try --waits, or '--rank-by blocked"
	has out '^# blocked +- +- +119.750 ms +319.750 ms +- +- +-$'
	lacks out 'blocked: |multiplexed'
	run 0 fieldprof report --rank-by blocked --children -g callee --sort symbol a
	has out ' 35.000 ms .* read_setpoint$'
	csv --rank-by runnable --sort symbol a
	equal "$(sed -n '2s/,.*//p' out)" reload
	equal "$(cell out futex_wait blocked:count) $(cell out futex_wait blocked:waits)" '35000000 2'
}

test_diff_flags_many_waits_but_not_one_long_one() {
	scene none | stage none
	scene lock | stage one
	scene lock 4 | stage many
	run 0 fieldprof diff --format csv --sort symbol --fail-above 1 none one
	equal "$(cell out __futex,blocked per_second:significant)" false
	run 3 fieldprof diff --format csv --sort symbol --fail-above 1 none many
	equal "$(cell out __futex,blocked per_second:significant)" true
	near "$(cell out __futex,blocked per_second:new)" '50 * 30e6 / 10' 1
	run 0 fieldprof diff --sort symbol none many
	has out ' 150.000 ms +new\* +__futex$'
	run 0 fieldprof diff --own-waits --sort symbol none many
	has out ' 150.000 ms +new\* +read_setpoint$'
	lacks out __futex
}

test_notes_fit_a_recording_of_waits() {
	late_loop a lost=3
	run 0 fieldprof export --format folded -e blocked a
	has err 'counts of blocked are nanoseconds'
	lacks err 'counts are of events'
	run 0 fieldprof report a
	has out 'cycles: lost .* NMI'
}
