# shellcheck shell=sh
# Saving space moves no share. A recording of every sample gives the right values.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

with_callees() {
	csv --children -g none --no-inline --sort symbol "$@"
}

# agrees FUNCTION: ./out has the share of ./whole. Twice the margin fails once in 10,000 times at worst.
agrees() {
	near "$(cell out "$1" $TIMER:children)" "$(cell whole "$1" $TIMER:children)" \
		"2 * $(cell out "$1" $TIMER:children_margin)"
	equal "$(cell out "$1" $TIMER:samples)" "$(cell whole "$1" $TIMER:samples)"
}

test_paths_that_never_repeat_keep_their_share_as_they_age() {
	record 0 -g -F 10000 -- many_paths 2
	with_callees
	mv out whole
	near "$(cell whole interpreter $TIMER:children)" 70 4
	replay fieldprof.data d 2
	for _ in minutes hours days days2 days3; do
		with_callees d
		has err 'stacks were thinned'
		lacks out '\[other\]'
		agrees interpreter
		agrees checksum
		agrees leaf
		near "$(cell out interpreter $TIMER:children)" "$(cell whole interpreter $TIMER:children)" 2
		run 0 fieldprof diff --fail-above 0 fieldprof.data d
		age_folder d
	done
	run 0 fieldprof export --format folded d
	equal "$(awk '{ sum += $NF } END { print sum }' out)" "$(column_sum whole $TIMER:samples)"
	with_callees --where symbol=leaf d
	holds "$(cell out main $TIMER:children) > 98"
	run 0 fieldprof report --children -g none d
	has out '^ *samples +percent +children +\+- '
}

test_the_collector_itself_keeps_that_share() {
	# At this rate the collector's budget may leave no time to make the tables.
	mkdir d
	FIELDPROF_TABLES=d/tables record 0 -g -- many_paths 1
	start_collector --dir d -e $TIMER -M none -F 4000 --window 5s
	# A large program with no tables spends that budget first, as any neighbour might.
	for _ in 1 2 3 4; do
		clang -O2 -D_GNU_SOURCE -c "$TESTS/programs/many_paths.c"
	done
	# The collector sees the whole machine, where another checkout's build may be running.
	cp "$(command -v many_paths)" paths$$
	./paths$$ 3
	stop_collector
	with_callees --where process=paths$$ d
	has err 'stacks were thinned'
	near "$(cell out interpreter $TIMER:children)" 70 5
	near "$(cell out checksum $TIMER:children)" 30 5
}

test_threads_with_names_of_their_own_lose_nothing_else() {
	record 0 -g -F 10000 -- named_threads 2
	with_callees --where process=named_threads
	mv out whole
	replay fieldprof.data d 60
	cp -R d minutes
	for _ in hours days days2; do
		age_folder d
		with_callees --where process=named_threads d
		diff whole out
		for keys in dso,symbol comm process,symbol; do
			run 0 fieldprof diff --fail-above 0 --sort $keys minutes d
			run 0 fieldprof diff --fail-above 0 --sort $keys d minutes
		done
	done
	csv --sort process,comm d
	has out '^named_threads,\[other\],'
	has out '^named_threads,named_threads,'
	has err 'rare threads with .* were combined as \[other\]'
}

test_a_long_recording_spells_its_stacks_out_again_and_loses_none() {
	record 0 -g -F 10000 -- many_paths 12
	written=$(samples_written)
	with_callees
	lacks out 'damaged|margin'
	equal "$(column_sum out $TIMER:samples)" "$written"
	near "$(cell out interpreter $TIMER:children)" 70 4
}

test_callers_that_an_old_release_cut_off_make_lower_bounds() {
	printf '%s\n' 'main;interpreter;leaf 20' '[other];leaf 50' 'main;checksum;leaf 30' |
		synthesize folded samples=100000
	csv --children -g none --sort symbol folded
	has err 'lower bounds'
	near "$(cell out interpreter cycles:children)" 20 1
	near "$(cell out interpreter cycles:children_at_most)" 70 1
	equal "$(cell out leaf cycles:children_at_most)" 100.0000
	run 0 fieldprof report --children -g none folded
	has out '>=[0-9.]+% .* interpreter$'
}

test_diff_flags_only_what_other_cannot_explain() {
	printf '%s\n' 'decode 50' 'tidy 50' | synthesize whole samples=100000
	printf '%s\n' 'decode 20' '[other] 30' 'tidy 50' | synthesize folded samples=100000
	printf '%s\n' 'decode 70' 'tidy 30' | synthesize slower samples=100000
	run 0 fieldprof diff --fail-above 0 folded whole
	run 0 fieldprof diff --fail-above 0 whole folded
	lacks out '[0-9] ?\*'
	run 3 fieldprof diff --fail-above 15 folded slower
	run 0 fieldprof diff --fail-above 25 folded slower
}

test_diff_allows_for_samples_that_a_filter_cannot_place() {
	echo 'tidy 1' | synthesize main samples=50000 packets=100
	echo 'decode 1' | synthesize named samples=50000 packets=100 start=1772323260
	echo '[other] 1' | synthesize nameless samples=50000 packets=100 start=1772323260 'task=[other]'
	cat main named >whole
	cat main nameless >folded
	run 0 fieldprof diff --fail-above 0 --where process=app folded whole
	run 0 fieldprof diff --fail-above 0 --where process=app --per packets folded whole
	run 0 fieldprof diff --fail-above 0 --where process=app whole folded
	csv --where process=app folded
	has err 'cannot tell whether samples under \[other\] .* they are 50.00% of all that could match'
}

# A counter shortens the windows to a second, so that the dictionary of stacks fills up several times.
test_record_stops_growing_and_keeps_every_stack() {
	# The sanitizer would hold on to all that is freed.
	export ASAN_OPTIONS="${ASAN_OPTIONS-}:quarantine_size_mb=0:allocator_release_to_os_interval_ms=0"
	echo 0 >counter
	# shellcheck disable=SC2016 # for the inner shell
	record 0 -g -F 10000 --counter n=counter -- sh -c \
		'for seconds in 6 12; do many_paths $seconds; grep VmHWM /proc/$PPID/status >>peaks; done'
	{
		read -r _ early _
		read -r _ late _
	} <peaks
	holds "$late < 1.3 * $early"
	samples=$(sed -n 's/.*wrote \([0-9]*\) samples.*/\1/p' err)
	with_callees
	equal "$(column_sum out $TIMER:samples)" "$samples"
	near "$(cell out interpreter $TIMER:children)" 70 4
}
