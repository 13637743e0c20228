# shellcheck shell=sh
# Threads that began to wait before the recording, recorded on the board and judged here by their code.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

record='fieldprof record --source kmod --off-cpu'

# judge RECORDING CONDITION FOLDER...: the user's and the kernel's frames of those waits are all whole.
judge() {
	fieldprof export --format pprof --no-inline -e blocked --where "$2" -o profile "$1" 2>/dev/null
	shift 2
	"$TESTS/judge/list_stacks.py" <profile | "$TESTS/judge/judge.py" "$@" "/usr/${CROSS_COMPILE%-}/lib" >verdict
	has verdict '^[1-9][0-9]* 100(\.0*)? 0 0 0$'
	"$TESTS/judge/list_stacks.py" --kernel-offsets <profile |
		"$TESTS/judge/judge_kernel.py" "$("$top/boards/lab/kernel" "$BOARD")/vmlinux" >verdict
	has verdict '^[1-9][0-9]* 100(\.0*)? 0 0$'
}

test_threads_that_never_wake_are_there_with_whole_stacks() {
	mkdir board
	cp "$PROGRAMS/stuck_threads" board
	"$top/boards/run" "$BOARD" --icount --dir board -- "./stuck_threads &
	until [ -e ready ]; do sleep 0.01; done
	$record -p \$! -o process -- sleep 0.05 && $record -a -o all -- sleep 0.05"

	for recording in board/process board/all; do
		fieldprof export --format folded --no-inline -e blocked --where process=stuck_threads \
			--sysroot board $recording >stacks
		equal "$(wc -l <stacks)" 8
		has stacks '^left;.*;run;left_first;take_both;.*futex_wait[^;]*$'
		has stacks '^right;.*;run;right_first;take_both;.*futex_wait[^;]*$'
		has stacks '^reader;.*;run;read_for_ever;.*pipe_read [0-9]+$'
		has stacks '^parent;.*;run;wait_for_child;.*kernel_clone'
		has stacks '^deep;.*;run;deep;(descend;){150}read_for_ever;'
		has stacks '^large;.*;run;large_frame;read_for_ever;'
		has stacks '^handler;.*;run;on_other_stack;.*;handler;read_for_ever;'
		has stacks ';main;'
		judge $recording process=stuck_threads board
	done
	fieldprof report --format csv --sort comm,context board/process >rows
	has rows '^left,lock,'
	has rows '^parent,uninterruptible,'
	has rows '^reader,sleep,'
}

test_debians_programs_that_wait_for_input_have_whole_stacks() {
	mkdir board
	cp "$PROGRAMS/seed_urandom" board
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --with-programs --dir board -- './seed_urandom; mkfifo /tmp/silent /tmp/lines
	exec 3<>/tmp/silent 4<>/tmp/lines
	dash -c "while read -r line; do :; done" <&4 & pids=$!
	sqlite3 <&3 & pids=$pids,$!
	lua -e "io.read()" <&3 & pids=$pids,$!
	[ ! -e /usr/bin/python3 ] || { python3 -c "import json; json.loads(\"[[{}]]\", object_hook=input)" <&3 & pids=$pids,$!; }
	for pid in $(echo $pids | tr , " "); do until grep -q pipe_ /proc/$pid/wchan; do sleep 0.05; done; done
	'"$record"' -p $pids -o recording -- sh -c "sleep 0.05; echo >&4; sleep 0.05"'

	judge board/recording 'context=sleep' "$("$top/boards/lab/programs" "$BOARD")"
	fieldprof report --format csv --sort comm board/recording >rows
	for program in dash sqlite3 lua; do
		has rows "^$program,"
	done
	[ "$ARCH" = powerpc ] || has rows '^python3,'
	# The shell has read a line. Its wait before that was found, and the one after it is from a switch.
	"$TESTS/judge/list_stacks.py" --kernel-offsets <profile | grep ' dash ' >shell
	equal "$(cut -d' ' -f1,2 shell)" '2 dash'
}
