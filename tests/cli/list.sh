# shellcheck shell=sh
# Listing events and metrics, and checking files of them.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# metrics FILE NAME=EXPRESSION...
metrics() {
	metrics_file=$1
	shift
	printf '%s\n' "$@" | awk -F= '
		{ printf "%s{\"MetricName\": \"%s\", \"MetricExpr\": \"%s\"}\n", (NR > 1 ? "," : "["), $1, $2 }
		END { print "]" }' >"$metrics_file"
}

test_a_core_is_named_by_its_folder_or_its_title_in_any_case() {
	run 0 fieldprof list --core E500V2
	has out '^Events: e500v2$'
	has out '^  CPU_CLK +0x01 +Core clock cycles \(also cycles;cpu-cycles\)$'
	has out '^  page-faults '
	has out '^      = instructions / cycles$'
	lacks out '^!|l2_miss_rate|node-loads'
	mkdir new
	echo '{"Title": "Our Core", "Extends": "e500v2"}' >new/core.json
	run 0 fieldprof list --catalog new --core 'our core' cpu_clk
	has out '^Events: Our Core$'
}

test_a_wrong_core_gets_a_suggestion_and_the_list() {
	refused 2 "unknown core 'cortex_a35x'" list --core cortex_a35x
	has err 'Did you mean cortex-a35\? .* e6500, imx8m\.$'
	refused 2 "unknown core 'A53'" list --core A53
	has err 'Did you mean cortex-a53'
	refused 2 "unknown core 'common'" list --core common
}

test_all_words_must_be_in_the_name_aliases_groups_or_description() {
	run 0 fieldprof list metrics PIPELINE 'per INSTRUCTION' --core e6500 --format csv
	heading kind,source,name,code,aliases,groups,expression,unit,description,unavailable
	rows 'metric,,CPI,,,Pipeline,cycles / instructions,,Cycles per instruction,'
	run 0 fieldprof list events cpu-cycles --core cortex-a9 --format csv
	equal "$(cut -d, -f2-4 out | tr '\n' ' ')" 'source,name,code generic,cycles, Cortex-A9,CPU_CYCLES,0xff '
	run 0 fieldprof list --core e500v1 no-such-word
	is out
	has err 'nothing matches'
}

test_json_has_an_object_for_each_and_null_for_what_is_absent() {
	run 0 fieldprof list events selfresh --core imx8m --format json
	has out '^  \{"kind": "event", .*"name": "imx8_ddr.selfresh", "code": "0x01", "aliases": null'
}

test_an_soc_shows_each_definition_with_its_compat() {
	run 0 fieldprof list metrics --core imx8m ddr_read
	equal "$(grep -c ddr_read_bandwidth out)" 3
	has out '^Metrics: imx8_ddr on i.MX8MN$'
}

test_this_machine_marks_what_it_cannot_count() {
	metrics m.json 'mine_able=faults / duration_time' 'mine_unable=NO_SUCH / cycles'
	echo '[{"MetricName": "mine_foreign", "MetricExpr": "1", "Unit": "x", "Compat": "y"}]' >soc.json
	run 0 fieldprof list --catalog m.json --catalog soc.json
	has out '^  cpu-clock '
	has out '^  mine_able$'
	has out '^! mine_unable$'
	has out '^      it needs the event NO_SUCH$'
	lacks out mine_foreign
}

test_a_files_text_cannot_reach_the_terminal_as_controls() {
	metrics m.json 'a\u001b[2J=1 +'
	run 0 fieldprof list metrics --core e500v2 --catalog m.json 2J
	has out '^! a\\x1b\[2J$'
	run 1 fieldprof list --check m.json
	has err 'metric a\\x1b\[2J: '
}

test_a_description_of_several_lines_is_listed_on_one() {
	printf '%s' '{"EventName": "E", "EventCode": 1, "PublicDescription": "one\ntwo"}' >e.json
	run 0 fieldprof list events --core e500v2 --catalog e.json 'one two'
	has out '^  E  1  one two$'
}

test_files_of_perfs_that_hold_no_entries_or_share_a_name_with_ours_pass() {
	echo '{"Cache": "A group"}' >metricgroups.json
	echo '[{"Unit": "core", "CountersNumGeneric": "4"}]' >counter.json
	echo '[{"EventName": "TICKS", "Unit": "CBOX"}]' >core.json
	run 0 fieldprof list --check .
	is out '3 files, 1 event, 0 metrics: no faults'
}

