# shellcheck shell=sh
# top and the text reports, in a real terminal.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/tmux.sh
. "$TESTS/harness/tmux.sh"

ESCAPE=$(printf '\033')

start_top() {
	need_recording
	open_terminal
	enter 'stty -g >before; echo earlier'
	shows '^earlier'
	enter "fieldprof top -d 300ms -e $TIMER,page-faults:u -- sh -c 'echo noise; exec split 600000'"
	shows ' sixty$'
}

is_restored() {
	shows '^ready:$'
	has screen '^earlier'
	enter 'echo "status $?"; stty -g | cmp - before && echo "same modes"'
	shows '^same modes'
	has screen "^status $1"
	equal "$(pane display -p '#{alternate_on} #{cursor_flag} #{wrap_flag}')" '0 1 1'
}

test_keys_change_the_view_and_q_restores_the_terminal() {
	start_top
	shows 'q quit$'
	has screen "^$TIMER: [0-9]+ samples? in "
	lacks screen 'noise|earlier'
	pane send-keys l
	shows ' dso$'
	pane send-keys p
	shows ' [0-9]+ +split$'
	pane send-keys e
	shows '^page-faults:u: '
	pane send-keys Space
	shows 'space GO ON'
	sleep 1
	pane capture-pane -p | cmp - screen
	pane send-keys q
	is_restored 0
}

footer_is_at() {
	screen_has '^f function' && [ "$(grep -n '^f function' screen | cut -d: -f1)" = "$1" ]
}

test_it_follows_resizing_and_ctrl_z_and_ends_on_ctrl_c() {
	start_top
	wait_for footer_is_at 24
	pane resize-window -x 44 -y 8
	wait_for footer_is_at 8
	shows ' sixty$'
	pane resize-window -x 120 -y 40
	wait_for footer_is_at 40
	pane send-keys C-z
	is_restored 147
	enter 'clear; echo earlier; fg'
	wait_for footer_is_at 40
	pane send-keys C-c
	is_restored 0
}

test_a_serial_console_that_knows_no_size_gets_80_by_24() {
	need_recording
	open_terminal
	pane resize-window -x 100 -y 30
	enter "stty rows 0 cols 0; unset LINES COLUMNS; TERM=vt100 fieldprof top -d 200ms -g -e $TIMER,page-faults:u,minor-faults:u,major-faults:u -- split 600000"
	shows ' sixty$'
	wait_for footer_is_at 24
	has screen 'self +children'
	lacks screen '^ .{80}'
	pane send-keys q
	shows '^ready:$'
}

test_without_a_terminal_it_prints_tables_and_passes_on_the_status() {
	need_recording
	run 7 fieldprof top -d 100ms -e $TIMER --sort symbol -- sh -c 'split 400; exit 7'
	holds "$(grep -c ' sixty$' out) >= 2"
	lacks out "$ESCAPE"
	run 0 fieldprof top -e $TIMER -- split 30
	has out ' sixty$'
}

test_command_lines_are_shown_with_args() {
	need_recording
	refused 2 'needs --args' top -e $TIMER --sort command -- split 30
	run 0 fieldprof top -e $TIMER --args --sort command -- split 300
	has out ' split 300$'
}

test_reports_fit_a_terminal_and_have_colour_only_there() {
	long=$(printf 'very_long_%.0s' $(seq 20))name
	echo "main;$long 9" | synthesize one "firmware=$long"
	echo "main;$long 1" | synthesize two samples=3000
	for command in 'report --children -g caller one' 'diff one two'; do
		run 0 script -qec "stty cols 80; TERM=xterm fieldprof $command" /dev/null
		has out "$ESCAPE\[1m"
		run 0 script -qec "stty cols 80; NO_COLOR=1 TERM=xterm fieldprof $command" /dev/null
		has out 'very_long_.*\.\.\..*g_name'
		lacks out "$ESCAPE|.{82}"
		# shellcheck disable=SC2086 # its words
		run 0 fieldprof $command
		has out " $long$"
		lacks out "$ESCAPE"
	done
}

# Stopping it stands in for a slow disk.
test_a_long_read_shows_progress_on_a_terminal_and_clears_it() {
	echo 'f 1' | synthesize many windows=20000 samples=1
	cat >slowly <<-'END'
		fieldprof report many >report &
		while sleep 0.02 && kill -STOP $! && sleep 0.26 && kill -CONT $! && [ ! -s report ]; do :; done
		wait
	END
	run 0 script -qec 'sh slowly' /dev/null
	has out '(checking|reading): +[0-9]+%'
	has out "%.( ){24}"
	run 0 fieldprof report many
	is err
}
