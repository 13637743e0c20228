# shellcheck shell=sh
# Limits that take too long to reach on an emulated board.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_import_stops_at_the_first_stack_past_a_million() {
	awk 'BEGIN { for (i = 0; ; i++) print "f" int(i / 1000) ";g" i % 1000, 1 }' |
		refused 1 'line 1000001: more than 1000000' import -e cycles -o a.data -
	[ ! -e a.data ]
}

# Each of its 40 types is a pair of the one before, so the whole would take terabytes.
test_a_name_that_demangles_without_end_stays_mangled() {
	name=_Z1f1A4PairIS_S_E
	for n in 1 2 3 4 5 6 7 8 9 A B C D E F G H I J K L M N O P Q R S T U V W X Y Z 10 11 12 13 14; do
		name=${name}S0_IS${n}_S${n}_E
	done
	printf '%s 2\n_Z1f1A4PairIS_S_ES0_IS1_S1_E 1\n' "$name" | run 0 fieldprof import -e cycles -o a.data -
	run 0 timeout 60 fieldprof export --format folded a.data
	! grep -q libiberty err || skip "this fieldprof has no demangler"
	has out "^$name 2$"
	has out '^f\(A, Pair<A, A>, Pair<Pair<A, A>, Pair<A, A> >\) 1$'
}
