# shellcheck shell=sh
# A program that calls through a library and qsort(), stripped on the board and named here.

top=$TESTS/..

# build NAME FLAG...: into host/NAME, and stripped into board/NAME.
build() {
	name=$1
	shift
	mkdir -p "host/$name" "board/$name"
	"${CROSS_COMPILE}gcc" -O2 -g "$@" -fPIC -shared -o "host/$name/libsorting.so" "$TESTS/programs/lib/sorting.c"
	"${CROSS_COMPILE}gcc" -O2 -g "$@" -o "host/$name/sorter" "$TESTS/programs/sorter.c" -L"host/$name" -lsorting
	for file in libsorting.so sorter; do
		"${CROSS_COMPILE}strip" -o "board/$name/$file" "host/$name/$file"
	done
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

# judge RECORDING: prints the samples from main() down, and how many are exact and wrong.
#
# Each frame's function must be one that its caller calls. The C library's inner functions have no
# names, so it is enough that they come between qsort() and compare().
judge() {
	fieldprof export --format folded --no-inline --sysroot "host/${1%%.*}" --sysroot "/usr/${CROSS_COMPILE%-}" \
		--where context=user "board/$1" | awk '
		function kind(name) {
			if (name ~ /^(main|sort_round|shuffle|sort_through|compare|weigh|sort_through@plt|qsort@plt)$/) return name
			return name ~ /^(libc.so.6\+|qsort|_*mem|_*malloc|c?free|_*sysconf)|@plt$/ ? "libc" : name ~ /^__(aeabi_)?u?i?(div|mod)/ ? "division" : "other"
		}
		BEGIN {
			n = split("main>sort_round sort_round>shuffle sort_round>sort_through sort_round>sort_through@plt " \
				"sort_through>libc sort_through>qsort@plt libc>libc libc>compare compare>weigh weigh>division " \
				"libc>main", pairs)
			for (i = 1; i <= n; i++) calls[pairs[i]] = 1
		}
		/;(sort_round|shuffle|sort_through|compare|weigh)[; ]/ || /truncated.;(libc|qsort|mem)/ {
			samples = $NF
			sub(/ [0-9]+$/, "")
			depth = split($0, frames, ";")
			whole = frames[2] != "[truncated]"
			first = 3
			while (whole && first <= depth && frames[first] != "main") first++
			wrong_here = first > depth
			for (i = first; i < depth; i++)
				wrong_here = wrong_here || !((kind(frames[i]) ">" kind(frames[i + 1])) in calls)
			if (wrong_here || !whole) print samples, wrong_here ? "wrong:" : "short:", $0 >"/dev/stderr"
			all += samples
			wrong += wrong_here * samples
			exact += (whole && !wrong_here) * samples
		}
		END { print all, 100 * exact / all, wrong }'
}

test_stacks_through_a_library_and_qsort_are_exact_and_never_wrong() {
	# shellcheck source=boards/qemu-arm64/board.conf
	. "$top/boards/$BOARD/board.conf"
	build_all
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'export PADDING="$(printf %17000s)"
	for name in *; do for source in kmod perf; do
		LD_BIND_NOW=1 LD_LIBRARY_PATH=$name fieldprof record --source $source -g -e cycles -c 100003 -o $name.$source -- $name/sorter 100
	done; done'
	case $ARCH in arm) least=95 ;; *) least=99 ;; esac
	for recording in board/*.*; do
		judge "${recording#board/}" >verdict
		read -r samples exact wrong <verdict
		echo "$recording: $samples samples, $exact% exact, $wrong wrong"
		verdicts="${verdicts:-1} && $samples >= 1500 && $exact >= $least && $wrong == 0"
	done
	holds "$verdicts"
}
