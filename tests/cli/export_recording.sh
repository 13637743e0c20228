# shellcheck shell=sh
# export --format fieldprof.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

OLD=$TESTS/samples/format-1.folder

exported() {
	run 0 fieldprof export --format fieldprof "$@"
}

# same_report SOURCE EXPORT REPORT_ARGUMENT...
same_report() {
	same_source=$1 same_export=$2
	shift 2
	csv "$@" "$same_source"
	mv out expected
	csv "$@" "$same_export"
	lacks err 'skipped|left out [0-9]+ window'
	equal "$(cat out)" "$(cat expected)"
}

test_without_a_limit_a_folder_gives_the_same_reports() {
	exported -o all "$OLD"
	is err
	same_report "$OLD" all --children --sort boot,comm,dso
	same_report "$OLD" all --timeline 10m
	same_report "$OLD" all --timeline 100ms --where 'mark=valve stuck'
}

test_a_folder_fits_a_limit_with_exact_totals_its_mark_and_its_dates() {
	exported --max-size 3K -o small "$OLD"
	has err 'to fit, windows were merged'
	holds "$(wc -c <small) <= 3072 && $(wc -c <small) > 2500"
	csv --sort boot,label:site,firmware small
	has out '^f9517d92-af10-44f3-804b-5e8f5397a5ef,north,fieldprof-lab-1,232937,2400590953624,'
	has out '^bb9bf56a-32d6-4030-a267-6bf08ae224b0,north,fieldprof-lab-1,2922,30113404422,'
	csv --sort mark small
	has out '^valve stuck,809,8337352559,'
	run 0 fieldprof report --children small
	has out '2026-03-01.11:40:00'
	has out 'stacks were thinned .* margin of about'
}

test_a_selection_of_rows_is_what_a_report_selects() {
	for term in comm=md5sum dso=busybox; do
		exported --where $term -o part "$OLD"
		csv --where $term --sort boot,comm,dso "$OLD"
		mv out expected
		csv --sort boot,comm,dso part
		equal "$(cat out)" "$(cat expected)"
	done
	run 0 fieldprof report part
	has out 'holds only the samples of --where dso=busybox'
}

test_several_inputs_and_a_pipe_become_one_recording_on_standard_output() {
	folded a '-e cycles -c 1000' 'main;f 2'
	folded b '-e cycles -c 1000' 'main;g 3'
	fieldprof export --format fieldprof --max-size 1K a.data a.data - <b.data >both
	run 0 fieldprof export --format folded both
	is out 'main;f 2' 'main;g 3'
}

test_a_trace_and_its_waits_come_through() {
	late_loop d mark=late mark_ns=7516000000
	exported -o copy d
	equal "$(fieldprof export --format trace copy)" "$(fieldprof export --format trace d)"
	exported --max-size $(($(wc -c <copy) - 1)) -o less d
	has err 'traces were dropped'
	run 0 fieldprof report --waits less
	has out '^35.000 ms +control'
}

test_what_cannot_be_done_is_refused_and_leaves_no_file() {
	refused 1 'takes [0-9]+ bytes even with the least detail' export --format fieldprof --max-size 1K -o x "$OLD"
	refused 1 'nothing is selected' export --format fieldprof --where comm=nobody -o x "$OLD"
	refused 2 "takes a size such as 20K, not '0'" export --format fieldprof --max-size 0 "$OLD"
	refused 2 'works only with --format fieldprof' export --format folded --max-size 20K "$OLD"
	refused 2 'leave out -e' export --format fieldprof -e cycles "$OLD"
	refused 2 'works only with --format html' export --format fieldprof -M IPC "$OLD"
	equal "$(find . -type f ! -name out ! -name err)" ''
}

# The figures are those of the marked window blocks that it was exported from.
test_the_sample_of_a_series_opens_whole() {
	csv --sort mark,comm --since boot+167s --until boot+169s "$TESTS/samples/format-1.series"
	lacks err 'skipped|damaged'
	has out '^m,sqlite3,168,1722929040,92.8177,0,0,,21,174516464,'
	has out '^m,fieldprof,9,92299770,4.9724,0,0,,8,128612032,'
	run 0 fieldprof report --waits "$TESTS/samples/format-1.series"
	has out '^50.633 ms  sh \(89\) was preempted, while sqlite3 \(88\) ran'
}
