# shellcheck shell=sh
# On a board whose device tree has no PMU.
. "$TESTS/board/lib.sh"

test_the_default_is_a_timer_and_says_so() {
	for source in $SOURCES; do
		run 0 fieldprof record --source "$source" -- split 500
		has err 'no working PMU.*sampling on a timer'
		fieldprof report | has - '^# Note +no working PMU'
		rows symbol
		holds "$(cell rows sixty cpu-clock:percent) > 30"
	done
}

test_an_event_that_was_asked_for_is_never_replaced() {
	for source in $SOURCES; do
		run 1 fieldprof record --source "$source" -e cycles -- true
		has err 'cannot count cycles'
		has err 'This kernel has no PMU'
		[ ! -e fieldprof.data ]
	done
}
