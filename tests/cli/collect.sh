# shellcheck shell=sh
# The field service: its settings, signals, marks and status.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

QUICK="--dir d -e cpu-clock -M none --no-stacks --trigger none"

# quick OPTION...
quick() {
	# shellcheck disable=SC2086 # a list
	start_collector $QUICK "$@"
}

test_sigterm_writes_the_open_window_with_identity_and_statistics() {
	echo 100 >frames
	quick --window 1h --board-id pump-7 --label site=lab --counter frames=frames
	echo 142 >next && mv next frames
	sleep 0.3
	stop_collector
	equal "$(status_of windows)" 1
	csv --sort board,label:site d
	has out '^pump-7,lab,[1-9]'
	facts
	equal "$(growth frames)" 42
	holds "$(growth board:cpu_total_ns) > 0 && $(growth collector:cpu_ns) > 0"
	holds "$(growth board:free_kib_n) > 0 && $(growth collector:rss_kib_sum) > 0"
	run 0 fieldprof report --sort pid d
	has err "does not have 'pid'"
}

test_a_second_collector_is_refused_and_leaves_the_first_alone() {
	quick
	run 1 fieldprof collect --dir d --duration 1s
	has err 'another collector'
	equal "$(status_of pid)" "$collector"
}

test_wrong_settings_name_their_line_and_touch_nothing() {
	printf 'dir = d\r\n\r\nwindow = soon\r\n' >conf
	refused 2 "conf:3: expected a window .* not 'soon'" collect --config conf
	printf 'dir = d\nevent = cpu-clok\n' >conf
	refused 2 'conf:2: .*cpu-clok' collect --config conf
	refused 2 'cannot open missing' collect --config missing
	refused 2 '--quota: expected a quota' collect --dir d --quota 1K
	refused 2 'put --dir before a folder' collect d
	[ ! -e d ]
}

test_an_unknown_key_only_warns() {
	echo 'colour = red' >conf
	run 0 fieldprof collect --config conf --check
	is err "fieldprof: conf:1: ignored the unknown key 'colour'"
}

test_a_reload_goes_on_with_the_processes_that_are_left() {
	sleep 60 &
	gone=$!
	quick -p "$gone,$$"
	kill "$gone"
	wait "$gone" || true
	kill -HUP "$collector"
	logged 'reloaded|keeping'
	has log reloaded
}

test_sighup_reloads_and_a_bad_config_keeps_the_old() {
	echo 'label = round=one' >conf
	quick --config conf --window 200ms
	more_windows 1
	printf 'label = round=bad\nfreq = 0\n' >conf
	kill -HUP "$collector"
	logged 'keeping the old settings: conf:2: '
	more_windows 1
	printf 'label = round=two\nquota = 1M\n' >conf
	kill -HUP "$collector"
	logged reloaded
	equal "$(status_of quota_bytes)" 1048576
	more_windows 2
	stop_collector
	csv --sort label:round d
	equal "$(sed 1d out | cut -d, -f1 | sort | xargs)" 'one two'
}

test_a_reload_to_a_folder_that_cannot_be_made_goes_back() {
	echo 'dir = d' >conf
	start_collector --config conf -e cpu-clock -M none --no-stacks --window 200ms
	echo 'dir = conf/d' >conf
	kill -HUP "$collector"
	logged 'keeping the old settings: .*conf/d'
	more_windows 1
	equal "$(status_of pid)" "$collector"
}

test_a_marked_span_is_saved_in_slices_and_counted_once() {
	quick --window 1s --on-file echo
	more_windows 1
	run 0 fieldprof mark --dir d audio dropout
	wait_for grep -q '\.mark$' hooked
	more_windows 1
	stop_collector
	equal "$(status_of marks)" 1
	facts --where 'mark=audio dropout'
	holds "$(duration) >= 5.9"
	fieldprof report --format csv --timeline 100ms --where 'mark=audio dropout' d >steps
	holds "$(wc -l <steps) >= $(duration) * 9"

	facts
	grep -E '^"duration|"growth"|"event"' facts | sort >with
	rm d/*.mark
	facts
	grep -E '^"duration|"growth"|"event"' facts | sort >without
	equal "$(tr -d , <with)" "$(tr -d , <without)"
}

test_with_off_cpu_a_mark_has_the_time_of_waiting_that_the_windows_have() {
	refused 2 'off-cpu needs call stacks' collect --check --off-cpu --no-stacks
	printf 'dir = d\nevent = cpu-clock\nmetrics = none\noff-cpu = yes\n' >conf
	start_collector --config conf --window 500ms --args
	more_windows 1
	run 0 fieldprof mark --dir d late
	# The perf source reads a command line from /proc, which on a busy machine it does late.
	sleep 61 &
	sleep 0.7
	stop_collector
	kill $!
	csv --sort context --where mark=late d
	column_sum out blocked:count >marked
	csv --sort tid,command --where mark=late d
	has out ',sleep 61,'
	run 0 fieldprof report --sort tid d
	has err "does not have 'tid'"
	rm d/*.mark
	csv --sort context d
	equal "$(column_sum out blocked:count)" "$(cat marked)"
	holds "$(cat marked) > 700000000"
}

test_sigusr1_marks_and_a_second_mark_must_wait() {
	quick
	kill -USR1 "$collector"
	logged "marked 'SIGUSR1'"
	refused 1 "too soon after the mark 'SIGUSR1'" mark --dir d again
	sleep 0.3
	stop_collector
	csv --sort mark --where mark=SIGUSR1 d
	has out '^SIGUSR1,'
}

test_mark_needs_a_text_and_a_collector() {
	refused 2 'one line' mark --dir .
	refused 1 'no collector listens in \.' mark --dir . glitch
}

test_status_tells_a_running_collector_from_a_killed_one() {
	quick --window 200ms --quota 2M
	more_windows 1
	run 0 fieldprof status --dir d
	has out "^collector  running for .*PID $collector"
	has out '^space .* of 2.0 MiB'
	has out '^cost '
	kill_collector
	wait "$collector" || true
	run 0 fieldprof status --dir d --format json
	has out '"state": "stopped", "pid": null'
	csv --sort board d
	equal "$(status_of samples)" "$(column_sum out cpu-clock:samples)"
	refused 1 'no collector listens' mark --dir d glitch
	refused 1 'missing' status --dir missing
	quick
	equal "$(status_of pid)" "$collector"
}

test_the_command_gets_each_finished_file() {
	quick --on-file 'ls -d' --window 200ms
	more_windows 1
	stop_collector
	equal "$(sort hooked)" "$(ls -d d/*)"
}

test_a_command_that_hangs_holds_nothing_up() {
	quick --window 200ms --on-file "sh -c 'echo \$\$ >hung; exec sleep 600'"
	fieldprof mark --dir d now
	wait_for test -s hung
	more_windows 3
	kill "$(cat hung)"
	logged 'ended by signal 15'
	[ ! -e "/proc/$(cat hung)" ] || fail "a zombie is left"
}

test_a_note_belongs_only_to_the_windows_that_it_concerns() {
	quick --window 200ms --counter late=late
	logged 'cannot read late'
	echo 5 >next && mv next late
	more_windows 15
	stop_collector
	facts
	has facts 'counter late: cannot read'
	facts --since 100ms
	lacks facts 'cannot read'
	has facts '"name": "late"'
}

test_a_counter_keeps_its_growth_over_an_absence() {
	echo 100 >frames
	quick --window 200ms --counter frames=frames
	rm frames
	logged 'cannot read frames'
	more_windows 2
	echo 170 >next && mv next frames
	stop_collector
	facts
	equal "$(growth frames)" 70
}
