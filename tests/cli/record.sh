# shellcheck shell=sh
# How record starts, ends and writes. The shares of its samples are for tests/board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_the_exit_status_of_the_command_is_passed_on() {
	record 7 -- sh -c 'echo result; exit 7'
	is out result
	csv fieldprof.data
	record 137 sh -c 'kill -9 $$'
}

test_a_start_that_fails_says_why_and_replaces_nothing() {
	echo newer >fieldprof.data
	echo older >fieldprof.data.old
	record 127 -- ./absent
	explained 'cannot run ./absent: No such file'
	record 126 -- ./fieldprof.data
	explained 'cannot run ./fieldprof.data: Permission denied'
	record 1 -p 2147483647
	explained 'no process or thread 2147483647'
	record 1 --counter frames=absent -- touch ran
	explained 'counter frames: cannot read absent'
	record 1 -c 1 -- touch ran
	explained 'period of 1 is out of range'
	record 1 -o absent/a.data -- touch ran
	explained 'absent/a.data: No such file'
	is fieldprof.data newer
	is fieldprof.data.old older
	only_files fieldprof.data fieldprof.data.old
}

test_too_many_events_are_refused_with_the_limit() {
	refused 1 'too many events: [0-9]+, and the limit is 32' \
		record -e "$(seq 33 | sed 's/^/r/' | tr '\n' ,)" true
}

test_the_previous_recording_is_kept_and_the_new_one_is_private() {
	echo precious >fieldprof.data
	umask 0
	record 0 -- true
	is fieldprof.data.old precious
	equal "$(stat -c %a fieldprof.data)" 600
	only_files fieldprof.data fieldprof.data.old
}

test_each_of_several_runs_at_once_names_the_file_that_holds_its_samples() {
	need_recording
	echo precious >fieldprof.data
	trap ': >go' EXIT
	for name in a b c; do
		fieldprof record -e $TIMER --label run=$name -- \
			sh -c "split 20; : >$name.ready; until [ -e go ]; do sleep 0.05; done" 2>$name.err &
	done
	wait_for test -e a.ready -a -e b.ready -a -e c.ready
	: >go
	wait
	for name in a b c; do
		cp $name.err err
		written=$(samples_written)
		csv --sort label:run "$(sed -n 's/.* samples\{0,1\} to \([^ ]*\) .*/\1/p' $name.err)"
		equal "$(cell out $name $TIMER:samples)" "$written"
	done
	is fieldprof.data.old precious
}

test_no_other_command_writes_over_a_recording_in_progress() {
	need_recording
	folded a '-e cycles' 'main 4'
	echo 'other 5' >lines
	record 0 -o busy -- sh -c 'until [ -e busy ]; do sleep 0.01; done; split 20
		fieldprof import -e cycles -o busy lines
		fieldprof export --format folded -o busy a.data
		fieldprof stat -e page-faults:u -o busy -- true'
	for number in 1 2 3; do
		has err "another fieldprof is writing busy, so this one writes .*busy\.$number\$"
	done
	written=$(samples_written)
	csv --sort pmu busy
	equal "$(cell out software $TIMER:samples)" "$written"
	csv --sort symbol busy.1
	equal "$(cell out other cycles:samples)" 5
	is busy.2 'main 4'
	has busy.3 '^page-faults:u '
}

test_a_counter_that_is_gone_at_the_end_gives_no_quotient() {
	echo 100 >frames
	record 0 --counter frames=frames -- rm frames
	has err 'cannot read frames'
	refused 1 "no window has a complete reading of the counter 'frames'" report --per frames
}

test_a_piped_recording_holds_every_sample_and_none_of_the_output_of_the_command() {
	fieldprof record -e $TIMER -o - -- sh -c 'echo chatter; split 50' 2>err | cat >piped
	skip_if_forbidden
	has err '^chatter$'
	written=$(samples_written)
	holds "$written > 0"
	csv --sort process - <piped
	lacks err skipped
	equal "$(column_sum out $TIMER:samples)" "$written"
	only_files piped
}

test_a_full_disk_is_found_before_the_command_runs() {
	record 1 -o /dev/full -- touch ran
	explained '/dev/full: No space left'
	[ ! -e ran ]
}

# The limit is a block or two, and random digits do not compress to that.
test_a_write_that_fails_later_is_explained_and_the_previous_recording_survives() {
	echo precious >fieldprof.data
	padding=$(od -An -tx1 -N4096 /dev/urandom | tr -d ' \n')
	(ulimit -f 1 && record 1 --label "padding=$padding" -- true)
	explained 'cannot write to .*fieldprof.data: File too large'
	is fieldprof.data.old precious
}

test_a_reader_that_has_gone_is_explained() {
	need_recording
	mkfifo pipe gone
	{ head -c 1 pipe >/dev/null && echo >gone; } &
	record 1 -o pipe -- sh -c 'read -r line <gone'
	explained 'cannot write to pipe: Broken pipe'
}

test_duration_ends_the_command_and_the_recording() {
	record 0 --duration 100ms -- sh -c 'echo $$ >pid; exec sleep 600'
	[ ! -s pid ] || [ ! -d "/proc/$(cat pid)" ] || fail 'the command is still running'
	run 0 fieldprof report --format json
	holds "$(sed -n 's/^"duration": \(.*\),/\1/p' out) >= 0.1"
}

test_sigterm_ends_a_recording_cleanly() {
	need_recording
	fieldprof record -e $TIMER -- sh -c 'split 50; : >ready; exec sleep 600' 2>err &
	wait_for test -e ready
	kill -TERM $!
	wait $!
	written=$(samples_written)
	holds "$written > 0"
	csv --sort process
	lacks err skipped
	equal "$(column_sum out $TIMER:samples)" "$written"
}

test_a_process_that_is_only_watched_lives_on() {
	sleep 600 &
	watched=$!
	trap 'kill $watched' EXIT
	record 0 -p $watched --duration 10ms
	record 3 -t $watched -- sh -c 'exit 3'
	kill -0 $watched
}

test_the_period_is_that_of_the_option_or_of_the_rate() {
	record 0 -c 2000000 -- split 50
	equal "$(event_total fieldprof.data min_period)" 2000000
	csv --sort process
	equal "$(cell out split $TIMER:count)" $(($(cell out split $TIMER:samples) * 2000000))
	record 0 -F 500 -- split 50
	equal "$(event_total fieldprof.data max_period)" 2000000
}
