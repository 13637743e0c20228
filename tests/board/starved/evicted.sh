# shellcheck shell=sh
# Preloaded tables of a file whose inode has been evicted. This runs on the workstation.

test_tables_outlast_the_inode_and_keep_no_file_system_busy() {
	mkdir -p board disk
	cp "$PROGRAMS/rt_hog" disk
	PATH=$PATH:/sbin:/usr/sbin mke2fs -q -t ext4 -d disk image 8M
	cat >board/script <<-'END'
		echo -1 >/proc/sys/kernel/sched_rt_runtime_us
		mkdir /disk
		mount -o ro /dev/vda /disk
		fieldprof prepare / /disk /lib/libc.so.6 /lib/ld*.so*
		fieldprof collect --dir d --trigger none &
		sleep 2
		echo 3 >/proc/sys/vm/drop_caches
		# Another inode takes its place in memory.
		ls /disk/lost+found
		/disk/rt_hog 500 deep
		sleep 1
		umount /disk
		kill $!
		wait
	END
	run 0 "$TESTS/../boards/run" "$BOARD" --icount --disk image --dir board -- 'sh -e script'
	fieldprof export --format folded --no-inline --sysroot disk board/d | grep ';runaway ' >stacks
	has stacks ';main;(descend;){4}control_loop;step;runaway '
	lacks stacks truncated
}
