# shellcheck shell=sh
# report -g: the callers or callees below each line.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# trees REPORT_ARGUMENT...: leaves the text in ./out.
trees() {
	run 0 fieldprof report --sort symbol "$@"
}

# below SYMBOL LINE...: the tree of that line in ./out, less the space before each share.
below() {
	sed -n "/^ *[0-9][0-9]*  .*%  $1\$/,/^\$/p" out | sed '1d;s/^ *//' >branches
	shift
	is branches "$@"
}

two_ways() {
	folded a '-e cycles' 'main;parse;copy 50' 'main;send;copy 30' 'main;send 15' 'init 5'
}

test_callee_order_goes_from_the_line_to_its_callers() {
	two_ways
	trees -g callee a.data
	below copy '80.00%  copy' '50.00%  |- parse' '50.00%  |  main' '30.00%  `- send' \
		'30.00%     main'
	below send '15.00%  send' '15.00%  main'
	is err
}

test_caller_order_goes_from_the_outermost_frame_to_the_line() {
	two_ways
	trees --call-graph graph,0.5,caller a.data
	below copy '80.00%  main' '50.00%  |- parse' '50.00%  |  copy' '30.00%  `- send' \
		'30.00%     copy'
}

test_with_children_a_tree_begins_at_its_line() {
	two_ways
	trees --children -g caller a.data
	below send '45.00%  send' '30.00%  copy'
	trees --children -g callee a.data
	below send '45.00%  send' '45.00%  main'
}

test_recursion_counts_once_in_a_tree() {
	folded a '-e cycles' 'main;even;odd;even;leaf 6' 'main;even 2' 'main 2'
	trees --children -g caller a.data
	below even '80.00%  even' '60.00%  odd' '60.00%  even' '60.00%  leaf'
	trees --children -g callee a.data
	below even '80.00%  even' '60.00%  |- odd' '60.00%  |  even' '60.00%  |  main' \
		'20.00%  `- main'
}

test_small_branches_are_cut_unless_another_event_keeps_them() {
	folded a '-e cycles' 'big;f 991' 'half;f 5' 'rare;f 4'
	folded b '-e cache-misses' 'rare;f 1'
	trees -g callee a.data
	below f '100.00%  f' '99.10%  |- big' '0.50%  `- half'
	trees -g callee --percent-limit 0 a.data
	has out '0.40%  `- rare'
	trees -g callee --percent-limit 1 a.data b.data
	has out '0.40%  100.00%  `- rare'
	lacks out half
}

test_json_lists_the_nodes_with_their_depths_and_csv_is_refused() {
	two_ways
	trees -g callee --format json --where symbol=send a.data
	has out '"tree": \[$'
	has out '"depth": 1, .*"symbol": "main", "inlined": false, "cycles:samples": 15,'
	refused 2 'CSV cannot hold the call trees' report -g caller --format csv a.data
	refused 2 "caller, callee or none, not 'a.data'" report -g a.data
}

test_a_deep_stack_keeps_its_ends() {
	folded a '-e cycles' "$(seq 4096 | sed 's/^/f/' | tr '\n' ';') 1"
	trees -g caller a.data
	has out '%  f32$'
	has out '\.\.\. 4032 frames \.\.\.'
	has out '%  f4065$'
	lacks out '%  f(33|4064)$'
}

test_the_trees_of_many_deep_stacks_stay_in_proportion() {
	awk 'BEGIN { srand(1); for (i = 0; i < 100; i++) {
		for (j = 0; j < 4000; j++) printf "f%d;", rand() * 500
		print "leaf 1" } }' >in
	fieldprof import -e cycles -o a.data in
	for order in caller callee; do
		trees --children -g $order a.data
		holds "$(wc -l <out) > 50000 && $(wc -l <out) < 110000"
		equal "$(grep -Ec '^ +[0-9]+ .*%  (f[0-9]+|leaf)$' out)" 501
		has err 'those after line [1-9][0-9]* are cut short'
	done
}

test_a_limit_of_zero_cuts_no_tree() {
	folded a '-e cycles' "$(seq 1000 | sed 's/^/f/' | tr '\n' ';') 1"
	trees --children -g caller a.data
	has err 'cut short'
	trees --children -g caller --percent-limit 0 a.data
	is err
	# Each line's tree ends in the sampled function, and so does the table.
	equal "$(grep -c '%  f1000$' out)" 1001
}

test_many_forks_stay_narrow() {
	awk 'BEGIN { for (i = 0; i < 100; i++) { s = s "f;"; print s "g;leaf 1" } }' >in
	fieldprof import -e cycles -o a.data in
	trees -g caller a.data
	equal "$(grep -c ' g$' out)" 100
	lacks out '.{80}'
}

test_names_in_a_tree_stay_text() {
	folded a '-e cycles' "$(printf 'a\033[2J;f 1')"
	trees -g callee a.data
	below f '100.00%  f' '100.00%  a\x1b[2J'
}

test_a_recording_without_stacks_says_how_to_get_them() {
	record 0 -- split 50
	for option in --children --call-graph=caller; do
		trees $option
		has err 'no call stacks; record with -g'
	done
	trees
	lacks err 'call stacks'
}
