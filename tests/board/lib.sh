# shellcheck shell=sh
# What the tests on boards have in common.

# shellcheck disable=SC2034
SOURCES='kmod perf'

# rows KEYS [OPTION...]: reports on ./fieldprof.data, as CSV in ./rows.
rows() {
	fieldprof report --format csv --sort "$@" >rows
	cat rows
}

# The percentage of cycles in a row.
share() {
	cell rows "$1" cycles:percent
}

total() {
	event_total fieldprof.data "$1"
}

# start_recording OPTION...: in the background, as $recorder, from when it takes samples.
start_recording() {
	rm -f fieldprof.data
	in_foreground fieldprof record "$@" &
	recorder=$!
	wait_for test -e fieldprof.data
}

end_recording() {
	kill -INT "$recorder"
	wait "$recorder"
}

captures_are() {
	[ "$(cat /sys/module/fieldprof/refcnt)" = "$1" ]
}

# load_burner [PARAMETER...], until the test ends.
load_burner() {
	insmod /opt/bin/burner.ko "$@"
	trap 'rmmod burner' EXIT
}

set_cpu_1() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

needs_hotplug() {
	[ "$BOARD" != qemu-e500 ] || skip "the e500 has no CPU hotplug"
	trap 'set_cpu_1 1' EXIT
}

# Sets $family to that program's PID, and $elder to its second thread's ID.
start_family() {
	rm -f ready
	family &
	family=$!
	wait_for test -e ready
	elder=$(find /proc/$family/task -maxdepth 1 -name '[0-9]*' ! -name $family | cut -d/ -f5)
}

# count STAT_ARGUMENT...: leaves CSV in ./counts.
count() {
	fieldprof stat --format csv -o counts "$@"
	cat counts
}
