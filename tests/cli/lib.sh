# shellcheck shell=sh
# What the command-line tests have in common.

# Needs neither a PMU nor the right to see the kernel.
TIMER=cpu-clock:u

# folded NAME 'IMPORT OPTIONS' LINE...: makes NAME.data.
folded() {
	folded_name=$1 folded_options=$2
	shift 2
	# shellcheck disable=SC2086 # a list
	printf '%s\n' "$@" | fieldprof import $folded_options -o "$folded_name.data" -
}

# csv REPORT_ARGUMENT...: leaves the table in ./out.
csv() {
	run 0 fieldprof report --format csv "$@"
}

# is FILE LINE...: the file holds exactly these lines.
is() {
	is_file=$1
	shift
	equal "$(cat "$is_file")" "$(printf '%s\n' "$@")"
}

# rows LINE...: what ./out holds below its heading.
rows() {
	equal "$(sed 1d out)" "$(printf '%s\n' "$@")"
}

no_rows() {
	equal "$(sed 1d out)" ""
}

heading() {
	equal "$(head -n 1 out)" "$1"
}

# explained PATTERN: ./err ends with that cause and a next step, and ./out is empty.
explained() {
	tail -n 2 err | head -n 1 | grep -Eq "^fieldprof: .*$1" || fail "no cause '$1': $(cat err)"
	tail -n 1 err | grep -q '^  [A-Z]' || fail "no next step: $(cat err)"
	is out
}

# refused STATUS PATTERN FIELDPROF_ARGUMENT...
refused() {
	refused_status=$1 refused_cause=$2
	shift 2
	run "$refused_status" fieldprof "$@"
	explained "$refused_cause"
}

skip_if_forbidden() {
	! grep -q perf_event_paranoid err || skip "this user may not record: $(head -n 1 err)"
}

# record STATUS RECORD_ARGUMENT...: records on the timer, as 'run' would.
record() {
	record_wanted=$1
	shift
	fieldprof record -e $TIMER "$@" >out 2>err && record_status=0 || record_status=$?
	skip_if_forbidden
	[ "$record_status" = "$record_wanted" ] ||
		fail "'record $*' exited with $record_status, not $record_wanted: $(cat err)"
}

# For tests that cannot use 'record' itself.
need_recording() {
	record 0 -o /dev/null -- true
}

# The samples that record, in ./err, says it wrote.
samples_written() {
	sed -n 's/^fieldprof: wrote \([0-9]*\) sample.*/\1/p' err
}

# only_files NAME...: nothing else is here, such as a temporary file, besides out and err.
only_files() {
	equal "$(find . -type f ! -name out ! -name err | sort)" "$(printf './%s\n' "$@" | sort)"
}


# late_loop FILE [KEY=VALUE...]: a trace of 200 ms in two windows, from 12:03:07.4 on. "control" waits 35 ms for
# a lock, across the windows' edge, while "config" holds it. A kernel thread sleeps throughout.
late_loop() {
	late_loop_file=$1
	shift
	stage "$late_loop_file" start=$((1772323200 + 12 * 3600 + 3 * 60)) "$@" <<-'END'
		thread 100 100 control
		thread 101 100 config
		thread 7 7 kworker
		thread 300 300 stranger
		run 7400000 7480000 0 100
		sample 7410000 0 100 main;pid_step
		sample 7420000 0 100 main;pid_step
		sample 7470000 0 100 main;log;format
		lock 7480000 7515000 0 100 main;read_setpoint;futex_wait 101
		woken 7515000 7515250 0 100 main;read_setpoint;futex_wait
		run 7515250 7600000 0 100
		sample 7550000 0 100 main;pid_step
		preempted 7400000 7480000 0 101 worker;reload
		run 7480000 7515250 0 101
		sample 7490000 0 101 worker;reload;parse
		sample 7510000 0 101 worker;reload;parse
		sleep 7515250 7600000 0 101 worker;nanosleep
		dormant 7400000 7600000 1 7 worker_thread
		outside 7450000 7460000 1 300
		window 7400000 7500000
		window 7500000 7600000
	END
}

# columns NAME...: those of ./out, with spaces between them.
columns() {
	awk -F, -v names="$*" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; count = split(names, name, " "); next }
		{ for (i = 1; i <= count; i++) printf "%s%s", $at[name[i]], i < count ? " " : "\n" }' out
}
