# shellcheck shell=sh
# Core types are merged before lines are sorted and cut.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# two_clusters EVENT_ON_LITTLE EVENT_ON_BIG
two_clusters() {
	folded little "-e $1 --pmu little" 'A 600' 'B 300' 'C 100'
	folded big "-e $2 --pmu big" 'A 400' 'B 2700' 'D 5900'
}

by_symbol() {
	csv --sort symbol "$@" little.data big.data
}

test_core_types_are_merged_before_sorting() {
	two_clusters cycles cycles
	by_symbol
	rows D,5900,5900,59.0000 B,3000,3000,30.0000 A,1000,1000,10.0000 C,100,100,1.0000
}

test_the_percent_limit_applies_to_the_merged_share() {
	two_clusters cycles cycles
	by_symbol --percent-limit 5
	rows D,5900,5900,59.0000 B,3000,3000,30.0000 A,1000,1000,10.0000
}

test_children_are_merged_before_sorting_and_cutting() {
	folded little '-e cycles --pmu little' 'A;leaf 600' 'B;leaf 300' 'C;leaf 100'
	folded big '-e cycles --pmu big' 'A;leaf 400' 'B;leaf 2700' 'D;leaf 5900'
	by_symbol --children --percent-limit 5
	rows leaf,10000,10000,100.0000,100.0000 D,0,0,0.0000,59.0000 B,0,0,0.0000,30.0000 \
		A,0,0,0.0000,10.0000
}

test_per_pmu_keeps_core_types_apart() {
	two_clusters cycles cycles
	by_symbol --per-pmu
	equal "$(cell out C little/cycles/:percent)" 10.0000
	equal "$(cell out A big/cycles/:percent)" 4.4444
}

test_two_names_of_one_event_merge_and_per_pmu_tells_which_is_where() {
	two_clusters cycles cpu-cycles
	by_symbol
	equal "$(cell out A cycles:count)" 1000
	by_symbol --per-pmu
	equal "$(cell out A little/cycles/:count) $(cell out A big/cpu-cycles/:count)" '600 400'
}

test_one_raw_code_on_two_core_types_does_not_merge() {
	two_clusters r11 r11
	by_symbol
	equal "$(cell out A little/r11/:count) $(cell out A big/r11/:count)" '600 400'
}

test_user_code_alone_does_not_merge_with_all_code() {
	two_clusters cycles cycles:u
	by_symbol
	equal "$(cell out A cycles:count) $(cell out A cycles:u:count)" '600 400'
}

test_the_pmu_is_a_key_to_sort_and_select_by() {
	two_clusters cycles cycles
	csv --sort pmu little.data big.data
	rows big,9000,9000,90.0000 little,1000,1000,10.0000
	by_symbol --where pmu=little
	rows A,600,600,60.0000 B,300,300,30.0000 C,100,100,10.0000
}

test_a_total_of_zero_gives_no_percentage() {
	folded little '-e cycles --pmu little' 'A 7'
	folded big '-e cycles --pmu big' 'A 0'
	by_symbol --per-pmu --children --percent-limit 5
	rows A,7,7,100.0000,100.0000,0,0,,
	run 0 fieldprof report --per-pmu --format json little.data big.data
	has out '"big/cycles/:percent": null'
	run 0 fieldprof report big.data
	lacks out 'nan|inf|%'
}
