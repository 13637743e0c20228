# shellcheck shell=sh
# doctor on this machine, and on what passes for kernels with less in them.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_doctor_runs_every_check_and_fails_only_for_a_fault() {
	fieldprof doctor >out 2>err && status=0 || status=$?
	is err
	for check in kernel permission module pmu counters throttling symbols waits; do
		has out "^(ok|skipped|note|warning|FAULT) +$check "
	done
	faults=$(grep -c '^FAULT' out || true)
	has out "^$faults fault"
	equal "$status" $((faults > 0))
}

test_doctor_infers_a_missing_option_from_its_system_call() {
	without_call flock true || skip "this kernel has no seccomp filters"
	fieldprof doctor >whole || true
	for pair in perf_event_open:PERF_EVENTS epoll_create1:EPOLL signalfd4:SIGNALFD socket:NET \
		socket:UNIX flock:FILE_LOCKING; do
		without_call "${pair%:*}" fieldprof doctor >out || true
		has out "fix: +Build it with CONFIG_${pair#*:}=y"
		lacks whole "CONFIG_${pair#*:}"
	done
}

test_doctor_refuses_wrong_usage() {
	refused 2 "no operand, such as 'rootfs'" doctor rootfs
	refused 2 "'absent' is not one" doctor --sysroot absent
}
