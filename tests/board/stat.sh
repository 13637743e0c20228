# shellcheck shell=sh
# Counting on two CPUs.
. "$TESTS/board/lib.sh"

# shellcheck disable=SC2016 # for the inner shell
FLAP='cd /sys/devices/system/cpu/cpu1; for i in $(seq 100); do echo 0 >online; echo 1 >online; done'

test_each_cpu_has_its_own_rows() {
	for source in $SOURCES; do
		count --source "$source" -a --per-cpu -e page-faults -M GHz -- taskset -c 1 faulter
		equal "$(value GHz 2 | xargs)" '0 1'
		holds "$(value page-faults | head -n 1) < 1000 && $(value page-faults | tail -n 1) >= 4000"
		count --source "$source" -C 0 -e page-faults -- taskset -c 1 faulter
		holds "$(value page-faults) < 1000"
	done
}

test_stat_works_while_a_recording_runs() {
	start_recording -a
	count -e cycles -- split 500
	holds "$(value cycles) > 1e7"
	end_recording
}

test_counting_goes_on_after_a_cpu_was_offline() {
	needs_hotplug
	for source in $SOURCES; do
		count --source "$source" -C 1 -e page-faults -- sh -c 'cd /sys/devices/system/cpu/cpu1
			echo 0 >online; echo 1 >online; sleep 0.3; taskset -c 1 faulter'
		holds "$(value page-faults) >= 4000"
	done
}

test_a_cpu_that_comes_and_goes_counts_no_more_time_than_has_passed() {
	needs_hotplug
	for source in $SOURCES; do
		count --source "$source" -a --per-cpu -e task-clock,cycles -- sh -c "$FLAP"
		equal "$(value task-clock 6 | xargs)" '100.0000 100.0000'
		equal "$(value cycles 6 | xargs)" '100.0000 100.0000'
		holds "$(value task-clock | tail -n 1) < 1e9 * $(value task-clock 1 | tail -n 1)"
	done
}

test_a_cpu_that_comes_and_goes_is_not_taken_for_multiplexing_in_recordings() {
	needs_hotplug
	fieldprof record --source perf -a -e cpu-clock -- sh -c "$FLAP"
	equal "$(total running)" 100.0000
	fieldprof collect --source perf --dir d --no-stacks -e cpu-clock -a -- sh -c "$FLAP"
	equal "$(event_total d running)" 100.0000
}

test_a_system_pmu_is_counted_once_and_not_once_a_cpu() {
	insmod /opt/bin/fake_ddr.ko
	trap 'rmmod fake_ddr' EXIT
	for source in $SOURCES; do
		count --source "$source" -a -e imx8_ddr0/scaled/ -- true
		equal "$(value imx8_ddr0/scaled/)" 64.0000
		count --source "$source" -C 1 --per-cpu -e imx8_ddr0/scaled/ -- true
		equal "$(value imx8_ddr0/scaled/)" 64.0000
	done
}
