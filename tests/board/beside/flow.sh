# shellcheck shell=sh
# Control flow that no plain branch shows: exceptions, computed gotos and the calls that -pg adds.
# Each program has only the stacks that its first comment gives.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"
# shellcheck source=tests/programs/flow/stacks.sh
. "$TESTS/programs/flow/stacks.sh"

# On arm64 that leaves only the instructions to go by.
NO_TABLES='-fno-asynchronous-unwind-tables -fno-unwind-tables'

# shellcheck disable=SC2086 # a list
build_all() {
	mkdir board
	case $ARCH in powerpc) secure_plt=-msecure-plt ;; *) secure_plt= ;; esac
	"${CROSS_COMPILE}g++" -O2 -static -o board/throw "$FLOW/exceptions.cc"
	"${CROSS_COMPILE}gcc" -O2 $NO_TABLES -o board/goto-gcc "$FLOW/computed_goto.c"
	"${CROSS_COMPILE}gcc" -O2 $NO_TABLES -pg -o board/goto-pg "$FLOW/computed_goto.c"
	clang "--target=${CROSS_COMPILE%-}" -O2 $NO_TABLES -fPIE $secure_plt -c -o goto.o "$FLOW/computed_goto.c"
	"${CROSS_COMPILE}gcc" -o board/goto-clang goto.o
}

test_exceptions_computed_gotos_and_mcount_give_no_impossible_stack() {
	build_all
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'record() {
		fieldprof record -g -e cycles -c 100003 -o $1.data -- ./$1 $2
	}
	record throw 1000; record goto-gcc 1000000; record goto-clang 1000000; record goto-pg 500000'
	check_exceptions board/throw.data board
	check_computed_goto board/goto-gcc.data board 95
	check_computed_goto board/goto-clang.data board 95
	# PowerPC's _mcount() keeps its return address for a while in registers that a walk lacks.
	check_computed_goto board/goto-pg.data board 85
}
