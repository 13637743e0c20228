# shellcheck shell=sh
# Unwind tables that are made here or on $BOARD, and found there.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

test_the_board_finds_prepared_tables_and_keeps_its_own_where_it_can() {
	mkdir -p board/root/lib
	cp "$PROGRAMS/fetch_table" "$PROGRAMS/split" "$PROGRAMS/libsorting.so" board
	cp -L "$("${CROSS_COMPILE}gcc" -print-file-name=libm.so.6)" "$PROGRAMS/split" board/root/lib
	fieldprof prepare board/root
	"${CROSS_COMPILE}strip" board/split
	cat >board/script <<-'END'
		cp -R root/usr/lib /usr
		./fetch_table split
		./fetch_table root/lib/libm.so.6

		mkdir /small
		mount -t tmpfs -o size=1m small /small
		export FIELDPROF_TABLES=/small/tables
		./fetch_table libsorting.so
		mount -o remount,ro /small
		./fetch_table libsorting.so
		./fetch_table fetch_table
		mount -o remount,rw /small
		head -c 950000 /dev/zero >/small/others
		./fetch_table fetch_table

		unset FIELDPROF_TABLES
		./fetch_table fetch_table
		stat -c %a /var/cache /var/cache/fieldprof
	END
	run 0 "$top/boards/run" "$BOARD" --dir board -- 'sh -e script'
	equal "$(tr '\n' , <out)" 'loaded,loaded,kept,loaded,not kept,not kept,kept,755,700,'
}
