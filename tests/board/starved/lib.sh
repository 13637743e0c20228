# shellcheck shell=sh
# What the tests of a starved collector have in common.
# shellcheck source=tests/board/lib.sh
. "$TESTS/board/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# shellcheck disable=SC2034
HOG_STACK=';main;(descend;)*control_loop;step;runaway '

let_hogs_run() {
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	# Where emulated CPUs take turns, the kernel finds interrupts slow, and would throttle.
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	quiet=/sys/module/rcupdate/parameters/rcu_cpu_stall_suppress
	[ ! -e $quiet ] || echo 1 >$quiet
}

# start_idle OPTION...: a collector with windows of a second, which has had time to settle.
start_idle() {
	let_hogs_run
	start_collector --dir d --window 1s "$@"
	sleep 2
}

# starve_by COMMAND...: from Linux 6.12, the kernel gives ordinary tasks a share whatever hogs the CPU.
starve_by() {
	uname -r | awk -F. '{ exit $1 * 100 + $2 >= 612 }' || kill -STOP "$collector"
	"$@"
	kill -CONT "$collector"
}

# fold_folder OPTION...: the stacks, in ./stacks.
fold_folder() {
	fieldprof export --format folded --no-inline "$@" d >stacks
	sort -k2 -n stacks | tail -n 8 | cut -c-240
}

lost() {
	event_total d lost
}

# nothing_is_lost: and the samples stand for all that was counted.
nothing_is_lost() {
	equal "$(lost)" 0
	near "$(event_total d count) / $(event_total d counted)" 1 0.03
}

# hog_samples [REPORT_OPTION...]
hog_samples() {
	fieldprof report --format csv --sort comm "$@" d >rows 2>/dev/null
	awk -F, '$1 == "rt_hog" { n = $2 } END { print n + 0 }' rows
}

# steady_seconds: how many seconds in a row have the hog nearly alone, at about the rate, on a busy board.
steady_seconds() {
	fieldprof report --timeline 1s --format csv d >steps 2>/dev/null
	awk -F, '/[,"]runaway (9[0-9]|100)%/ && $NF >= 60 && $NF <= 160 && $6 > 50 { if (++run > most) most = run; next }
		{ run = 0 } END { print most + 0 }' steps
}

starved_s() {
	facts
	awk -v ns="$(growth collector:starved_ns)" 'BEGIN { print ns / 1e9 }'
}
