# shellcheck shell=sh
# Stacks of a program that throws exceptions, on this machine.

# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/programs/flow/stacks.sh
. "$TESTS/programs/flow/stacks.sh"

test_exceptions_give_no_impossible_stack_through_the_perf_source() {
	g++ -O2 -static -o throw "$FLOW/exceptions.cc"
	fieldprof record --source perf -g -F 2000 -o throw.data -- ./throw 60000 2>err || { skip_if_forbidden && fail "$(cat err)"; }
	check_exceptions throw.data .
}
