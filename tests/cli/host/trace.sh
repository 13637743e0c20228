# shellcheck shell=sh
# export --format trace, held to Perfetto's rules and opened in the real speedscope.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# exported EXPORT_ARGUMENT...: leaves ./trace.json, and in ./lanes what it holds.
exported() {
	run 0 fieldprof export --format trace -o trace.json "$@"
	python3 -B "$TESTS/harness/trace_readers.py" rules trace.json >lanes
}

# threads LINE...: what ./lanes holds of threads.
threads() {
	equal "$(grep -v '^Board\|^CPUs\|^arrow\|^instant' lanes)" "$(printf '%s\n' "$@")"
}

speedscope_agrees() {
	version=$(sed -n 's/^speedscope_version=//p' "$TESTS/../boards/setup")
	python3 -B "$TESTS/harness/trace_readers.py" speedscope trace.json \
		"${FIELDPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fieldprof}/speedscope-$version" >theirs
	grep -v '^arrow\|^instant' lanes | diff - theirs
}

# lanes_sum PATTERN: the nanoseconds of those lines of ./lanes.
lanes_sum() {
	grep -E "$1" lanes | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

test_threads_cpus_waits_and_a_mark_have_their_lanes() {
	late_loop d mark=late mark_ns=7516000000
	exported d
	# A sample reaches half way to the next one of its run. The first second is that of the start.
	is lanes 'arrow from config;parse to control;[woken] at 515000000' \
		'instant late at 516000000' \
		'Board;clock;2026-03-01T12:03:07Z 200000000' \
		'Board;marks;late 200000000' \
		'CPUs;CPU 0;config (101) 35250000' \
		'CPUs;CPU 0;control (100) 164750000' \
		'CPUs;CPU 1;stranger (300) 10000000' \
		'control;config;[preempted];worker;reload 80000000' \
		'control;config;[running];worker;reload;parse 35250000' \
		'control;config;[sleep];worker;nanosleep 84750000' \
		'control;control;[lock] {"waker":"config (101)"};main;read_setpoint;futex_wait 35000000' \
		'control;control;[running];main;log;format 35000000' \
		'control;control;[running];main;pid_step 129750000' \
		'control;control;[woken];main;read_setpoint;futex_wait 250000'
	equal "$(grep -c '"B".*\[lock\]' trace.json) $(grep -c '"B".*"name":"config (101)"' trace.json)" '1 1'
	speedscope_agrees
	fieldprof export --format trace - <d | cmp - trace.json
}

test_filters_choose_time_threads_code_and_events() {
	late_loop d
	exported --since 12:03:07.490001 --until 12:03:07.51 --where comm=control d
	threads 'control;control;[lock] {"missing":"start and end"};main;read_setpoint;futex_wait 19999000'
	lacks lanes CPUs
	exported --where symbol=format d
	threads 'control;control;[running];main;log;format 35000000'
	exported --where tid=7 d
	threads 'kworker;kworker;[dormant];worker_thread 200000000'
	exported -e runnable d
	threads 'control;config;[preempted];worker;reload 80000000' \
		'control;control;[woken];main;read_setpoint;futex_wait 250000'
	refused 1 "no event 'nosuch'" export --format trace -e nosuch d
	refused 1 'no part of the trace is selected' export --format trace --since boot+1h d
}

test_a_recording_without_a_trace_is_refused_and_replaces_no_file() {
	late_loop untraced trace=0
	echo kept >trace.json
	refused 1 'has no trace' export --format trace -o trace.json untraced
	has err 'record -T --off-cpu'
	is trace.json kept
	late_loop incomplete dropped=1
	exported incomplete untraced
	has err 'left out the windows that have no trace'
	has err 'the lanes have gaps'
}

test_boards_and_boots_stay_apart() {
	late_loop a board=pump boot=a
	late_loop b board=valve boot=b boot_number=3 start=0
	exported a b
	equal "$(lanes_sum '^control \[pump, 2026-03-01T12:03:07Z\];control;')" 200000000
	equal "$(lanes_sum '^control \[valve, boot 3, boot\+00:00:07\];control;')" 200000000
	has lanes '^Board \[valve.*;clock;boot\+00:00:07 200000000'
}

test_odd_names_recursion_and_depth_come_through_both_readers() {
	stage d <<-END
		thread 1 1 a"b\\134\\001\\377
		run 0 300 0 1
		sample 50 0 1 f;g;f
		sample 150 0 1 f;f
		sample 250 0 1 f;g;f
		run 300 400 0 1
		sleep 400 500 0 1 $(seq 600 | tr '\n' ';')end
		window 0 500
	END
	exported d
	has lanes '^a"b\\\\x01\\xff.*;a"b.*;\[running\];f;f 99999$'
	has lanes ';\[running\] 99999$'
	has lanes ';\[sleep\];1;2;.*;511 100000$'
	speedscope_agrees
}

test_the_lanes_of_a_real_run_add_up_to_the_report() {
	record 0 -T --off-cpu --window 100ms -- sh -c 'split 30; sleep 0.15; split 30 | cat'
	exported
	speedscope_agrees
	csv --timeline 1000d --sort comm
	for state in 'running_ms:running' 'blocked_ms:sleep|lock|uninterruptible' 'runnable_ms:woken|preempted'; do
		holds "($(lanes_sum ";\[(${state#*:})\]") / 1e6 - $(column_sum out "${state%:*}")) ^ 2 < 0.001 ^ 2"
	done
	holds "$(lanes_sum '^sleep;sleep;\[sleep\]') >= 149e6"
}

test_a_folder_gives_its_marks() {
	fieldprof collect --dir d -e $TIMER --off-cpu -- sh -c 'fieldprof mark --dir d late; sleep 0.1' 2>err ||
		skip_if_forbidden
	exported d
	equal "$(grep -c '^instant late ' lanes) $(grep -c '^Board;marks;late ' lanes)" '1 1'
	has lanes '^sh;sh;\[running\]'
	lacks err 'have no trace'
}

test_inlined_functions_are_slices_unless_left_out() {
	cat >spin.c <<-'END'
		static volatile long sink;
		static inline __attribute__((always_inline)) void inner(void) { while (++sink < 50000000); }
		int main(void) { inner(); return 0; }
	END
	gcc -O2 -g -o spin spin.c
	record 0 -T -g -- ./spin
	exported
	has lanes ';main;inner [0-9]+$'
	exported --no-inline
	has lanes ';main [0-9]+$'
	lacks lanes inner
}
