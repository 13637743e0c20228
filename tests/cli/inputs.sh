# shellcheck shell=sh
# report reads files, folders and pipes, each window once, and says what it skips.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

two_recordings() {
	folded a '-e cycles' 'first 3'
	folded b '-e cycles' 'second 1'
}

reads_both() {
	csv --sort symbol "$@"
	rows first,3,3,75.0000 second,1,1,25.0000
}

test_the_default_is_fieldprof_data() {
	refused 1 'fieldprof.data: No such file' report
	folded fieldprof '-e cycles' 'f 1'
	csv --sort symbol
	rows f,1,1,100.0000
}

test_operands_options_and_standard_input_add_up() {
	two_recordings
	reads_both -i a.data --input b.data
	reads_both a.data - <b.data
	echo 'second 1' | fieldprof import -e cycles -o - - | reads_both -i - a.data
}

test_folders_are_searched_and_other_files_in_them_ignored() {
	two_recordings
	mkdir -p 'fleet/board 7'
	mv a.data fleet
	mv b.data 'fleet/board 7'
	echo notes >fleet/README
	mkfifo fleet/pipe
	ln -s .. 'fleet/board 7/up'
	reads_both fleet
}

test_the_same_window_given_twice_counts_once() {
	two_recordings
	cp a.data a.copy
	reads_both a.data b.data a.data . - <a.copy
}

test_recordings_joined_by_cat_read_as_both() {
	two_recordings
	cat a.data b.data a.data | reads_both -
	is err
}

test_a_cut_file_gives_its_whole_windows_and_says_that_it_is_cut() {
	two_recordings
	# The last byte is random. If it were the next file's first, that would mend the cut.
	while :; do
		folded c '-e cycles' 'third 96'
		[ "$(tail -c 1 c.data)" = "$(head -c 1 b.data)" ] || break
	done
	size=$(wc -c <c.data)
	for kept in 3 $((size / 2)) $((size - 1)); do
		head -c $kept c.data | cat a.data b.data - >cut.data
		reads_both cut.data
		has err 'cut.data: .*skipped'
		head -c $kept c.data | cat a.data - b.data | reads_both -
	done
}

test_windows_after_damage_still_read() {
	two_recordings
	echo 'a sector of something else' | cat a.data - b.data >damaged.data
	reads_both damaged.data
	has err 'damaged.data: skipped 27 damaged bytes'
}

test_no_whole_window_is_a_failure() {
	two_recordings
	head -c $(($(wc -c <a.data) - 1)) a.data >cut.data
	mkdir empty
	refused 1 'no whole window' report cut.data
	refused 1 'no whole window' report empty
}

test_what_is_missing_or_no_recording_is_named_and_nothing_is_printed() {
	two_recordings
	echo 'main;f 1' >stacks.folded
	: >empty.data
	refused 1 'stacks.folded: not a fieldprof recording' report a.data stacks.folded
	refused 1 'absent.data: No such file' report a.data absent.data
	refused 1 'no whole window' report empty.data
	has err 'empty.data: the file is empty'
}

test_an_endless_stream_of_something_else_is_refused() {
	refused 1 '/dev/zero: not a fieldprof recording' report /dev/zero
}
