# shellcheck shell=sh
# Selecting a moment of a trace, and timelines by thread. The sums follow from late_loop's script.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

DAY=2026-03-01

test_dormant_threads_show_only_when_asked_for() {
	late_loop d
	for options in '--sort comm' '--sort comm --where cpu=1' '--sort comm --where dso=app'; do
		# shellcheck disable=SC2086 # a list
		csv $options d
		lacks out kworker
	done
	for options in 'comm=kworker' 'tid=7' 'pid=7' 'process=k*' 'context=dormant'; do
		csv --sort comm --where "$options" d
		equal "$(cell out kworker blocked:count)" 200000000
	done
	csv --sort context d
	equal "$(cell out dormant blocked:count)" 200000000
	run 0 fieldprof export --format folded -e blocked d
	lacks out kworker
}

test_every_form_of_time_cuts_to_the_microsecond() {
	late_loop d
	seconds=$((1772323200 + 12 * 3600 + 3 * 60 + 7))
	while read -r since until; do
		csv --sort comm --since "$since" --until "$until" d
		equal "$(columns comm cycles:samples blocked:count runnable:count)" 'config 1 0 0
control 0 24999000 101000'
		lacks err 'whole windows'
	done <<-END
		12:03:07.490001 12:03:07.515101
		13:03:07.490001+01:00 ${DAY}T12:03:07.515101Z
		${DAY}T12:03:07.490001Z 12:03:07.515101Z
		@$seconds.490001 @$seconds.515101
		boot+00:00:07.490001 boot+7.515101
		109999us 84.899ms
	END
	csv --sort symbol --since 12:03:07.490000 --until 12:03:07.490001 d
	equal "$(cell out parse cycles:samples) $(cell out futex_wait blocked:count)" '1 1000'
	run 0 fieldprof report --since 12:03:07.490001 --until 12:03:07.515101 d
	has out "from ${DAY}T12:03:07.490001Z to ${DAY}T12:03:07.515101Z"
}

test_diff_and_export_get_the_same_cut() {
	late_loop d
	run 0 fieldprof diff --format csv --sort symbol --old until=12:03:07.415 \
		--new since=12:03:07.415 --new until=12:03:07.56 d
	equal "$(cell out pid_step samples:old | head -n 1) $(cell out pid_step samples:new | head -n 1)" '1 2'
	run 0 fieldprof export --format folded -e blocked --since 12:03:07.499 --until 12:03:07.502 d
	is out 'control;main;read_setpoint;futex_wait 3000000'
}

test_a_time_of_day_finds_its_day() {
	late_loop first boot=a
	late_loop second boot=b start=$((1772323200 + 86400 + 12 * 3600 + 3 * 60))
	late_loop marked boot=c mark=late start=$((1772323200 - 86400 + 12 * 3600 + 3 * 60))
	csv --timeline 1s --since 12:03:07.5 --until 12:04 first second marked
	equal "$(columns start)" 2026-03-02T12:03:07.500000Z
	has err 'several days; taking the last, 2026-03-02T12:03:07Z'
	csv --timeline 1s --since 12:03:07.5 --where mark=late first second marked
	equal "$(columns start)" 2026-02-28T12:03:07.500000Z
	lacks err 'several days'
	for outside in '--since 12:00' '--until 12:03:08' '--since 00:10 --until 23:00'; do
		# shellcheck disable=SC2086 # a list
		csv --sort comm $outside first
		equal "$(cell out control cycles:samples)" 4
	done
	refused 2 'later than --until' report --since 12:03:08 --until 12:03:07.5 first
}

test_times_of_day_may_have_midnight_between_them() {
	echo 'f 1' | synthesize d samples=100 windows=10 start=$((1772323200 - 300))
	csv --sort symbol --since 23:58 --until 00:01 d
	equal "$(cell out f cycles:samples)" 300
}

