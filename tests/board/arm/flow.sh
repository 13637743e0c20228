# shellcheck shell=sh
# Control flow that only 32-bit ARM has, and the instruction sets that beside/flow.sh leaves out.

top=$TESTS/..
# shellcheck source=boards/qemu-arm/board.conf
. "$top/boards/$BOARD/board.conf"
# shellcheck source=tests/programs/flow/stacks.sh
. "$TESTS/programs/flow/stacks.sh"

test_arm_and_thumb_code_is_walked_through_conditional_epilogues_system_calls_and_clone() {
	mkdir board
	"${CROSS_COMPILE}gcc" -O2 -D_GNU_SOURCE -mthumb -static -o board/shapes "$FLOW/arm_shapes.c"
	"${CROSS_COMPILE}gcc" -O2 -marm -pg -o board/goto-pg "$FLOW/computed_goto.c"
	clang "--target=${CROSS_COMPILE%-}" -O2 -mthumb -o board/goto-clang "$FLOW/computed_goto.c"
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'record() {
		fieldprof record -g -e cycles -c 100003 -o $1.data -- ./$1 $2
	}
	record shapes 500; record goto-clang 1000000; record goto-pg 500000'
	check_computed_goto board/goto-clang.data board 90
	check_computed_goto board/goto-pg.data board 85
	list_stacks board/shapes.data board
	only_as_in run 'leave_early|ask_kernel|spawn'
	# Of the user's frames, that is: a mark further in is for those of the kernel.
	holds "$(percent '^[^;]*;.truncated') < 1 && $(percent ';main;run;leave_early') > 10"
	holds "$(percent ';main;run;ask_kernel;_*getpriority;__libc_do_syscall') > 5"
	holds "$(percent ';main;run;spawn;_*clone') > 3"
}
