# shellcheck shell=sh
# Metrics for each line of a report.
. "$TESTS/cli/lib.sh"

# metric NAME EXPRESSION [MEMBER...]: in ./NAME.json
metric() {
	printf '%s\n' "[{\"MetricName\": \"$1\", \"MetricExpr\": \"$2\"${3:+, $3}}]" >"$1.json"
}

two_events() {
	folded insns '-e instructions -c 1000' 'a`f 40' 'a`g 4000' 'b`h 500'
	folded cycles '-e cycles -c 4000' 'a`f 20' 'a`g 500'
}

test_the_e500_case_has_its_ipc_column_unasked() {
	for file in "$TESTS"/cases/e500-overflow/*.folded; do
		event=$(basename "$file" .folded)
		case $event in BRANCHES*) period=7500 ;; *) period=45000 ;; esac
		fieldprof import -e "$event" -c $period -o "$event.data" "$file"
	done
	csv --sort dso ./*.data
	equal "$(cell out no-vmlinux IPC) $(cell out oprofiled IPC) $(cell out libc-2.3.3.so IPC)" '1.1259 1.1297 1.0180'
}

test_ipc_weighs_samples_by_their_periods_and_never_divides_by_zero() {
	two_events
	csv --sort symbol insns.data cycles.data
	equal "$(cell out f IPC) $(cell out g IPC) $(cell out h IPC)" '0.5000 2.0000 n/a'
	csv --sort dso -M cpi insns.data cycles.data
	near "$(cell out a CPI)" '520 * 4 / 4040' 0.0001
	lacks out IPC
}

test_a_value_from_few_samples_is_marked() {
	two_events
	run 0 fieldprof report --sort symbol insns.data cycles.data
	has out ' ~0\.5000 +f$'
	has out ' 2\.0000 +g$'
	has out '^# ~ marks a metric that rests on fewer than 100 samples'
	run 0 fieldprof report --sort symbol --format json insns.data cycles.data
	has out '"f".*"IPC": 0.5000, "IPC:uncertain": true'
	has out '"h".*"IPC": null'
}

test_a_metric_may_be_written_after_the_recording() {
	two_events
	metric stalls '1 - IPC / 4' '"ScaleUnit": "100%", "MetricThreshold": "stalls > 0.6"'
	csv --sort symbol --catalog stalls.json -M Stalls insns.data cycles.data
	equal "$(cell out f stalls) $(cell out g stalls)" '87.5000 50.0000'
	FIELDPROF_CATALOG=. run 0 fieldprof report --sort symbol -M stalls insns.data cycles.data
	has out '87\.5000! +f$'
	has out '50\.0000 +g$'
}

test_with_children_a_metric_covers_the_callees() {
	folded insns '-e instructions' 'main;f 100' 'main;g 100'
	folded cycles '-e cycles' 'main;f 100' 'main;g 900'
	csv --sort symbol --children insns.data cycles.data
	equal "$(cell out main IPC)" 0.2000
}

test_user_code_alone_has_an_ipc_and_mixed_modes_have_none() {
	folded insns '-e instructions:u' 'f 300'
	folded user '-e cycles:u' 'f 400'
	folded all '-e cycles' 'f 800'
	csv --sort symbol insns.data user.data
	equal "$(cell out f IPC)" 0.7500
	csv --sort symbol insns.data all.data
	lacks out IPC
}

test_a_group_gives_the_members_that_were_recorded() {
	two_events
	csv --sort symbol -M pipeline insns.data cycles.data
	has out ',IPC,CPI$'
}

test_what_cannot_be_worked_out_says_why() {
	two_events
	refused 1 'cannot work out branch_miss_rate: it needs the event' report -M branch_miss_rate insns.data cycles.data
	refused 1 "unknown metric or group 'ICP'" report -M ICP insns.data cycles.data
	has err 'Did you mean IPC'
	metric broken 'cycles / / 2'
	refused 1 'broken.json: metric broken: MetricExpr: column 10' report --catalog broken.json -M broken cycles.data
}

test_core_types_are_added_up_before_the_ratio() {
	folded a '-e instructions --pmu little' 'f 100'
	folded b '-e cycles --pmu little' 'f 400'
	folded c '-e instructions --pmu big' 'f 900'
	folded d '-e cycles --pmu big' 'f 600'
	csv --sort symbol ./?.data
	equal "$(cell out f IPC)" 1.0000
	csv --sort symbol --per-pmu ./?.data
	equal "$(cell out f little/IPC/) $(cell out f big/IPC/)" '0.2500 1.5000'
}

test_an_event_of_one_core_type_is_never_divided_by_that_of_both() {
	folded b '-e cycles --pmu little' 'f 400'
	folded c '-e instructions --pmu big' 'f 900'
	folded d '-e cycles --pmu big' 'f 600'
	refused 1 'cannot work out IPC' report -M IPC ./?.data
	has err 'add --per-pmu'
	csv --sort symbol --per-pmu -M IPC ./?.data
	equal "$(cell out f big/IPC/)" 1.5000
	has err 'little has no IPC'
	csv --sort pmu ./?.data
	equal "$(cell out little instructions:count)" ''
}
