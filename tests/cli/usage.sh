# shellcheck shell=sh
# Help, and wrong usage: exit status 2, with the cause and the next step.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

test_help_lists_the_commands_and_each_has_its_own() {
	fieldprof --help >commands
	for command in record top report diff annotate export import doctor prepare; do
		has commands "^  $command "
		run 0 fieldprof $command --help
		has out "^usage: fieldprof $command "
		fieldprof help $command | cmp - out
	done
}

# An empty name abbreviates every long option, so its refusal lists them all.
test_each_help_fits_80_columns_and_has_every_long_option() {
	fieldprof --help >commands
	lacks commands '.{81}'
	sed -n 's/^  \([a-z][a-z]*\) .*/\1/p' commands | while read -r command; do
		fieldprof "$command" --help >help
		lacks help '.{81}'
		refused 2 'it could be --.* or --help$' "$command" --=
		head -n 1 err | grep -Eo -e '--[a-z-]+' | grep -vx -e --help | while read -r option; do
			has help "^  (-., |    )$option( |$)"
		done
	done
}

test_version_is_one_line() {
	run 0 fieldprof --version
	equal "$(sed 's/[0-9][0-9]*/N/g' out)" 'fieldprof N.N.N'
}

test_a_missing_or_unknown_command_shows_the_usage() {
	run 2 fieldprof
	has err '^usage: '
	run 2 fieldprof recrod
	has err "no command 'recrod'"
	is out
}

test_a_wrong_option_is_named_with_what_is_wrong() {
	refused 2 'no option --colour$' report --colour=red
	refused 2 'no option -Z$' record -Z
	refused 2 'no option -Z$' report --sort=dso -Zs
	refused 2 '--children takes no value' report --children=yes
	refused 2 '--all-cpus takes no value' record --all-cpus=1
	refused 2 '--s is ambiguous: it could be --sort or --stdio or --since' report --s dso
}

test_a_missing_or_empty_value_is_refused() {
	refused 2 '--per needs a value' report --per
	refused 2 '--sysroot needs a value' report --sysroot ''
	refused 2 '-o needs a value' record -o '' true
}

test_record_refuses_wrong_numbers() {
	refused 2 "-F takes .* not '0'" record -F 0 true
	refused 2 "-c takes .* not '-5'" record -c -5 true
	refused 2 "-p takes .* not 'nginx'" record -p nginx
	refused 2 "-C takes .* not '3-1'" record -C 3-1 true
	refused 2 "--duration takes .* not 'soon'" record --duration soon true
}

test_record_refuses_options_that_contradict() {
	refused 2 'either a rate \(-F\) or a period \(-c\)' record -F 99 -c 100000 true
	refused 2 'one target: CPUs \(-a' record -a -p $$ true
	refused 2 "'k' is given twice" record --label k=1 --label k=2 true
}

test_record_refuses_unknown_events_and_sources() {
	refused 2 "unknown event 'cylces'" record -e cpu-clock,cylces true
	refused 2 "unknown modifier ':x'" record -e cpu-clock:x true
	refused 2 'the same event' record -e cs,context-switches true
	refused 2 "kmod or perf, not 'ebpf'" record --source ebpf true
}

test_record_refuses_labels_that_report_could_not_name() {
	for label in plain =value a,b=1 'key =value' 'key= value'; do
		refused 2 "--label KEY=VALUE.* not '$label'" record --label "$label" true
	done
	refused 2 '--counter NAME=FILE' record --counter frames true
}

test_report_refuses_wrong_values() {
	refused 2 "unknown key 'function'" report --sort dso,function
	has err 'comm, process, pid, tid, .*dso, symbol'
	refused 2 "KEY=VALUE, not 'nginx'" report --where nginx
	refused 2 "text, csv or json, not 'xml'" report --format xml
	refused 2 "0 to 100, not '101'" report --percent-limit 101
	refused 2 "'absent' is not one" report --sysroot absent
	refused 2 "'absent' is not one" top --sysroot absent
}

test_report_refuses_times_that_are_unclear_or_backwards() {
	for time in 2026-02-30 01/02/2026 2026; do
		refused 2 "'$time' is neither a date" report --since $time
	done
	refused 2 'later than --until' report --since 2026-03-02 --until 2026-03-01
	refused 2 'later than --until' report --since 1h --until 2h
}

test_import_needs_one_event_one_input_and_an_output() {
	refused 2 'needs -e EVENT' import -o a.data in
	refused 2 '-o FILE' import -e cycles in
	refused 2 'one folded file' import -e cycles -o a.data in more
	refused 2 'one event' import -e cycles,instructions -o a.data in
	refused 2 'one event' import -e :u -o a.data in
	refused 2 "-c takes .* not '0'" import -e cycles -c 0 -o a.data in
}
