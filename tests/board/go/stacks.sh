# shellcheck shell=sh
# Stacks of Go programs, recorded on the board and judged here by their code.
# shellcheck source=tests/harness/go.sh
. "$TESTS/harness/go.sh"

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

# is_judged_whole RECORDING SAMPLES FOLDER...
is_judged_whole() {
	recording=$1 least=$2
	shift 2
	"$TESTS/judge/stacks" "$recording" | "$TESTS/judge/judge.py" "$@" >verdict
	read -r samples whole _ wrong _ <verdict
	echo "$recording: $samples samples, $whole% whole, $wrong wrong"
	holds "$samples >= $least && $whole >= 99 && $wrong == 0"
}

# on_board COMMAND: no run finds the tables of another, so each begins with copies of the stack.
on_board() {
	"$top/boards/run" "$BOARD" --icount --dir board -- "export FIELDPROF_TABLES= PADDING=\"\$(printf %17000s)\"
	record() { fieldprof record -g -e cycles -c 200003 -o \"\$@\"; }
	$1"
}

test_shares_of_go_are_right_however_the_file_was_stripped() {
	build_shares "$ARCH" board
	# shellcheck disable=SC2016 # for the board's shell
	on_board 'for name in plain stripped bare; do record $name.data -- ./$name 25; done
		record perf.data --source perf -- ./bare 25
		fieldprof report --sort symbol bare.data >report'
	has board/report '(6[7-9]|7[0-7])\.[0-9]+% +main.hotA$'
	for name in plain stripped bare perf; do
		has_shares board/$name.data board 5
	done
}

test_stacks_in_gos_runtime_are_whole_and_never_wrong() {
	go_build "$ARCH" board/mix runtime_mix -ldflags='-s -w'
	on_board 'record kmod -- ./mix 10 && record perf --source perf -- ./mix 10'
	for source in kmod perf; do
		has_mixed_stacks board/$source board
		is_judged_whole board/$source 500 board
	done
}

test_go_that_calls_c_that_calls_go_is_walked_on_both_stacks() {
	CGO_ENABLED=1 CC=${CROSS_COMPILE}gcc go_build "$ARCH" board/app with_c -buildmode=pie -ldflags='-s'
	on_board 'record app.data -- ./app 60'
	fieldprof export --format folded --sysroot board board/app.data >stacks
	holds "$(percent_of '^app;runtime.asmcgocall;app.0x') > 40"
	holds "$(percent_of '^app;runtime.cgocallback;[^ ]*;main.callback;main.spin') > 15"
	holds "$(percent_of truncated) < 1"
}
