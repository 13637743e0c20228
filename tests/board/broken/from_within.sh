# shellcheck shell=sh
# A sound board whose settings, user or module are wrong, which is the same on every architecture.
. "$TESTS/board/lib.sh"

SETTINGS=/proc/sys/kernel
MODULE=/lib/modules/fieldprof.ko

limit_rate() {
	echo "$1" >$SETTINGS/perf_event_max_sample_rate
}

# Runs the first command that ./out gives for the setting $1.
follow_advice() {
	# shellcheck disable=SC2046 # a list of settings
	sysctl -w $(sed -n "/$1/s/.*'sysctl \([^']*\)'.*/\1/p" out)
}

test_doctor_mends_throttling_and_hidden_addresses() {
	trap 'limit_rate 100000; echo 0 >$SETTINGS/kptr_restrict' EXIT
	limit_rate 500
	echo 2 >$SETTINGS/kptr_restrict
	run 0 fieldprof record -- split 50
	lacks err 'throttled 0 times'
	has err 'kernel functions have no names'
	run 1 fieldprof doctor
	has out '^FAULT +throttling +the kernel allows 500 samples'
	has out '^warning +symbols +.*hidden .*kptr_restrict is 2'
	has out '^ok +pmu'

	follow_advice max_sample_rate
	follow_advice kptr_restrict
	run 0 fieldprof record -- split 50
	has err 'throttled 0 times'
	lacks err 'no names'
}

test_doctor_tells_an_ordinary_user_what_is_missing() {
	trap 'echo 2 >$SETTINGS/perf_event_paranoid' EXIT
	echo 2 >$SETTINGS/perf_event_paranoid
	run 1 su nobody -c '/usr/bin/fieldprof doctor'
	has out '^FAULT +permission +.* only the user code of its own programs'
	has out '^warning +module +no permission'
	has out '^ok +pmu'
	has out 'CAP_SYSLOG'
	follow_advice 'CAP_PERFMON'
	run 0 su nobody -c '/usr/bin/fieldprof record -a --duration 10ms -o /dev/null'
}

test_doctor_tells_an_absent_module_from_one_for_another_kernel() {
	wait_for captures_are 0
	mv $MODULE good
	trap 'mv good $MODULE; insmod $MODULE' EXIT
	rmmod fieldprof
	release=$(uname -r)
	offset=$(strings -t d good | awk '$2 ~ /^vermagic=/ { print $1 + length("vermagic=") }')
	cp good $MODULE
	printf 3 | dd of=$MODULE bs=1 seek="$offset" conv=notrunc
	if insmod $MODULE; then fail "the kernel took the altered module"; fi
	run 1 fieldprof doctor
	has out "^FAULT +module +$MODULE was built for another kernel: 3${release#?} SMP, and this is $release SMP$"

	cp good $MODULE
	run 0 fieldprof doctor
	has out '^warning +module +it is not loaded'
	has out "Run 'insmod $MODULE'"
	has out '^ok +pmu'
}
