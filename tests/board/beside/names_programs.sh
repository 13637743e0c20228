# shellcheck shell=sh
# Programs are stripped on the board, and named here by their identity alone.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

# build NAME FLAG...: a program that spends 60% of its time in NAME_work().
build() {
	name=$1
	shift
	mkdir -p host board
	"${CROSS_COMPILE}gcc" -O2 -g "-Dsixty=${name}_work" "$@" -o "host/$name" "$TESTS/programs/split.c"
	"${CROSS_COMPILE}strip" -o "board/$name" "host/$name"
}

# record SCRIPT [BEFORE]: leaves the rows in ./rows.
record() {
	echo "$1" >board/script
	"$top/boards/run" "$BOARD" --icount --dir board -- "set -e; ${2-}
		fieldprof record -e cycles -F 20000 -- sh -e script"
	fieldprof report --format csv --sort dso,symbol --sysroot host board/fieldprof.data >rows
	cat rows
}

share() {
	cell rows "$1" cycles:percent
}

test_names_with_no_build_id_or_at_a_fixed_address() {
	build anonymous -Wl,--build-id=none
	build fixed -no-pie -fno-pie
	build static -static -Wl,--build-id=none -Wl,-Ttext-segment=0x20000000
	record './anonymous 100; ./fixed 100; ./static 100'
	for name in anonymous fixed static; do
		near "$(share "$name,${name}_work")" 20 3
	done
}

test_names_of_a_program_that_is_updated_meanwhile() {
	build old
	build renamed
	build rewritten
	record './app 200 & sleep 0.05; mv renamed app; wait
		./app 200; cat rewritten >app; ./app 200' 'cp old app'
	for name in old renamed rewritten; do
		near "$(share "app,${name}_work")" 20 3
	done
}

test_names_in_a_chroot_and_a_container_are_not_the_hosts() {
	for name in outside jailed contained brief; do
		build $name -static
	done
	record 'chroot /tmp/jail /app 200; unshare -m -p -f sh -c "mount --bind contained /app; /app 200"
		chroot /tmp/cell /app 2' \
		'cp outside /app; mkdir /tmp/jail /tmp/cell; cp jailed /tmp/jail/app; cp brief /tmp/cell/app'
	near "$(share app,jailed_work)" 30 4
	near "$(share app,contained_work)" 30 4
	lacks rows outside_work
}