test_a_clock_that_was_never_set_takes_what_it_read_and_what_a_timeline_shows() {
	late_loop d start=2
	csv --timeline 500us --since 00:00:09.5145 --until 00:00:09.5155 d
	equal "$(columns start end runnable_ms)" 'boot+00:00:07.514500 boot+00:00:07.515000 0.000000
boot+00:00:07.515000 boot+00:00:07.515500 0.250000'
	csv --sort comm --since boot+00:00:07.514500 --until boot+00:00:07.515000 d
	equal "$(cell out control blocked:count)" 500000
}

test_an_incomplete_trace_or_none_gives_whole_windows_and_says_so() {
	late_loop incomplete dropped=3
	late_loop untraced trace=0
	for recording in untraced incomplete; do
		csv --sort comm --since 12:03:07.49 --until 12:03:07.495 $recording
		equal "$(cell out control cycles:samples) $(cell out control blocked:count)" '3 20000000'
		has err 'take whole windows, so this really covers .*07.400.* to .*07.500'
	done
	has err 'traces ran out of room'
	lacks err 'record -T'
	csv --since 12:03:07.49 untraced
	has err "only a trace can be cut, from 'record -T'"
	csv --timeline 10ms incomplete
	equal "$(columns running_ms blocked_ms note)" '100.000000 20.000000 coarser than a step
100.000000 99.750000 coarser than a step'
}

test_no_cut_hides_a_loss() {
	late_loop d lost=1
	csv --since 12:03:07.45 --until 12:03:07.451 d
	has err 'lost 1 of'
	csv --timeline 1ms d
	has err 'lost 2 of 8 samples'
}

test_a_plain_timeline_keeps_waits_apart_from_samples() {
	late_loop d
	csv --timeline 50ms --until 12:03:07.55 --where comm=control d
	equal "$(columns on_cpu runnable_ms blocked_ms top samples)" '100.0000 0.000000 0.000000 pid_step 100% 2
60.0000 0.000000 20.000000 format 100% 1
69.5000 0.250000 15.000000  0'
}

test_a_timeline_by_thread_shares_waits_among_steps() {
	late_loop d
	late_loop bare off_cpu=0
	for recording in bare d; do
		csv --timeline 20ms --sort comm --since 12:03:07.46 --until 12:03:07.52 $recording
		equal "$(columns comm running_ms runnable_ms blocked_ms top | sed 's/000 / /g')" \
			'control 20.000 0.000 0.000 format 100%
config 0.000 20.000 0.000 
config 20.000 0.000 0.000 parse 100%
control 0.000 0.000 20.000 
config 15.250 0.000 4.750 parse 100%
control 4.750 0.250 15.000 '
	done
	equal "$(columns blocked_in | xargs)" 'read_setpoint worker read_setpoint'
	csv --timeline 100ms --sort process,pid d
	equal "$(columns process pid on_cpu samples)" 'control 100 100.0000 4
control 100 100.0000 2'
	csv --timeline 20ms --sort tid --percent-limit 30 --since 12:03:07.5 d
	equal "$(columns tid | xargs)" '101 100 100 100 100'
}

test_a_timeline_by_function_or_without_switches_has_shares_of_samples() {
	late_loop d
	csv --timeline 100ms --sort symbol --percent-limit 1 --until 12:03:07.5 d
	lacks out on_cpu
	equal "$(columns symbol share | head -n 2)" 'pid_step 50.0000
format 25.0000'
	echo 'f 1' | synthesize plain samples=5 task=pump
	csv --timeline 1m --sort comm plain
	equal "$(columns comm share samples top)" 'pump 100.0000 5 f 100%'
}

test_windows_as_long_as_a_step_each_get_a_row() {
	# Their middles are at 201, 299 and 401 ms.
	stage d trace=0 <<-'END'
		window 152000 250000
		window 250000 348000
		window 348000 454000
	END
	csv --timeline 100ms d
	equal "$(columns seconds note | xargs)" '0.098 0.098 0.106'
}

test_a_timeline_refuses_what_it_cannot_show() {
	echo 'window 0 10000000' | stage d
	refused 1 'more than 100000 steps' report --timeline 1us d
	refused 2 'a step of 1us or more' report --timeline 0.5us d
	refused 2 'only without --sort' report --timeline 1s --sort comm -M IPC d
	refused 2 'keeps each boot apart' report --timeline 1s --sort boot d
}
