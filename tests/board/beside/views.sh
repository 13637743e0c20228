# shellcheck shell=sh
# Each view works on a recording from $BOARD. These run on the workstation.
# shellcheck source=tests/harness/views.sh
. "$TESTS/harness/views.sh"
# shellcheck source=tests/harness/pyroscope.sh
. "$TESTS/harness/pyroscope.sh"

test_every_view_of_a_recording() {
	mkdir board
	cp "$PROGRAMS/split" board
	# shellcheck disable=SC2016 # for the board's shell
	"$TESTS/../boards/run" "$BOARD" --icount --dir board -- 'set -e
		for run in 1 2; do fieldprof record -g -F 9000 -o $run -- ./split $((90 + run)); done
		fieldprof top -d 100ms -- ./split 120 >top
		fieldprof collect --dir /tmp/d --no-stacks --textfile f.prom -- ./split 30
		fieldprof diff --format csv 1 2 >diff
		cp /lib/*.so* .'
	has board/top '^ *[56][0-9.]+% +split +sixty$'
	promtool check metrics <board/f.prom
	has board/f.prom '^fieldprof_metric\{name="IPC"\} (0\.7|0\.9|1)'

	fieldprof diff --format csv --sysroot board board/1 board/2 | cmp - board/diff
	has board/diff '^split,sixty,'
	lacks board/diff true
	pprof_agrees cycles --sysroot board board/1
	fieldprof report --format csv --sort dso,symbol --sysroot board board/1 >rows
	fieldprof export --format html -o page.html --sysroot board board/1
	browse agrees page.html rows cycles
	serve
	push 0 --sysroot board board/1
	equal "$(accepted_total)" "$(column_sum rows cycles:count)"
	fieldprof report --children --format csv --sort dso,symbol --sysroot board board/1 >children
	near "100 * $(accepted_total ';sixty') / $(accepted_total)" \
		"$(cell children split,sixty cycles:children)" 0.001

	echo 'split`sixty 1' | synthesize other board=other
	fieldprof report --format csv --outliers board --sysroot board board/1 other >outliers
	near "$(cell outliers other distance)" 40 3
}
