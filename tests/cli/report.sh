# shellcheck shell=sh
# What report prints, from imported stacks whose sums are known.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# shellcheck disable=SC2016 # backquotes end the names of libraries
two_events() {
	folded a '-e cycles -c 100' 'app`main;app`parse 6' 'app`main;libc`copy 3' 'app`main 1'
	folded b '-e branches -c 10' 'app`main;app`parse 1' 'app`main;libc`copy 3'
}

test_csv_has_the_keys_then_the_columns_of_each_event() {
	two_events
	csv a.data b.data
	heading "comm,dso,symbol$(printf ',%s' cycles:samples cycles:count cycles:percent \
		branches:samples branches:count branches:percent)"
	rows ,app,parse,6,600,60.0000,1,10,25.0000 ,libc,copy,3,300,30.0000,3,30,75.0000 \
		,app,main,1,100,10.0000,0,0,0.0000
	is err
}

test_text_shows_events_side_by_side_under_a_header() {
	two_events
	run 0 fieldprof report --stdio a.data b.data
	has out '^# Source +import$'
	has out '^# event +period +samples +count +counted +lost +throttled +running$'
	has out '^# branches +10 +4 +40 +- '
	grep -v '^#' out >table
	is table '' \
		'          cycles          branches' \
		'samples  percent  samples  percent  dso   symbol' \
		'      6   60.00%        1   25.00%  app   parse' \
		'      3   30.00%        3   75.00%  libc  copy' \
		'      1   10.00%        0    0.00%  app   main'
}

test_json_has_the_columns_of_csv_and_null_for_what_is_unknown() {
	two_events
	run 0 fieldprof report --format json --sort comm,dso a.data
	has out '"comm": null, "dso": "app", "cycles:samples": 7, "cycles:count": 700, '
	has out '"cycles:percent": 70.0000'
	has out '"event": "cycles", "min_period": 100, .*"count": 1000, "counted": null'
	has out '^"duration": null,$'
	has out '^"start": null,$'
}

test_keys_come_in_the_order_given_each_once() {
	two_events
	csv -s 'sym, DSO' -s dso a.data
	heading symbol,dso,cycles:samples,cycles:count,cycles:percent
}

test_equal_lines_are_ordered_by_name() {
	folded a '-e cycles' 'b 1' 'd 1' 'a 1' 'C 1'
	csv --sort symbol a.data
	rows C,1,1,25.0000 a,1,1,25.0000 b,1,1,25.0000 d,1,1,25.0000
}

test_sorting_or_selecting_by_an_absent_key_says_so() {
	two_events
	csv --sort pid,label:site a.data
	has err "does not have 'pid'"
	has err "does not have 'label:site'"
	rows ,,10,1000,100.0000
	csv --where comm=app a.data
	has err "do not have the key 'comm'"
	no_rows
}

test_children_count_a_recursive_function_once() {
	folded a '-e cycles' 'main;walk;walk;walk;leaf 6' 'main;walk;walk 2' 'main 2'
	csv --sort symbol --children a.data
	heading symbol,cycles:samples,cycles:count,cycles:percent,cycles:children
	rows main,2,2,20.0000,100.0000 walk,2,2,20.0000,80.0000 leaf,6,6,60.0000,60.0000
	csv --sort symbol --children --no-children a.data
	rows leaf,6,6,60.0000 main,2,2,20.0000 walk,2,2,20.0000
}

test_a_line_stays_if_any_event_reaches_the_limit() {
	two_events
	csv --sort symbol --percent-limit 60 a.data b.data
	equal "$(cut -d, -f1 out | xargs)" 'symbol parse copy'
	csv --sort symbol --percent-limit 60.1% a.data b.data
	equal "$(cut -d, -f1 out | xargs)" 'symbol copy'
}

test_where_takes_any_value_of_a_key_and_all_of_the_keys() {
	two_events
	csv --sort symbol --where symbol=copy --where symbol=main a.data
	rows copy,3,300,75.0000 main,1,100,25.0000
	csv --sort symbol --where symbol=copy --where symbol=main --where dso=app a.data
	rows main,1,100,100.0000
	csv --where symbol=cop a.data
	no_rows
	has err 'none is selected'
}

test_since_says_that_it_leaves_out_undated_windows() {
	two_events
	csv --since 1h a.data
	no_rows
	has err 'have no date'
}

test_a_report_that_cannot_be_written_fails() {
	two_events
	run 1 sh -c 'fieldprof report a.data >/dev/full'
	has err 'cannot write to standard output: No space'
}

test_csv_quotes_names_and_disarms_formulas() {
	folded a '-e cycles' '=1+1 4' 'map<a, "b"> 3' '-[x y] 2' '@SUM(1,2) 1'
	csv --sort symbol a.data
	rows "'=1+1,4,4,40.0000" '"map<a, ""b"">",3,3,30.0000' "'-[x y],2,2,20.0000" \
		"\"'@SUM(1,2)\",1,1,10.0000"
}

test_json_escapes_quotes_and_backslashes() {
	folded a '-e cycles' 'say "a\b" 1' '=1+1 1'
	run 0 fieldprof report --format json a.data
	has out '"symbol": "say \\"a\\\\b\\""'
	has out '"symbol": "=1\+1"'
}

test_control_and_odd_bytes_are_spelled_out_in_every_format() {
	printf '\033[2J`a\007\tb 1\ncaf\351 1\nc1\302\233m 1\ncaf\303\251 1\n%%n%%s 1\n' |
		fieldprof import -e "$(printf 'ev\033[m')" --pmu "$(printf 'two\nlines')" -o a.data -
	for format in text csv json; do
		run 0 fieldprof report --format $format --sort pmu,dso,symbol a.data
		equal "$(LC_ALL=C tr -d ' -~\n' <out)" "$(printf '\303\251')"
		for spelling in 'x1b\[2J' 'x07\\+x09b' xe9 x9bm 'x1b\[m' x0alines; do
			has out "\\\\$spelling"
		done
		has out %n%s
	done
}

test_messages_spell_out_control_bytes() {
	refused 1 'a\\x1b\[2Jb' report "$(printf 'a\033[2Jb')"
}
