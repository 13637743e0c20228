# shellcheck shell=sh
# stat, with events that need no PMU.
. "$TESTS/cli/lib.sh"

# stat STATUS ARGUMENT...
stat() {
	need_recording
	stat_status=$1
	shift
	run "$stat_status" fieldprof stat "$@"
}

test_a_command_keeps_its_output_and_its_status() {
	stat 3 -e page-faults:u -- sh -c 'echo mine; exit 3'
	is out mine
	has err '^page-faults:u +[1-9][0-9]* +100\.0%$'
	stat 127 -e page-faults:u -- ./absent
}

test_csv_has_the_stated_columns() {
	stat 0 -e task-clock:u,page-faults:u --format csv -o counts -- split 100
	equal "$(head -n 1 counts)" time,cpu,name,value,unit,running
	has counts '^[0-9.]+,,task-clock:u,[0-9]+,ns,100\.0000$'
	holds "$(value task-clock:u) >= 9e7"
}

test_json_is_one_object_with_every_interval() {
	stat 0 -e task-clock:u -I 50 --format json -o counts -- sleep 0.2
	equal "$(head -n 1 counts)$(tail -n 1 counts)" '{}'
	holds "$(grep -c '"name": "task-clock:u", "value": [0-9]*, .*"estimated": false' counts) >= 2"
	equal "$(grep -c '}$' counts)" 2
}

test_intervals_add_up_to_the_whole() {
	stat 0 -e task-clock:u -I 20 --format csv -o counts -- split 200
	holds "$(value task-clock:u | wc -l) >= 3 && $(column_sum counts value) >= 1.9e8"
	holds "$(column_sum counts value) <= $(value task-clock:u 1 | tail -n 1) * 1e9"
}

test_a_metric_brings_its_events_and_a_zero_divisor_is_not_available() {
	cat >mine.json <<-'END'
		[{"MetricName": "twice", "MetricExpr": "2 * page\\-faults:u", "ScaleUnit": "1faults", "MetricGroup": "Mine"},
		 {"MetricName": "none", "MetricExpr": "twice / (twice - twice)", "MetricGroup": "Mine"},
		 {"MetricName": "ms", "MetricExpr": "duration_time", "ScaleUnit": "1000ms", "MetricGroup": "Mine"}]
	END
	stat 0 --catalog mine.json -M mine --format csv -o counts -- true
	equal "$(value twice) $(value twice 5)" "$(($(value page-faults:u) * 2)).0000 faults"
	equal "$(value none)" n/a
	near "$(value ms)" "$(value ms 1) * 1000" 0.001
}

test_with_no_events_it_shows_the_usual_ones() {
	stat 0 --format csv -o counts -- true
	has counts ',task-clock(:u)?,'
	has counts ',page-faults(:u)?,[1-9]'
	lacks counts ',cycles(:u)?,0,'
}

test_wrong_usage_is_explained() {
	refused 2 'per-cpu needs -a' stat --per-cpu -- true
	refused 2 "unknown event 'page-fautls'" stat -e page-fautls -- true
	has err 'Did you mean page-faults'
	refused 2 "unknown metric or group 'branch_mis_rate'" stat -M branch_mis_rate -- true
	refused 2 '-I takes a whole number' stat -I 0 -- true
	refused 1 'cannot create absent/file' stat -e cs -o absent/file -- touch ran
	[ ! -e ran ]
}
