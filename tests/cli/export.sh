# shellcheck shell=sh
# export --format folded.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

exported() {
	run 0 fieldprof export --format folded "$@"
}

test_lines_are_bare_merged_and_sorted() {
	folded a '-e cycles -c 1000' 'main;z 1' 'main;liba`copy 2' 'main 4'
	folded b '-e cycles -c 1000' 'main;libb`copy 3'
	exported a.data b.data
	is out 'main 4' 'main;copy 5' 'main;z 1'
	is err
	exported --where dso=libb -o file a.data b.data
	is file 'main;copy 3'
	is out
}

test_samples_of_different_periods_are_counted_in_events() {
	folded a '-e cycles -c 1000' 'main;f 2'
	folded b '-e cycles -c 18446744073709551615' 'main;g 10'
	exported a.data b.data
	is out 'main;f 2000' 'main;g 184467440737095516150'
	has err 'counts are of events'
}

test_one_event_is_chosen_by_any_of_its_names() {
	folded a '-e cycles' 'main;f 2'
	folded b '-e instructions' 'main;g 3'
	exported a.data b.data
	is out 'main;f 2'
	has err 'first of cycles, instructions; choose with -e'
	exported -e instructions a.data b.data
	is out 'main;g 3'
	exported -e cpu-cycles b.data a.data
	is out 'main;f 2'
	refused 1 "no event 'branches'" export --format folded -e branches a.data
}

# shellcheck disable=SC2016 # the backquotes are text
test_odd_names_survive_a_round_trip() {
	folded a '-e cycles' "$(printf 'lib`# x;lib`a`b;c\033d;operator new 7')"
	exported a.data
	is out '\x23 x;a\x60b;c\x1bd;operator new 7'
	fieldprof import -e cycles -o b.data - <out
	fieldprof export --format folded b.data | cmp - out
}

test_the_command_comes_first_and_cannot_break_a_line() {
	name=$(printf 'a;b\nc ')
	cp "$(command -v split)" "$name"
	record 0 -- "./$name" 100
	samples=$(samples_written)
	exported --no-inline
	has out '^a\\x3bb\\x0ac\\x20;sixty [0-9]+$'
	equal "$(awk '{ sum += $NF } END { print sum }' out)" "$samples"
}

test_wrong_formats_and_outputs_are_refused() {
	folded a '-e cycles' 'main;f 2'
	refused 2 'needs --format fieldprof, folded, pprof, html or trace' export a.data
	refused 2 "unknown export format 'svg'" export --format svg a.data
	refused 2 'the recording itself' export --format folded -o ./a.data a.data
	refused 1 'cannot write /dev/full' export --format folded -o /dev/full a.data
	echo kept >file
	run 1 fieldprof export --format folded -o file absent.data
	is file kept
}
