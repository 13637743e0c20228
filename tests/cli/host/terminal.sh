# shellcheck shell=sh
# A recording is binary, and stays off terminals.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# on_terminal STATUS COMMAND_LINE
on_terminal() {
	run "$1" script -qec "$2" /dev/null
}

test_a_recording_is_never_written_to_a_terminal() {
	echo 'f 1' >in
	for command in 'record -o - touch ran' 'record -o /dev/tty touch ran' \
		'import -e cycles -o - in'; do
		on_terminal 1 "fieldprof $command"
		has out 'is a terminal'
		has out "pipe '-o -' to a program"
	done
	only_files in
}

test_report_does_not_wait_for_a_recording_from_a_terminal() {
	on_terminal 1 'fieldprof report -'
	has out 'standard input is a terminal'
}

test_ctrl_c_ends_the_command_and_the_recording_cleanly() {
	need_recording
	{ wait_for test -e ready && printf '\003'; } |
		on_terminal 0 "exec env --default-signal fieldprof record -e $TIMER -- \
			sh -c 'split 50; : >ready; exec sleep 600'"
	csv fieldprof.data
	is err
	has out '^split,split,sixty,'
}
