# shellcheck shell=sh
# doctor on a board whose device tree has no PMU.

test_doctor_gives_the_node_that_the_device_tree_lacks() {
	run 1 fieldprof doctor
	has out '^FAULT +pmu +the device tree has no pmu node'
	has out 'compatible = "arm,cortex-a15-pmu"'
	has out '^ok +internals .* page-faults, cpu-clock, task counts, idle$'
	has out '^1 fault'
}
