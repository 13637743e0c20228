# shellcheck shell=sh
# A mark beside a process that hangs in the kernel.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

test_a_process_that_keeps_its_mmap_lock_does_not_hang_the_mark() {
	insmod /opt/bin/squatter.ko
	for source in $SOURCES; do
		rm -rf d
		pad_stacks
		start_collector --dir d --source "$source"
		sh -c 'echo 1 >/sys/module/squatter/parameters/hold' &
		squatter=$!
		wait_for grep -q '^State:.D' /proc/$squatter/status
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
