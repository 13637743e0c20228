# shellcheck shell=sh
# --off-cpu under a storm of switches, forks and exits. Its handlers run under the scheduler's locks,
# so this is for a kernel that checks itself, and for PREEMPT_RT. It has two CPUs.
. "$TESTS/board/lib.sh"

start_storm() {
	touch stormy
	storm stormy &
	storm=$!
}

end_storm() {
	rm stormy
	wait "$storm"
}

has_waits_of() {
	fieldprof export --format folded -e blocked >stacks
	holds "$(samples_of "$1") > 0"
}

still_records_waits() {
	wait_for captures_are 0
	fieldprof record --source kmod --off-cpu -F 20 -- ping_pong 100
	has_waits_of '^ping_pong;.*;pipe_read '
}

test_a_storm_is_recorded_by_several_captures_at_once() {
	start_storm
	start_recording --source kmod -a --off-cpu --args -F 20
	fieldprof record --source kmod -T -F 20 -o timed -- ping_pong 500
	fieldprof record --source kmod --off-cpu -F 20 -o followed -p "$storm" -- sleep 2
	end_recording
	end_storm
	has_waits_of '^storm;.*;take_locks;'
	still_records_waits
}

test_the_agent_is_killed_in_a_storm() {
	start_storm
	for delay in 0 0.1 0.3 0.7 1.5; do
		for scope in -a -g; do
			start_recording --source kmod $scope --off-cpu -F 20 -- ping_pong 1000
			sleep $delay
			kill -KILL "$recorder" 2>/dev/null || true
			wait "$recorder" || true
		done
	done
	end_storm
	still_records_waits
}

test_a_cpu_comes_and_goes_in_a_storm() {
	needs_hotplug
	start_storm
	start_recording --source kmod --off-cpu -F 20 -p "$storm"
	for _ in $(seq 10); do
		set_cpu_1 0
		set_cpu_1 1
	done
	end_recording
	start_recording --source kmod -a --off-cpu -F 20
	set_cpu_1 0
	set_cpu_1 1
	sleep 1
	taskset 2 ping_pong 100
	end_recording
	end_storm
	fieldprof export --format folded -e blocked --where cpu=1 >stacks
	holds "$(samples_of '^ping_pong;') > 0"
	still_records_waits
}
