# shellcheck shell=sh
# import reads folded stacks as people save them, and refuses the rest by line.
# shellcheck disable=SC2016 # backquotes end the names of libraries
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# reads_as_clean PRINTF_FORMAT
reads_as_clean() {
	# shellcheck disable=SC2059 # for its escapes
	printf "$1" >in.folded
	run 0 fieldprof import -e cycles -o a.data in.folded
	is err
	csv --sort dso,symbol --children a.data
	rows '[unknown],main,1,1,25.0000,100.0000' 'libc.so,qsort,3,3,75.0000,75.0000'
}

# rejects PATTERN: the lines on standard input
rejects() {
	refused 1 "standard input: $1" import -e cycles -o a.data -
}

# repeated COUNT TEXT
repeated() {
	yes "$2" | head -n "$1" | tr -d '\n'
}

test_any_line_ending_or_none_reads_the_same() {
	reads_as_clean 'main;libc.so`qsort 3\nmain 1\n'
	reads_as_clean 'main;libc.so`qsort 3\r\nmain 1\r\n'
	reads_as_clean 'main;libc.so`qsort 3\rmain 1\r'
	reads_as_clean 'main;libc.so`qsort 3\nmain 1'
}

test_byte_order_marks_are_no_part_of_a_name() {
	reads_as_clean '\357\273\277main;libc.so`qsort 3\n\357\273\277main 1\n'
}

test_blank_lines_comments_tabs_and_padding_are_ignored() {
	reads_as_clean '\n# taken on board 7\nmain;libc.so`qsort\t3\n \t\n  main   1 \t\n\n'
	reads_as_clean 'main ; libc.so`qsort 3\nmain; 1\n'
}

test_equal_stacks_add_up() {
	reads_as_clean 'main;libc.so`qsort 2\nmain 1\nunused 0\nmain;libc.so`qsort 01\n'
}

test_names_keep_their_spaces_and_digits() {
	folded a '-e cycles' 'my lib.so`operator new(unsigned long) 3' 'Thread 12 1'
	csv --sort dso,symbol a.data
	rows 'my lib.so,operator new(unsigned long),3,3,75.0000' '[unknown],Thread 12,1,1,25.0000'
}

test_names_that_end_in_a_number_are_told_from_a_second_count() {
	folded a '-e cycles' 'main;stage 1 10' 'main;stage 2 30' 2>said
	has said "line 1: took 'stage 1' for a name"
	csv --sort symbol a.data
	rows 'stage 2,30,30,75.0000' 'stage 1,10,10,25.0000'
	folded a '-e cycles --side none' 'main;stage 1 10'
	csv --sort symbol a.data
	rows 'stage 1,10,10,100.0000'
}

test_a_file_of_two_counts_gives_the_side_that_is_asked_for() {
	printf '# diff\nmain;parse 10 30\nmain;Thread 7\t30\t0\nmain 0 10.0\n' >two
	rejects "line 2: every line ends in two counts.*'parse 10'" <two
	has err 'side old or --side new'
	fieldprof import -e cycles --side old -o old.data two
	csv --sort symbol old.data
	rows 'Thread 7,30,30,75.0000' parse,10,10,25.0000
	fieldprof import -e cycles --side new -o new.data two
	csv --sort symbol new.data
	rows parse,30,30,75.0000 main,10,10,25.0000
	echo 'main 1' >>two
	refused 1 'line 5: it has one count' import -e cycles --side new -o new.data two
}

test_a_whole_count_may_have_a_point() {
	reads_as_clean 'main;libc.so`qsort 3.0\nmain 1.\n'
}

