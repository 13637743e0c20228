# shellcheck shell=sh
# The keys ancestry and command, and that arguments stay secret unless they are asked for.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# job NAME: a script that runs split, with the arguments that it is given.
job() {
	printf '#!/bin/sh\nsplit "$@"\n:\n' >"$1"
	chmod +x "$1"
}

test_wildcards_select_all_that_a_script_started() {
	job first && job second
	record 0 -- sh -c './first 30; ./second 30; :'
	csv --sort process --where 'ancestry=*;first;*'
	has out '^split,'
	csv --sort ancestry --where 'ancestry=*;first;*'
	has out ';fieldprof;sh;first;split,'
	lacks out second
}

test_folded_stacks_have_a_frame_for_each_ancestor_whatever_its_name() {
	job 'a;b `c'
	record 0 -- './a;b `c' 30
	run 0 fieldprof export --format folded --sort ancestry --where process=split
	has out ';fieldprof;a\\x3bb \\x60c;split;sixty[; ]'
	refused 2 'takes one key' export --format folded --sort symbol
	refused 2 'takes one key' export --format folded --sort ancestry,pid
}

test_the_page_has_a_frame_for_each_ancestor() {
	job first
	record 0 -- ./first 30
	fieldprof export --format html --sort ancestry >page 2>err || skip "this build has no page"
	has page '"first"'
	lacks page 'first;split'
}

test_a_command_line_is_shown_as_text() {
	job first
	record 0 --args -- ./first 200 "$(printf 'a,"b"\033[2J\nc')"
	run 0 fieldprof report --sort command
	has out 'split 200 a,"b"\\x1b\[2J\\x0ac$'
	csv --sort process --where 'command=split 200 *'
	has out '^split,'
}

test_a_key_that_was_not_recorded_says_why() {
	record 0 -- split 20
	run 0 fieldprof report --sort command
	has err "does not have 'command'.*only with --args"
	run 0 fieldprof report --where 'command=split*'
	has err "'command'.*only with --args"
	run 0 fieldprof export --format folded --sort command
	has err "'command'.*only with --args"
	for old in format-1.data format-1.folder; do
		run 0 fieldprof report --sort ancestry "$TESTS/samples/$old"
		has err "does not have 'ancestry'.*older releases"
	done
}

# store_secret OPTION...: ./recorded and ./collected are all that record and collect keep of a script with a secret.
store_secret() {
	rm -rf d
	record 0 -g "$@" -- sh hunter2.sh 200 hunter2
	start_collector --dir d -e cpu-clock -M none -F 1000 "$@"
	sh hunter2.sh 200 hunter2
	stop_collector
	unpack_blocks fieldprof.data >recorded
	find d -type f -exec cat {} + >packed
	unpack_blocks packed >collected
	cat packed >>collected
}

test_an_argument_is_stored_only_with_args() {
	job hunter2.sh
	store_secret --args
	for stored in recorded collected; do
		grep -q hunter2 $stored || fail "the search of what was $stored is blind"
	done
	store_secret
	for stored in recorded collected; do
		grep -q ';sh;split' $stored || fail "the script was not $stored"
	done
	! grep hunter2 recorded collected || fail "an argument was stored"
}
