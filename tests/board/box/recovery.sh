# shellcheck shell=sh
# The collector's side of the black box, when the next boot is not like the last.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# build NAME OPTION...: the program 'split'.
build() {
	name=$1
	shift
	"${CROSS_COMPILE}gcc" -O2 "$@" -o "$name" "$TESTS/programs/split.c"
}

# run_boots RESETS SCRIPT: ./disk becomes /disk, and ./board is where the last boot leaves its files.
run_boots() {
	cp "$TESTS/harness/lib.sh" "$TESTS/harness/collector.sh" board
	PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 -d disk disk.img 32M
	kaslr=
	[ "$BOARD" != qemu-arm64 ] || kaslr=--kaslr
	"$top/boards/run" "$BOARD" --icount $kaslr --dir board --disk disk.img --resets "$1" -- "
		set -e; . ./lib.sh; . ./collector.sh; mkdir /disk; mount -t ext4 /dev/vda /disk
		$2"
}

# The programs lie on a file system of their own. In the second boot two of them are replaced, the
# module comes after the collector, and the disk is read-only at first.
# shellcheck disable=SC2016 # for the board's shell
changed_board='
	case $RESETS_LEFT in
	1)
		start_collector --dir /disk/d --label site=old --window 1s --flush 0
		insmod burner.ko
		for program in kept changed updated; do /disk/$program 1500; done
		echo 500 >/sys/module/burner/parameters/spin_ms
		trap - EXIT
		;;
	0)
		cp other /disk/changed
		cp other /disk/updated
		mount -o remount,ro /disk
		rmmod fieldprof
		start_collector --dir /disk/d --label site=new --window 1s --flush 0
		insmod /lib/modules/fieldprof.ko
		logged "black box keeps"
		fieldprof doctor >waiting || true
		mount -o remount,rw /disk
		for _ in $(seq 30); do grep -q "marked .reset" log || sleep 1; done
		stop_collector
		mv log first_log
		start_collector --dir /disk/d --label site=new
		fieldprof doctor >saved || true
		stop_collector
		fieldprof export --format folded --where mark=reset /disk/d >on_board
		cp -R /disk/d .
		;;
	esac'

test_a_box_is_saved_once_and_named_rightly_when_the_board_has_changed() {
	mkdir board disk sysroot
	cp "$MODULES/burner.ko" board
	build disk/kept -Wl,--build-id=none
	build disk/changed -Wl,--build-id=none -O1
	build disk/updated -Wl,--build-id
	build board/other -Wl,--build-id=none -Os -Dsixty=wrong
	cp disk/updated sysroot
	run_boots 1 "$changed_board"
	cd board || exit

	has waiting "^ok +black box .* wait there for 'collect'"
	has saved '^ok +black box +1024 KiB at 0x[0-9a-f]+ hold about [0-9]+ s of 1 busy CPU$'
	equal "$(grep -c "marked 'reset' in boot 1," first_log)" 1
	lacks log 'marked .reset'
	run 0 fieldprof report --format csv --where mark=reset --sort label:site,firmware d
	equal "$(sed 1d out | cut -d, -f1,2)" old,fieldprof-lab-1

	has on_board '^kept;.*sixty '
	has on_board '^changed;.*changed\+0x'
	has on_board '^updated;.*updated\+0x'
	lacks on_board '^(changed|updated);.*(wrong|sixty|thirty|;main)'
	has on_board ';vfs_write;.*;param_attr_store;spin_in_task;burner_spin[^;]* '
	run 0 fieldprof export --format folded --where mark=reset --sysroot ../sysroot d
	has out '^updated;.*sixty '

	# 1.5 s at 97 Hz, whether the stored windows or the box are asked.
	for program in kept changed updated; do
		run 0 fieldprof report --format csv --sort comm d
		stored=$(cell out $program cycles:samples)
		run 0 fieldprof report --format csv --sort comm --where mark=reset d
		equal "$(cell out $program cycles:samples)" "$stored"
		holds "$stored > 130 && $stored < 165"
	done
}

# The first boot ends in order. In the second, nothing of fieldprof runs but the module.
# shellcheck disable=SC2016 # for the board's shell
unattended_board='
	case $RESETS_LEFT in
	2) /disk/split 300; reboot -f ;;
	1) /disk/split 1000 ;;
	0)
		start_collector --dir d --window 100ms
		more_windows 1
		stop_collector
		fieldprof export --format folded --where mark=reset d >stacks
		;;
	esac'

test_a_boot_without_a_collector_gets_a_mark_in_a_new_folder_unless_it_ended_in_order() {
	mkdir board disk
	build disk/split
	run_boots 2 "$unattended_board"
	cd board || exit

	equal "$(grep -c "marked 'reset" log)" 1
	has log "marked 'reset' in boot 1,"
	has stacks '^split;\[truncated\];sixty '
	run 0 fieldprof report --format csv --where mark=reset --sort comm d
	holds "$(cell out split cpu-clock:samples) > 85 && $(cell out split cpu-clock:samples) < 115"
	equal "$(status_of boots)" 2
}
