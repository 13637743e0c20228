# shellcheck shell=sh
# How status, reports and timelines show marks.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

# Ten samples a second, from 2026-03-01T00:00:00Z on. The first two marks share 15 s, and the third
# has the text of the first. A mark's functions differ from its minute's, to show which was read.
marked() {
	stage_folder d <<-'END'
		boot a 1772323200
		run 0
		held_back 4
		until 180 idle
		mark 40 10 45 manual valve late
		mark 70 30 75 trigger valve load: 98%, "high"
		mark 150 140 155 manual parse late
		stop
		boot b 0
		run 0
		held_back 3
		until 60 idle
		mark 20 10 20 manual boot early
		stop
	END
}

test_status_lists_marks_with_time_origin_and_text() {
	marked
	run 0 fieldprof status --dir d
	sed -n '/^held back/,$p' out >got
	is got 'held back  7 marks of triggers, to spare the flash' \
		'mark       2026-03-01T00:00:40Z  manual   late' \
		'mark       2026-03-01T00:01:10Z  trigger  load: 98%, "high"' \
		'mark       2026-03-01T00:02:30Z  manual   late' \
		'mark       boot+00:00:20 of boot 2  manual   early'
	equal "$(status_of marks_held_back)" 7
	run 0 fieldprof status --dir d --marks --format csv
	is out date,board,boot,uptime_s,kind,text,held_s,missing_s,missing_by \
		2026-03-01T00:00:40.000Z,pump-7,1,40.000,manual,late,35.000,, \
		'2026-03-01T00:01:10.000Z,pump-7,1,70.000,trigger,"load: 98%, ""high""",45.000,,' \
		2026-03-01T00:02:30.000Z,pump-7,1,150.000,manual,late,15.000,, \
		,pump-7,2,20.000,manual,early,10.000,,
	run 0 fieldprof status --dir d --format json
	has out '"marks": 4, .*"incidents": \[$'
	has out '^  \{"date": null, "board": "pump-7", "boot": 2, "uptime_s": 20.000, "kind": "manual", "text": "early",'
}

test_status_has_the_last_twenty_unless_asked_for_all() {
	{
		printf '%s\n' 'boot a 0' 'run 0' 'until 30 idle'
		for i in $(seq 22); do
			printf 'mark %d %d %d manual f \033n%d\n' "$i" "$i" $((i + 1)) "$i"
		done
		echo stop
	} | stage_folder d
	run 0 fieldprof status --dir d
	equal "$(grep -c '^mark ' out)" 20
	has out "status --marks"
	has out 'manual   \\x1bn22$'
	lacks out 'n2$'
	run 0 fieldprof status --dir d --marks
	equal "$(grep -c '^mark ' out)" 22
}

test_the_marks_of_the_last_release_are_listed() {
	run 0 fieldprof status --dir "$TESTS/samples/format-1.folder" --marks
	has out '^mark       2026-03-0[12]T[0-9:]*Z  manual   valve stuck$'
}

test_sorting_by_mark_gives_each_its_whole_span_and_nothing_else() {
	marked
	csv --sort mark d
	rows late,500,500,47.6190 '"load: 98%, ""high""",450,450,42.8571' early,100,100,9.5238
	is err
	csv --sort mark,symbol --where boot=1 --where 'symbol=[vp]*' d
	rows '"load: 98%, ""high""",valve,450,450,47.3684' late,valve,350,350,36.8421 late,parse,150,150,15.7895
	csv --sort mark --where mark=late --since boot+100s d
	rows late,150,150,100.0000
	run 0 fieldprof report --sort mark -g caller d
	has out "^# Marks +4, the last 'early' at boot\+00:00:20 of boot 2; unmarked time is left out; marks with the same text are added up; time that marks share counts for each"
	has out ' parse$'
	run 0 fieldprof diff --format csv --sort mark --old boot=1 --new boot=2 d
	equal "$(grep -c 'late\|early\|load' out)" 3
}

test_no_other_report_counts_shared_time_twice() {
	marked
	# From 10 to 75, and from 140 to 155.
	csv --sort symbol --where 'mark=l*' d
	rows valve,650,650,81.2500 parse,150,150,18.7500
	csv --sort symbol --where 'mark=load*' d
	rows valve,450,450,100.0000
	csv --sort symbol d
	rows idle,2400,2400,100.0000
}

test_time_may_count_from_each_mark() {
	marked
	csv --sort mark --since mark-2s --until MARK+1s d
	rows late,60,60,54.5455 '"load: 98%, ""high""",30,30,27.2727' early,20,20,18.1818
	# The second mark's first seconds lie within the first.
	csv --sort symbol --where 'mark=l*' --since mark-40s --until mark-37s d
	rows valve,30,30,100.0000
	csv --sort symbol --where mark=late --since mark d
	rows parse,50,50,50.0000 valve,50,50,50.0000
	run 0 fieldprof export --format fieldprof --since mark-2s --until mark+1s -o part d
	csv --sort mark part
	rows late,60,60,54.5455 '"load: 98%, ""high""",30,30,27.2727' early,20,20,18.1818
	refused 2 'neither a date nor a duration' report --since mark5s d
	refused 2 'later than' report --since mark+1s --until mark d
}

test_a_mark_within_another_can_be_selected_with_it() {
	printf '%s\n' 'boot a 0' 'run 0' 'mark 20 0 30 manual f long' 'mark 15 10 20 manual f short' stop |
		stage_folder d
	csv --sort symbol --where mark=long --where mark=short d
	rows f,300,300,100.0000
	is err
}

test_a_report_points_to_the_marks_in_its_span() {
	marked
	run 0 fieldprof report d
	has out "^# Marks +4, the last 'early' at .*; 7 held back; to see them: fieldprof report --sort mark,comm,symbol d$"
	run 0 fieldprof report --where boot=1 --since boot+2m d
	has out "^# Marks +'late' at 2026-03-01T00:02:30Z; to see it"
	run 0 fieldprof report --where boot=1 --since boot+160s d
	lacks out Marks
}

test_a_timeline_has_each_mark_in_its_step() {
	marked
	csv --timeline 1m d
	sed '1d; s/^\([^,]*,\)\{5\},*//; s/,idle .*//' out >got
	is got "mark 'late'" "\"mark 'load: 98%, \"\"high\"\"'\"" "mark 'late'" "\"reboot, mark 'early'\""
	csv --timeline 10s --where mark=late --until boot+1m d
	equal "$(columns start note | grep mark)" "2026-03-01T00:00:30Z mark 'late'"
	csv --timeline 1m --sort mark --where boot=1 --until boot+1m d
	equal "$(cut -d, -f4 out | sort -u | xargs)" '50.000 seconds'
}
