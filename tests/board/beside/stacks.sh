# shellcheck shell=sh
# Stacks of stripped programs, recorded on the board and judged here by their code.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

# build NAME FLAG...: into board/NAME, a program that calls through a library and qsort().
build() {
	into=board/$1
	shift
	mkdir -p "$into"
	"${CROSS_COMPILE}gcc" -O2 -s "$@" -fPIC -shared -o "$into/libsorting.so" "$TESTS/programs/lib/sorting.c"
	"${CROSS_COMPILE}gcc" -O2 -s "$@" -o "$into/sorter" "$TESTS/programs/sorter.c" -L"$into" -lsorting
}

build_all() {
	case $ARCH in
	arm)
		build arm -marm
		build arm-tables -marm -funwind-tables
		build thumb -mthumb
		build thumb-tables -mthumb -funwind-tables
		;;
	arm64)
		build pointers -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
		build tables -fomit-frame-pointer
		;;
	*)
		build tables
		build bare -fno-asynchronous-unwind-tables -fno-unwind-tables
		;;
	esac
}

# judge STACKS FOLDER...: sets $samples, $whole, which is a percentage, and $wrong.
judge() {
	stacks=$1
	shift
	"$TESTS/judge/judge.py" "$@" "/usr/${CROSS_COMPILE%-}/lib" <"$stacks" >verdict
	read -r samples whole _ wrong _ <verdict
	echo "$stacks: $samples samples, $whole% whole, $wrong wrong"
}

test_stacks_through_a_library_and_qsort_are_exact_and_never_wrong() {
	build_all
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export PADDING="$(printf %17000s)"
	for name in *; do for source in kmod perf; do
		LD_BIND_NOW=1 LD_LIBRARY_PATH=$name fieldprof record --source $source -g -e cycles -c 100003 -o $name.$source -- $name/sorter 100
	done; done'
	case $ARCH in arm) least=95 ;; *) least=99 ;; esac
	for recording in board/*.*; do
		"$TESTS/judge/stacks" "$recording" >"$recording.stacks"
		judge "$recording.stacks" "${recording%.*}"
		verdicts="${verdicts:-1} && $samples >= 1500 && $whole >= $least && $wrong == 0"
	done
	holds "$verdicts"
}

# No sample falls in the library, so only a search of the copied stacks finds it. Each run has other addresses.
test_a_library_in_the_middle_of_a_stack_is_found_at_once() {
	build plain
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'for run in 1 2 3 4 5 6; do
		FIELDPROF_TABLES= LD_LIBRARY_PATH=plain fieldprof record -g -e cycles -c 100003 -o cold.$run -- plain/sorter 10
	done'
	for recording in board/cold.?; do
		"$TESTS/judge/stacks" "$recording" >stacks
		judge stacks board/plain 2>faults
		holds "$samples >= 100 && $whole >= 90"
	done
}

# Lua's coroutines yield by longjmp(), which takes a fifth of its time on the e500.
test_stacks_of_sqlite_and_lua_are_whole() {
	mkdir board
	cp "$PROGRAMS/seed_urandom" board
	record='fieldprof record --source kmod -g -e cycles -c 250007'
	"$top/boards/run" "$BOARD" --icount --with-programs --dir board -- \
		"./seed_urandom && $record -o sqlite -- /loads/sqlite 2 && $record -o lua -- /loads/lua 1"
	for load in sqlite lua; do
		equal "$(event_total board/$load lost)" 0
		"$TESTS/judge/stacks" board/$load >$load
		judge $load "$("$top/boards/lab/programs" "$BOARD")"
		holds "$samples >= 800 && $whole >= 99"
	done
}

# doctor FAULT SCRIPT: the judge finds that fault in ./genuine, once sed has changed it.
doctor() {
	sed -E "$2" genuine >doctored
	judge doctored board/plain 2>faults
	equal "$wrong" "$samples"
	has faults "$1"
}

test_the_judge_catches_doctored_stacks() {
	build plain
	"$top/boards/run" "$BOARD" --icount --dir board -- \
		'LD_LIBRARY_PATH=plain fieldprof record -g -e cycles -c 100003 -o recording -- plain/sorter 5'
	# The most frequent stack through main(), sort_round(), the library and qsort(), back into the program.
	"$TESTS/judge/stacks" board/recording >stacks
	grep -m 1 'libsorting.*libc.*/sorter@[^ ]*$' stacks >genuine
	judge genuine board/plain
	holds "$samples > 0 && $whole == 100"

	doctor 'cannot lead to' 's/ [^ ]+( [^ ]*libsorting)/\1/'
	doctor 'cannot lead to' 's/( [^ ]+)( [^ ]*libsorting)/\1\1\2/'
	doctor 'no entry point' 's/ \/[^ ]+//'
	before_call=$(printf %x $(($(sed -E 's/.*libsorting[^+]*\+([^ ]+).*/\1/' genuine) - 4)))
	doctor 'not at a call' "s/(libsorting[^+]*)[^ ]+/\\1+0x$before_call/"
	doctor 'cannot lead to' 's/ [^ ]*libsorting[^ ]*//'
}
