# shellcheck shell=sh
# What the tests that reset a board have in common. They run on the workstation.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

# on_board OPTION... -- SCRIPT: in ./board, with the case hog.c and a disk at /disk. At the end
# ./board/field is a copy of /disk/field.
on_board() {
	options=
	while [ "$1" != -- ]; do
		options="$options $1"
		shift
	done
	mkdir -p board
	"${CROSS_COMPILE}gcc" -O2 -o board/hog "$TESTS/cases/hog.c"
	cp "$MODULES/burner.ko" "$PROGRAMS/audit_folder" board
	PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 disk.img 256M >/dev/null
	# shellcheck disable=SC2086 # several words
	"$top/boards/run" "$BOARD" --icount --dir board --disk disk.img $options -- \
		"mkdir /disk && mount -t ext4 /dev/vda /disk || exit
		$2
		[ \$RESETS_LEFT != 0 ] || cp -R /disk/field ."
}
