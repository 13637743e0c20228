# shellcheck shell=sh
# The agent and the module under stress, on a kernel that checks itself. It has two CPUs.
. "$TESTS/board/lib.sh"

still_samples() {
	wait_for captures_are 0
	fieldprof record -e cycles -F 200 -- split 300
	rows symbol
	has rows '^sixty,'
}

test_the_agent_is_killed_at_random() {
	delays=$(awk 'BEGIN { srand(1); for (i = 0; i < 30; i++) print 2 * rand() }')
	for delay in $delays; do
		start_recording -g -e cycles,page-faults -F 200 -- sh -c 'split 500 & awkward threads'
		sleep "$delay"
		kill -KILL "$recorder" 2>/dev/null || true
		wait "$recorder" || true
	done
	still_samples
}

test_cpus_come_and_go_under_captures() {
	needs_hotplug
	start_recording -a -g -e '{cycles,page-faults}:S,cpu-clock' -F 100
	fieldprof stat -a -I 100 -o counts &
	counter=$!
	for _ in $(seq 100); do
		set_cpu_1 0
		set_cpu_1 1
	done
	kill "$counter"
	wait "$counter"
	end_recording
	holds "$(total samples) > 0"
	still_samples
}

# Any faster, and the emulated CPUs have no time left for the load.
test_captures_run_beside_perf() {
	perf record -q -a -g -F 10 -o perf.data &
	perf=$!
	for name in one two three; do
		fieldprof record -a -g -e cycles,cycles:u,cycles:k -c 100000000 -o $name &
		echo $! >>recorders
		wait_for test -e $name
	done
	perf stat -a -e cycles,cycles:u -o counted sh -c 'awkward threads; split 3000'
	xargs kill "$perf" <recorders
	wait
	for name in one two three; do
		fieldprof report --format csv --sort symbol $name | cut -d, -f1 | xargs | has - '\bsixty\b'
	done
	has counted '[0-9] +cycles'
	still_samples
}

test_the_highest_rates_do_not_hang_the_board() {
	fieldprof record -a -g -F max -- split 50
	holds "$(total samples) > 0"
	fieldprof record -a -g -e cycles:100,cpu-clock:20000,page-faults:1,cs:1 -- split 20
	holds "$(total samples) > 0 && $(total throttled) > 0"
	still_samples
}

# This comes last. kmemleak reports what two scans, five seconds apart, have found no pointer to.
test_nothing_has_leaked_and_the_checks_were_on() {
	rmmod fieldprof
	for _ in 1 2 3; do
		sleep 6
		echo scan >/sys/kernel/debug/kmemleak
	done
	insmod /lib/modules/fieldprof.ko
	equal "$(cat /sys/kernel/debug/kmemleak)" ''
	has /proc/lockdep_stats 'debug_locks: +1'
	grep -qw kasan_report /proc/kallsyms
	grep -qw __ubsan_handle_out_of_bounds /proc/kallsyms
}
