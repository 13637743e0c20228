# shellcheck shell=sh
# Which driver is chosen, and how the module's own gets on with other users of the PMU.
. "$TESTS/board/e500/lib.sh"

# reload CHOICE: takes the emulator seconds.
reload() {
	rmmod fieldprof
	insmod /lib/modules/fieldprof.ko e500_counters="$1"
}

in_effect() {
	cat $PARAMETERS/counters
}

test_the_kernel_s_driver_is_chosen_if_it_counts() {
	choose auto
	if kernel_driver_counts; then expected=kernel; else expected=own; fi
	equal "$(in_effect)" $expected
}

test_the_own_driver_is_chosen_if_the_kernel_s_does_not_count() {
	echo Y >$MODEL/drop_kernel_writes
	trap 'echo N >$MODEL/drop_kernel_writes; reload auto' EXIT
	reload auto
	count -e task-clock,cycles -- split 20
	has_rate cycles 1024
	equal "$(in_effect)" own
	run 0 fieldprof stat --source perf -e cycles -- true
	has err 'perf_event_open may count nothing'
}

test_the_parameter_chooses_but_not_under_a_capture() {
	equal "$(cat $PARAMETERS/e500_counters) $(in_effect)" 'own own'
	run 1 choose neither
	start_recording -a -e cycles
	run 1 choose kernel
	equal "$(in_effect)" own
	end_recording
	choose kernel
	equal "$(in_effect)" kernel
}

test_it_refuses_while_perf_holds_the_pmu() {
	fieldprof stat --source perf -a -e cycles -I 100 -o held &
	wait_for test -s held
	run 1 fieldprof stat -e cycles -- true
	has err 'perf or another profiler holds the PMU'
	has err 'Stop the other user'
	kill $!
	wait $!
	count -e task-clock,cycles -- split 20
	has_rate cycles 1024
}

test_captures_share_the_pmu_and_the_last_gives_it_back() {
	start_recording -a -e cycles -c 1000000
	fieldprof record -a -e branches -c 1000000 -o other &
	wait_for test -e other
	count -e task-clock,instructions -- split 50
	has_rate instructions 768 2
	pmu_is 2 running
	kill -KILL $!
	wait_for pmu_is 1 running
	end_recording
	near "$(total samples)" "$(total counted) / 1000000" 2
	holds "$(total samples) > 50"
	pmu_is 0 frozen
	run 0 fieldprof stat --source perf -e cycles -- true
}

test_the_module_unloads_before_a_thread_that_it_followed_wakes() {
	mkfifo gate
	sh -c 'read -r _ <gate; split 5; echo woke' >sleeper &
	count -e "$(raw_events 7)" -p $! --duration 50ms
	reload own
	equal "$(in_effect)" own
	echo >gate
	wait $!
	has sleeper woke
}

test_listing_events_leaves_a_capture_alone() {
	start_recording -a -e cycles -c 1000000
	run 0 fieldprof list events cycles
	has out '^ *(cpu-)?cycles'
	end_recording
	equal "$(total running)" 100.0000
}

# Each refusal costs the stretch between two ticks, 4 ms.
test_it_counts_on_after_a_refused_perf_open_has_frozen_the_counters() {
	needs_kernel_driver
	# shellcheck disable=SC2016 # for the inner shell
	refusals='for _ in 1 2 3; do
		! fieldprof stat --source perf -e cycles -- true 2>>refusals || exit
		split 30
	done'
	count -C0 -e task-clock,cycles,instructions -- taskset 1 sh -c "$refusals"
	equal "$(grep -c 'Stop the other user' refusals)" 3
	has_rate cycles 1024 0.2
	has_rate instructions 768 0.2
	near "(100 - $(value cycles 6)) / 100 * $(value task-clock)" 12e6 2e6

	fieldprof record -C0 -e cycles -c 100000 -- taskset 1 sh -c "$refusals"
	near "$(total samples)" "$(total counted) / 100000" 1
	holds "$(total running) > 85 && $(total running) < 100"
	rows symbol
	holds "$(cell rows sixty cycles:samples) > 0.6 * 900 * 0.8"
}
