# shellcheck shell=sh
# These run on the workstation, and boot $BOARD themselves.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

on_board() {
	"$top/boards/run" "$BOARD" "$@"
}

test_a_piped_recording_gives_the_same_report_here_as_on_the_board() {
	mkdir board
	cp "$PROGRAMS/split" board
	on_board --dir board -- "fieldprof record -a -e $EVENTS -o - -- ./split 300 | tee /tmp/rec
		for format in text csv json; do fieldprof report --format \$format /tmp/rec >\$format; done
		cp /bin/busybox /lib/*.so* /usr/bin/fieldprof ." >piped
	has board/text 'split +split +sixty'
	for format in text csv json; do
		fieldprof report --format $format --sysroot board - <piped | cmp - board/$format
	done
}

test_a_board_with_no_entropy_yet_starts_recording_at_once() {
	run 0 on_board --icount -- 'time -f "took %e" fieldprof record -- true'
	holds "$(sed -n 's/^took //p' err) < 0.5"
}

test_the_runner_passes_on_output_files_and_status() {
	mkdir board
	echo there >board/in
	run 7 on_board --dir board -- 'cat in; echo oh >&2; echo back >new; exit 7'
	equal "$(cat out) $(cat err) $(cat board/new)" 'there oh back'
}

test_the_runner_fails_on_a_kernel_warning_and_a_time_out() {
	run 125 on_board -- 'echo "<2>WARNING: made up" >/dev/kmsg'
	has err 'kernel of .* warned'
	run 124 on_board --timeout 2 -- 'sleep 100'
	has err 'timed out'
}

test_the_demo_shows_functions_and_their_stacks_for_each_event() {
	run 0 "$top/boards/demo" "$BOARD"
	has out '^# Source +kmod'
	has out "^ +$(echo "$EVENTS" | sed 's/,/ +/g')$"
	has out '%[ ~0-9.]+lua +lua +luaV_execute$'
	lacks out '\[truncated\]|\+0x'
	# A line of a tree has only shares before its function.
	sed -En 's/^( +[0-9.]+%)+[ |`-]+([^ ]+)$/\2/p' out | tr '\n' ' ' >frames
	has frames ' str_format luaD_precall luaV_execute .* pmain .* lua_pcallk main __libc_start_call_main '
}
