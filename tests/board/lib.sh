# shellcheck shell=sh
# What the tests on boards have in common.

# shellcheck disable=SC2034
SOURCES='kmod perf'

own_counters() {
	grep -qsx own /sys/module/fieldprof/parameters/counters
}

# The module chooses its own driver by itself only where perf_event_open counts nothing.
# shellcheck disable=SC2034
! own_counters || SOURCES=kmod

needs_perf_source() {
	! own_counters || skip "this kernel's e500 driver writes no register"
}

needs_user_filter() {
	case $BOARD:$(uname -r) in
	qemu-e500:5.*) skip "on this kernel the model of the counters takes all code for the kernel's" ;;
	esac
}

# rows KEYS [OPTION...]: reports on ./fieldprof.data, as CSV in ./rows.
rows() {
	fieldprof report --format csv --sort "$@" >rows
	cat rows
}

# The percentage of cycles in a row.
share() {
	cell rows "$1" cycles:percent
}

# share_of PATTERN [AMONG]: of the folded stacks in ./stacks, the percentage of the samples, or of
# those that match AMONG, that match.
share_of() {
	awk -v part="$1" -v whole="${2-}" '
		$0 ~ whole { all += $NF; if ($0 ~ part) some += $NF }
		END { print all ? 100 * some / all : 0 }' stacks
}

samples_of() {
	awk -v part="$1" '$0 ~ part { some += $NF } END { print some + 0 }' stacks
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

# Linux 6.12 lets a CPU's list of free pages grow long, and empties it with interrupts off for 260 us.
# The PMU's driver then skips whole periods, for perf too, and nobody can count them as lost.
keep_interrupts_prompt() {
	limit=/proc/sys/vm/percpu_pagelist_high_fraction
	[ ! -e $limit ] || echo 100000 >$limit
}

# Each capture pins the module once, and so does each counter of the module's own driver.
captures_are() {
	pins=$(cat /sys/module/fieldprof/refcnt)
	[ "$pins" = "$1" ] || { [ "$1" -gt 0 ] && [ "$pins" -gt "$1" ] && own_counters; }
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
