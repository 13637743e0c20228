# shellcheck shell=sh
# export --format pprof, as the real 'go tool pprof' reads it.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/views.sh
. "$TESTS/harness/views.sh"

test_a_recording_has_the_report_s_totals_and_functions_with_lines_and_build_ids() {
	record 0 -g -F 4000 --label site=north -- split 100
	pprof_agrees $TIMER fieldprof.data
	go tool pprof -raw profile.pb.gz >raw
	has raw "/split $(readelf -n "$(command -v split)" | sed -n 's/.*Build ID: //p') \[FN\]"
	has raw ' sixty .*/split\.c:[1-9][0-9]* '
	has raw ' burn .*/burn\.h:[1-9]'
	has raw 'comm:\[split\] context:\[user\] cpu:\[[0-9]+\]'
	has raw 'site:\[north\]'
}

test_every_event_is_there_and_e_chooses_the_default() {
	printf '%s\n' 'main;f 3' 'main;g 1' | synthesize one instructions=1 board=pump-1 lost=1
	pprof_agrees cycles one
	pprof_agrees instructions one
	fieldprof export --format pprof -e instructions one >profile.pb.gz
	go tool pprof -raw profile.pb.gz >raw
	has raw '^instructions/count\[dflt\] instructions:samples/count cycles/count cycles:samples/count$'
	has raw '^Comment: cycles: lost 7 of'
	has raw '^Time: 2026-03-01|^Time: 2026-02-28'
	go tool pprof -tags profile.pb.gz | has - pump-1
}

test_odd_names_stay_text() {
	folded odd '-e cycles' 'std::vector<int>::at(unsigned long) const 2' "$(printf 'bad\377\033[2J 1')"
	fieldprof export --format pprof -o profile.pb.gz odd.data
	go tool pprof -top profile.pb.gz >top
	has top ' std::vector<int>::at\(unsigned long\) const$'
	has top ' bad\\xff\\x1b\[2J$'
}

test_what_pprof_cannot_hold_or_a_terminal_show_is_refused() {
	folded huge '-e cycles -c 2' 'f 4611686018427387904'
	refused 1 "pprof can only hold sums below 2\^63" export --format pprof -o profile huge.data
	only_files huge.data
	run 1 script -qec 'fieldprof export --format pprof huge.data' /dev/null
	has out 'is a terminal'
}

test_a_label_with_the_name_of_a_key_does_not_mix_with_it() {
	echo 'f 1' | synthesize data firmware=os label:firmware=beta label:comm=mine
	fieldprof export --format pprof -o profile.pb.gz data
	go tool pprof -raw profile.pb.gz >raw
	has raw ' comm:\[app\] .* firmware:\[beta\] label:comm:\[mine\]'
}

test_waits_are_nanoseconds() {
	late_loop a
	fieldprof export --format pprof -o profile.pb.gz a
	go tool pprof -raw profile.pb.gz | has - 'blocked/nanoseconds blocked:waits/count'
	go tool pprof -top -sample_index=blocked profile.pb.gz | has - '^ *35ms .* futex_wait$'
}
