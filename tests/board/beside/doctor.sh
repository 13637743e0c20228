# shellcheck shell=sh
# Boots boards that are broken in some way, and runs the tests of tests/board/broken/ on them.

top=$TESTS/..

# on_broken FILE BOARD OPTION...
on_broken() {
	file=$1
	shift
	rm -rf board
	mkdir -p board/tests/board
	cp -r "$TESTS/harness" board/tests
	cp -r "$TESTS/board/lib.sh" "$TESTS/board/broken" board/tests/board
	cp "$PROGRAMS/split" board
	"$top/boards/run" "$@" --icount --dir board -- \
		"PATH=/work:\$PATH VERBOSE='${VERBOSE-}' tests/harness/suite tests/board/broken/$file" >results
	cat results
	equal "$(grep -c '^PASS ' results)" "$(grep -c '^test_' "$TESTS/board/broken/$file")"
}

test_doctor_record_and_collect_notice_what_is_broken() {
	case $BOARD in
	qemu-arm)
		on_broken all_silent.sh qemu-arm --bad-pmu wrong-irq
		on_broken no_interrupt.sh qemu-arm --bad-pmu no-irq
		;;
	qemu-arm64)
		on_broken from_within.sh qemu-arm64
		on_broken one_silent.sh qemu-biglittle --bad-pmu wrong-irq
		on_broken one_bare.sh qemu-biglittle --bad-pmu no-node
		;;
	*) skip "this board's PMU is not in its device tree" ;;
	esac
}