test_a_standard_metric_is_the_architectures_and_not_another_cores() {
	mkdir x y
	metrics sbsa.json back=cycles
	metrics x/m.json 'back=1 - front' front=cycles
	echo '[{"ArchStdEvent": "back"}, {"ArchStdEvent": "front", "MetricExpr": "back"}]' >y/m.json
	run 0 fieldprof list --check x y sbsa.json
}

test_sound_files_get_one_line_whichever_core_their_events_are_of() {
	mkdir -p all/deep
	metrics all/a.json 'a=CPU_CLK / L1D_CACHE + b' 'branches=branches / 2'
	echo '[{"EventName": "E", "EventCode": 17}, {"ArchStdEvent": "BR_PRED"}]' >all/deep/e.json
	printf '\357\273\277{"metricname": "b", "METRICEXPR": "E"}\r\n' >b.json
	run 0 fieldprof list --check all b.json
	is out '3 files, 2 events, 3 metrics: no faults'
	is err
}

test_every_fault_is_named_with_its_file_entry_and_column() {
	printf '[\n  {"MetricName": "a",}\n]\n' >syntax.json
	cat >faults.json <<-'END'
		[{"MetricName": "a", "MetricExpr": "1 + *", "MetricThreshold": "a ) 1", "ScaleUnit": "%"},
		 {"MetricName": "b", "MetricExp": "1"},
		 {"MetricName": "c", "MetricExpr": "cycles / task-clock"},
		 {"EventName": "D", "EventCode": "twelve", "Aliases": 1},
		 {"EventName": "E"}, {"ArchStdEvent": "F"}, 7]
	END
	export FIELDPROF_CATALOG=syntax.json
	run 1 fieldprof list --check syntax.json absent.json faults.json
	is out
	for fault in 'metric a: MetricExpr: column 5' 'metric a: MetricThreshold: column 3' \
		'metric a: ScaleUnit: column 1' 'metric b: MetricExpr: missing' \
		'metric c: MetricExpr: column 10: task-clock is a subtraction' 'event D: EventCode' \
		'event D: Aliases' 'event E: EventCode: missing' 'event F: ArchStdEvent' 'entry 7'; do
		has err "^faults.json: $fault"
	done
	has err '^syntax.json: line 2, column 22: '
	has err '^absent.json: cannot read'
	has err '^fieldprof: 12 faults$'
}

test_a_core_file_is_checked_too() {
	mkdir new empty
	echo '{"Extends": "e500v9", "Counters": "4"}' >new/core.json
	run 1 fieldprof list --check new empty
	has err "^new/core.json: Extends: there is no core 'e500v9'"
	has err '^new/core.json: Counters must be'
	has err '^empty: it holds no .json files'
}

test_a_cycle_across_files_is_refused_but_two_cores_may_differ() {
	mkdir x y
	metrics x/a.json 'a=1 + b'
	metrics y/b.json 'b=2 * A'
	run 1 fieldprof list --check x y
	has err '^y/b.json: metric b: MetricExpr: column 5: a is defined in terms of itself$'
	metrics x/b.json b=1
	metrics y/a.json a=1
	run 0 fieldprof list --check x y
}

test_a_doubling_chain_is_sound_to_32_levels() {
	set -- m1=cycles
	while [ $# -lt 32 ]; do
		set -- "$@" "m$(($# + 1))=m$# + m$#"
	done
	metrics m.json "$@"
	run 0 fieldprof list --check --core e500v2 m.json
	is out '1 file, 0 events, 32 metrics: no faults'
	metrics more.json 'm33=m32 + m32' 'm34=m33 + m33'
	run 1 fieldprof list --check more.json m.json
	is err 'more.json: metric m33: MetricExpr: column 1: metrics are nested more than 32 deep' \
		'fieldprof: 1 fault'
}

test_with_a_core_the_metrics_that_it_lacks_events_for_are_named() {
	metrics m.json 'power=CPU_CLK' 'arm=L1D_CACHE' 'IPC=INST_SPEC / cycles'
	run 0 fieldprof list --check m.json --core e500mc
	is out 'm.json: metric arm: not available on the e500mc: it needs the event L1D_CACHE' \
		'm.json: metric IPC: not available on the e500mc, which keeps the built-in metric' \
		'1 file, 0 events, 3 metrics: no faults'
}

test_wrong_usage_is_refused() {
	refused 2 '--check needs a file' list --check
	refused 2 "--format takes .* not 'xml'" list --format xml
	refused 1 'absent: cannot read' list --catalog absent
}
