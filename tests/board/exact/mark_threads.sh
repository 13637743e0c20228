# shellcheck shell=sh
# A mark beside a process that hangs in the kernel.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

test_a_process_that_keeps_its_mmap_lock_does_not_hang_the_mark() {
	insmod /opt/bin/squatter.ko
	for source in $SOURCES; do
		# The shell of the tests has no padding; see pad_stacks.
		[ "$BOARD.$source" != qemu-arm.perf ] || continue
		rm -rf d
		start_collector --dir d --source "$source" -e cpu-clock --trigger none
		# The collector meets the process's samples only once that hangs.
		kill -STOP "$collector"
		sh -c 'for i in $(seq 5000); do :; done; echo 1 >/sys/module/squatter/parameters/hold' &
		squatter=$!
		wait_for grep -q '^State:.D' /proc/$squatter/status
		kill -CONT "$collector"
		run 0 fieldprof mark --dir d hung
		kill -KILL $squatter
		wait $squatter || true
		stop_collector
		run 0 fieldprof report --threads --where pid=$squatter d
		has out '^1 thread waiting uninterruptibly'
		has out '^    kernel .*hold_lock'
		[ "$source" = kmod ] || has out '^    user     none that /proc could give'
	done
	rmmod squatter
}
