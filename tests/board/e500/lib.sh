# shellcheck shell=sh
# What the tests of the module's own e500 driver have in common. Each starts with that
# driver chosen. All but smp.sh need --icount.
. "$TESTS/board/lib.sh"

PARAMETERS=/sys/module/fieldprof/parameters
MODEL=/sys/module/pmr_model/parameters
CORE=$(sed -n 's/^cpu[[:space:]]*: \(e[0-9a-z]*\).*/\1/p' /proc/cpuinfo | head -n 1)
# shellcheck disable=SC2034
case $CORE in
e6500) COUNTERS=6 CODES=512 ;;
e500mc | e5500) COUNTERS=4 CODES=256 ;;
*) COUNTERS=4 CODES=128 ;;
esac

choose() {
	echo "$1" >$PARAMETERS/e500_counters
}

# Leaves the board as it booted, whatever a test left running.
clean_up() {
	jobs -p >running
	xargs -r kill -KILL <running 2>/dev/null || true
	wait_for captures_are 0
	choose auto
}

kernel_driver_counts() {
	count --source perf -e cycles -- true 2>/dev/null
	value cycles | grep -q '^[1-9]'
}

needs_kernel_driver() {
	kernel_driver_counts || skip "this kernel's driver writes no register"
}

# has_rate EVENT RATE [PERCENT]: in ./counts, for each 1024 ns of task-clock. The model's rates are
# 1024 cycles, 768 instructions, 128 branches, 8 mispredictions, and twice any other code plus one.
has_rate() {
	near "$(value "$1") * 1024 / $(value task-clock)" "$2" "($2) * ${3:-1} / 100"
}

has_split() {
	near "$(cell rows "${2-}sixty" "$1:percent")" 60 2
	near "$(cell rows "${2-}thirty" "$1:percent")" 30 2
	near "$(cell rows "${2-}ten" "$1:percent")" 10 2
}

# pmu_is COUNTERS running|frozen: on every CPU, as the model has it.
pmu_is() {
	[ "$(sort -u $MODEL/state)" = "$*" ]
}

# The first few of some events whose rates all differ.
raw_events() {
	seq 21 $((20 + $1)) | sed 's/^/r/' | paste -s -d, -
}

trap clean_up EXIT
choose own