test_fractions_keep_their_shares_and_add_no_samples() {
	folded a '-e cycles' 'f 1.5' 'g 0.25' 'h .125' 'g 0.125' 2>said
	has said 'a sample stands for 1000 events'
	csv --sort symbol a.data
	rows f,2,1500,75.0000 g,1,375,18.7500 h,1,125,6.2500
	has err 'a sample stands for 1000 events'

	folded a '-e cycles -c 45000' 'f 1.5' 'g 0.5' 2>said
	is said
	csv --sort symbol a.data
	rows f,2,67500,75.0000 g,1,22500,25.0000

	folded a '-e cycles' 'f 0.000000000000002' 'g 0.00000000000000100000000000000001'
	csv --sort symbol a.data
	equal "$(cell out f cycles:percent)" 66.6667
	echo 'f 18446744073709551615.5' | rejects 'counts with fractions add up'
}

test_fractions_do_not_make_noise_look_like_a_change() {
	folded old '-e cycles' 'f 10.001' 'g 10'
	folded new '-e cycles' 'f 13.001' 'g 7'
	run 0 fieldprof diff --fail-above 1 old.data new.data
}

test_utf16_is_refused_with_the_cause() {
	printf '\377\376f\0 \0001\0\n\0' | rejects 'line 1: .*UTF-16'
	printf '\376\377\0f\0 \0001\0\n' | rejects 'line 1: .*UTF-16'
}

test_a_bad_count_is_refused_with_its_line() {
	for count in many -1 1.5.2 12V.43 1,000 1e3 18446744073709551616; do
		printf 'f 1\r\n\r\ng %s\r\n' $count | rejects "line 3: .*'$count'"
	done
	echo 42 | rejects 'line 1: a count with no stack'
	printf 'f 18446744073709551615\ng 1\n' | rejects 'line 2: .*2\^64'
}

test_a_bad_line_leaves_the_output_untouched() {
	echo precious >a.data
	printf 'f 1\nnonsense\n' | rejects 'line 2'
	is a.data precious
	only_files a.data
}

test_the_previous_output_is_kept_and_the_new_one_is_private() {
	echo precious >a.data
	umask 0
	folded a '-e cycles' 'f 1'
	is a.data.old precious
	equal "$(stat -c %a a.data)" 600
}

test_the_output_never_replaces_the_input() {
	echo 'f 1' >in
	ln -s in link
	refused 2 'folded file itself' import -e cycles -o ./in in
	refused 2 'folded file itself' import -e cycles -o link - <in
	is in 'f 1'
}

test_an_endless_line_is_refused() {
	yes long | tr -d '\n' | rejects 'line 1: the line is longer than 1048576 bytes'
}

test_a_stack_may_have_4096_frames_and_no_more() {
	folded a '-e cycles' "$(repeated 4095 'f;')g 1"
	csv --sort symbol a.data
	rows g,1,1,100.0000
	echo "$(repeated 4096 'f;')g 1" | rejects 'line 1: the stack is deeper than 4096'
}

test_a_name_may_have_65535_bytes_and_no_more() {
	name=$(repeated 13107 abcde)
	folded a '-e cycles' "$name 1"
	csv --sort symbol a.data
	rows "$name,1,1,100.0000"
	echo "${name}f 1" | rejects 'line 1: a name of over 65535'
}

test_an_empty_file_is_pointed_out() {
	run 0 fieldprof import -e cycles -o a.data - </dev/null
	has err 'standard input holds no samples'
}

test_what_cannot_be_read_or_written_is_named() {
	mkdir folder
	refused 1 'absent: .*No such file' import -e cycles -o a.data absent
	refused 1 'folder: .*Is a directory' import -e cycles -o a.data folder
	echo 'f 1' >in
	refused 1 'absent/a.data: No such file' import -e cycles -o absent/a.data in
	refused 1 '/dev/full: No space' import -e cycles -o /dev/full in
}

test_an_event_may_have_a_period_or_the_spelling_of_another_tool() {
	folded a '-e CPU_CLK:45000' 'f 2'
	csv --sort symbol a.data
	equal "$(cell out f CPU_CLK:count)" 90000
	folded a '-e sched:sched_switch' 'f 2'
	folded b '-e cpu/event=0x3c,umask=0/' 'f 2'
	csv a.data b.data
	has out ',sched:sched_switch:count,.*,"cpu/event=0x3c,umask=0/:count",'
}
