# shellcheck shell=sh
# Two kinds of core, both sound.

# The emulator runs the CPUs in turn. The kernel would take that for slow interrupts, and throttle.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

test_doctor_tries_each_kind_of_core() {
	run 0 fieldprof doctor
	has out '^ok +pmu +.* on CPU 0 \(Cortex-A53\)'
	has out '^ok +pmu +.* on CPU 1 \(Cortex-A72\)'
	run 0 taskset -c 0 fieldprof doctor
	has out '^skipped +pmu +CPU 1 '
}

test_doctor_leaves_record_on_cycles_and_free_to_use_a_cpu_that_comes_later() {
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	echo 0 >/sys/devices/system/cpu/cpu1/online
	# shellcheck disable=SC2016 # for the inner shell
	run 0 fieldprof record -a -F 100 -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online; sleep 3
		grep Cpus_allowed_list /proc/$PPID/status'
	has out '0-1$'
	lacks err doctor
}
