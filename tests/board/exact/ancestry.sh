# shellcheck shell=sh
# Ancestries and command lines where processes fork, exec, end early or live in another namespace.
. "$TESTS/board/lib.sh"

# script NAME BODY
script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# The one value of a key that nearly all of split's samples have. It must match the pattern.
split_has() {
	rows "$1" --where process=split
	sed -n 2p rows | has - "^$2,[0-9]+,[0-9]+,(9[0-9]|100)\.[0-9]+\$"
}

test_subshells_count_as_their_script_and_exec_replaces_a_name() {
	script outer '( (./replaced; :) | cat; :); :'
	script replaced 'exec ./inner'
	script inner '(split 20; :); :'
	for source in $SOURCES; do
		fieldprof record --source "$source" -- ./outer
		split_has ancestry 'init;.*;fieldprof;outer;inner;split'
	done
}

test_a_process_from_before_the_recording_has_ancestors_and_arguments() {
	script daemon 'split 100000 & echo $! >split.pid; wait'
	sh daemon &
	wait_for test -s split.pid
	trap 'kill "$(cat split.pid)"' EXIT
	for source in $SOURCES; do
		fieldprof record --source "$source" -a --args -- sleep 0.05
		split_has ancestry 'init;.*;sh daemon;split'
		split_has command 'split 100000'
	done
}

test_an_exec_of_the_same_name_changes_the_command() {
	# shellcheck disable=SC2016 # for that script
	script again 'i=0; while [ $i -lt $1 ]; do i=$((i + 1)); done; [ $1 = 3000 ] || exec ./again 3000'
	for source in $SOURCES; do
		fieldprof record --source "$source" -c 100003 --args -- ./again 1000
		rows command
		near "$(share '/bin/sh ./again 1000')" 25 5
		near "$(share '/bin/sh ./again 3000')" 75 5
	done
}

test_a_long_chain_and_a_long_command_are_cut_and_marked() {
	# shellcheck disable=SC2016 # for that script
	script deep 'if [ $1 = 0 ]; then split $(printf %0300d 20); else ./deep $(($1 - 1)); fi; :'
	for source in $SOURCES; do
		fieldprof record --source "$source" --args -- ./deep 25
		split_has ancestry '\[\.\.\.\](;deep){20};split'
		split_has command 'split 0{250}\[\.\.\.\]'
	done
}

test_the_module_shows_an_orphan_under_the_process_that_adopted_it() {
	script starter '(sleep 0.05; split 20; echo >gate) &'
	mkfifo gate
	fieldprof record --source kmod -a -- sh -c './starter; cat gate'
	split_has ancestry 'init;starter;split'
}

test_ancestors_outside_the_pid_namespace_are_not_told() {
	script inner 'split 20; :'
	script jail "fieldprof record --source \$1 -- ./inner; :"
	for source in $SOURCES; do
		unshare -p -f --mount-proc ./jail "$source"
		split_has ancestry 'jail;fieldprof;inner;split'
	done
}

test_a_process_outside_the_pid_namespace_has_only_its_name() {
	split 100000 &
	outsider=$!
	trap 'kill $outsider' EXIT
	unshare -p -f --mount-proc fieldprof record --source kmod -a --args -- sleep 0.05
	split_has ancestry,command 'split,\[split\]'
}

test_waits_have_ancestors_and_so_do_kernel_threads() {
	script nap 'sleep 0.1; :'
	for source in $SOURCES; do
		fieldprof record --source "$source" -a --off-cpu --args -- ./nap
		rows command --where 'ancestry=*;nap;sleep'
		near "$(cell rows 'sleep 0.1' blocked:count)" 100000000 5000000
		rows ancestry,command --where 'process=ksoftirqd/0'
		has rows '^kthreadd;ksoftirqd/0,\[ksoftirqd/0\],'
	done
}
