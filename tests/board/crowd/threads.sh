# shellcheck shell=sh
# Waits on a board with 10,000 threads.
. "$TESTS/board/lib.sh"

peak_kib() {
	awk '/^VmHWM/ { print $2 }' "/proc/$1/status"
}

test_ten_thousand_sleepers_all_have_their_stacks_in_bounded_memory() {
	echo 32768 >/proc/sys/kernel/pid_max
	echo 32768 >/proc/sys/kernel/threads-max
	known_waits 10000 &
	sleepers=$!
	trap 'kill $sleepers' EXIT
	wait_for test -e ready

	start_recording -a --off-cpu -T --window 1s
	sleep 3
	peak=$(peak_kib "$recorder")
	end_recording
	echo "record: $peak KiB"
	holds "$peak < 32 * 1024"
	fieldprof report --waits --format csv --where pid=$sleepers >waits
	equal "$(grep -c ^thread, waits)" 10001
	fieldprof export --format folded -e blocked --where pid=$sleepers >stacks
	holds "$(share_of ';sleep_for_good;') > 99.9"

	fieldprof collect --off-cpu --dir field --window 1s &
	sleep 8
	peak=$(peak_kib $!)
	kill $!
	wait $!
	echo "collect: $peak KiB"
	holds "$peak < 16 * 1024"
	rows process --where process=known_waits field
	seconds=$(fieldprof report --format json field | sed -n 's/^"duration": \(.*\),/\1/p')
	near "$(cell rows known_waits blocked:count) / 1e9 / $seconds" 10001 100
}
