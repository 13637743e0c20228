# shellcheck shell=sh
# Limits that take too long to reach on an emulated board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_import_stops_at_the_first_stack_past_a_million() {
	awk 'BEGIN { for (i = 0; ; i++) print "f" int(i / 1000) ";g" i % 1000, 1 }' |
		refused 1 'line 1000001: more than 1000000' import -e cycles -o a.data -
	[ ! -e a.data ]
}
