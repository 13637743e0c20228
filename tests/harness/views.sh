# shellcheck shell=sh
# Checks that another tool, or the browser, shows what the report does.

# pprof_agrees EVENT REPORT_ARGUMENT...: leaves ./profile.pb.gz.
pprof_agrees() {
	event=$1
	shift
	fieldprof export --format pprof -o profile.pb.gz "$@"
	fieldprof report --format csv --sort symbol "$@" >ours
	for measure in count samples; do
		type=$event
		[ $measure = count ] || type=$event:samples
		go tool pprof -top -noinlines -nodefraction=0 -unit=ns -sample_index="$type" profile.pb.gz >top
		equal "$(sed -n 's/.* of \([0-9]*\)n*s* total.*/\1/p' top)" "$(column_sum ours "$event:$measure")"
		awk '$2 ~ /%$/ && $1 + 0 { sub(/ns$/, "", $1); print $6 "," $1 }' top | sort >theirs
		awk -F, -v name="$event:$measure" '
			NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
			$column + 0 { print $1 "," $column }' ours | sort | diff - theirs
	done
}

# browse SCENE ARGUMENT...: runs a function of page_scenes.py.
browse() {
	python3 -B "$TESTS/harness/page_scenes.py" "$@"
}
