# shellcheck shell=sh
# Runs that did not end cleanly, in status, reports and timelines.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/collector.sh
. "$TESTS/harness/collector.sh"

quick() {
	start_collector --dir d -e cpu-clock -M none --no-stacks --trigger none "$@"
}

crash() {
	kill -KILL "$collector"
	wait "$collector" || true
}

# listed FOLDER COLUMN...: of its marks and ends, in ./got.
listed() {
	run 0 fieldprof status --dir "$1" --marks --format csv
	shift
	sed -i 's/"\([^",]*\),\([^"]*\)"/\1\2/' out
	columns "$@" >got
}

# Each way to end. The first boot began at 2026-03-01T00:00:00Z, and the last three had no date.
bad_week() {
	stage_folder d <<-'END'
		boot a 1772323200
		run 10
		until 100 idle
		kill
		run 125
		until 205 idle
		kill
		boot b 1772323500
		run 5 watchdog
		until 65 idle
		mark 73 68 73 reset hog reset: panic: <b>"oops"
		kill
		boot c 0
		run 5
		until 25 idle
		kill
		boot d 0
		run 7
		kill
		boot e 0
		run 5 watchdog
		until 15 idle
		stop
	END
}

# 125 - 100; 300 - 205, and a second for the clock; 68 - 65; and twice the stated flush.
has_the_ends_of_bad_week() {
	listed "$1" kind boot uptime_s missing_s missing_by
	is got 'unclean 1 100.000 25.000 exact' 'unclean 1 205.000 96.000 dates' \
		'reset 2 73.000  ' 'unclean 2 73.000 3.000 exact' \
		'unclean 3 25.000 11.000 flush' 'unclean 4 7.000 11.000 flush'
}

test_status_gives_each_end_its_cause_and_says_which_times_are_bounds() {
	bad_week
	has_the_ends_of_bad_week d
	equal "$(status_of unclean_ends)" 5
	run 0 fieldprof status --dir d
	grep '^unclean' out | sed 's/  the collector did not end cleanly//' >got
	is got 'unclean    2026-03-01T00:01:40Z (killed or crashed): 25.0 s missing' \
		'unclean    2026-03-01T00:03:25Z (watchdog): up to 96.0 s missing before the next boot' \
		'unclean    2026-03-01T00:06:13Z (panic: <b>"oops"): 3.0 s missing' \
		'unclean    boot+00:00:25 of boot 3 (reset, power cut or killed): up to 11.0 s missing, or more if the board hung' \
		'unclean    boot+00:00:07 of boot 4 (watchdog): up to 11.0 s missing, or more if the board hung'
}

test_ends_outlast_merging_and_a_copy_without_hidden_files() {
	bad_week
	for _ in 1 2 3 4; do
		age_folder d
	done
	ls d/*.days3
	mkdir copy
	cp d/0* copy
	has_the_ends_of_bad_week copy
}

test_an_export_keeps_the_ends_that_it_selects() {
	bad_week
	mkdir all one
	fieldprof export --format fieldprof --max-size 20K -o all/x.data d
	listed all kind boot missing_s missing_by
	grep unclean got >ends
	is ends 'unclean 1 25.000 exact' 'unclean 1 96.000 dates' 'unclean 2 3.000 exact' \
		'unclean 3 11.000 flush' 'unclean 4 11.000 flush'
	fieldprof export --format fieldprof --where 'mark=reset*' -o one/x.data d
	listed one kind boot missing_s missing_by
	is got 'reset 2  ' 'unclean 2 3.000 exact'
}

test_the_next_runs_file_tells_of_the_end_by_itself() {
	bad_week
	csv d/00000002-*
	has err 'after 2026-03-01T00:01:40Z, the collector did not end cleanly .*: 25.0 s missing'
	csv d/00000003-*
	has err 'after 2026-03-01T00:03:25Z, .*watchdog.*: up to 96.0 s missing'
	csv d/00000001-*
	lacks err 'cleanly|cut off'
}

test_a_report_tells_of_the_ends_that_it_selects() {
	bad_week
	run 0 fieldprof report d
	equal "$(grep -c '^# Note .* the collector did not end cleanly' out)" 3
	has out '^# Note +2 more runs did not end cleanly, with up to 121.0 s missing'
	csv --where boot=1 --since boot+150s d
	equal "$(grep cleanly err)" \
		'fieldprof: after 2026-03-01T00:03:25Z, the collector did not end cleanly (watchdog): up to 96.0 s missing before the next boot'
	csv --where boot=5 d
	is err
	csv --where boot=1 --until boot+50s d
	is err
	run 0 fieldprof report --format json --where boot=2 d
	has out '"boot": 2, "uptime_s": 73.000, "kind": "unclean", "text": "panic: <b>\\"oops\\"", "held_s": null, "missing_s": 3.000, "missing_by": "exact"'
	run 0 fieldprof diff --old boot=5 --new boot=3 d
	has err '^fieldprof: new: after boot\+00:00:25 of boot 3, the collector did not end cleanly'
	lacks err 'old: '
}

test_a_report_gives_the_command_that_shows_a_reset() {
	bad_week
	mv d "it's"
	run 0 fieldprof report "it's"
	has out '^# Note +the board went down at 2026-03-01T00:06:13Z \(reset: panic: <b>"oops"\); to see its last seconds: '
	run 0 sh -c "$(sed -n 's/.*to see its last seconds: //p' out)"
	has out '^ +50 +100.00% +app .* hog$'
	has out ' main$'
	has out 'did not end cleanly .*3.0 s missing'
}

test_the_boot_after_a_reset_is_the_last_before_it_has_stored_a_window() {
	printf '%s\n' 'boot a 0' 'run 0' 'until 20 first' kill 'boot b 0' 'run 0' 'until 30 second' kill \
		'boot c 0' 'run 0 watchdog' kill | stage_folder d
	mkdir copy
	cp d/* copy
	for folder in d copy; do
		csv --sort symbol --where boot=-1 $folder
		rows second,300,300,100.0000
		csv --sort symbol --where boot=-2 $folder
		rows first,200,200,100.0000
		csv --sort symbol --since 10s $folder
		rows second,100,100,100.0000
	done
}

test_a_timeline_has_each_end_in_its_step() {
	bad_week
	csv --timeline 1m d
	sed 's/^\([^,]*,\)\{4\}\([0-9]*\),,*/\2 /; s/,\("idle\|idle\|"hog\|hog\) .*//' out | sed 1d >got
	is got '1 idle 100%,500' \
		'1 unclean end (killed or crashed): 25.0 s missing' \
		'1 gap of 25 s' \
		'1 unclean end (watchdog): up to 96.0 s missing' \
		'2 "reboot, gap of 100 s"' \
		'2 "gap of 3 s, reset: panic: <b>""oops"", unclean end (panic: <b>""oops""): 3.0 s missing"' \
		'3 "reboot, unclean end (reset, power cut or killed): up to 11.0 s missing"' \
		'5 "reboot, after an unclean end (watchdog): up to 11.0 s missing"'
}

test_marks_after_the_last_window_are_not_missing() {
	stage_folder d <<-'END'
		boot a 1772323200
		run 0
		until 20 idle
		mark 30 24 32 manual idle one
		mark 33 28 35 trigger idle two
		kill
		run 50
		until 60 idle
		stop
	END
	listed d kind uptime_s missing_s
	# From 20 to 24, and from 35 to 50.
	is got 'manual 30.000 ' 'trigger 33.000 ' 'unclean 35.000 19.000'
}

test_a_night_without_power_is_told_from_what_a_cut_loses() {
	printf '%s\n' 'boot a 1772323200' 'run 0' 'until 60 idle' kill \
		'boot b 1772353200' 'run 0' 'until 10 idle' stop | stage_folder d
	run 0 fieldprof status --dir d
	has out 'up to 29941.0 s missing before the next boot; if it went down at once, up to 11.0 s missing$'
}

test_a_clock_that_repeats_its_dates_gives_no_bound() {
	printf '%s\n' 'boot a 1772323200' 'run 0' 'until 60 idle' kill \
		'boot b 1772323230' 'run 0' 'until 10 idle' stop | stage_folder d
	listed d missing_s missing_by
	is got '11.000 flush'
}

test_a_killed_collector_is_found_with_or_without_a_restart() {
	quick --window 200ms
	more_windows 2
	crash
	listed d kind missing_s missing_by
	is got 'unclean 1.200 flush'
	csv d
	has err 'the collector did not end cleanly'
	quick --window 200ms
	more_windows 1
	stop_collector
	listed d kind missing_by text
	is got 'unclean exact killed or crashed'
	missing=$(columns missing_s)
	csv --timeline 3600.5s d
	# What is stored and what is missing add up to the whole span, to the milliseconds shown.
	near "$(columns start end seconds | sed 's/[^ ]*[T+]//g; s/[:Z]/ /g' | awk '
		NR == 1 { start = $1 * 3600 + $2 * 60 + $3 }
		{ end = $4 * 3600 + $5 * 60 + $6; held += $7 }
		END { print (end < start ? 86400 : 0) + end - start - held }')" "$missing" 0.005
}

test_collectors_that_are_killed_before_their_first_windows_all_count() {
	for _ in 1 2 3; do
		quick --window 1h
		crash
	done
	equal "$(status_of windows)" 0
	listed d kind missing_by
	is got 'unclean exact' 'unclean exact' 'unclean flush'
	run 1 fieldprof report d
	has err 'did not end cleanly'
}

test_stops_reloads_and_a_running_collector_are_clean() {
	for signal in TERM INT; do
		echo 'quota = 1M' >conf
		quick --config conf --window 200ms
		more_windows 1
		echo 'quota = 2M' >conf
		kill -HUP "$collector"
		logged reloaded
		run 0 fieldprof status --dir d --marks
		is out
		csv d
		lacks err 'cleanly|cut off'
		kill -$signal "$collector"
		wait "$collector"
	done
	cp -R d copy
	run 0 fieldprof status --dir copy --marks
	is out
}

test_a_copy_cannot_tell_whether_its_collector_still_runs() {
	quick --window 200ms
	more_windows 1
	mkdir copy
	cp d/.run d/*.minutes copy
	listed copy kind
	is got open
	csv copy
	has err 'was still running when its folder was copied, or was cut off with up to 1.2 s missing'
	lacks err cleanly
}

test_the_note_of_a_run_is_not_rewritten_at_each_window_but_comes_back() {
	quick --window 100ms
	touch -t 202001010000 d/.run
	touch -t 202001020000 later
	more_windows 3
	equal "$(find d/.run -newer later)" ''
	rm d/.run
	wait_for test -s d/.run
	crash
	equal "$(status_of unclean_ends)" 1
}

test_what_the_last_release_wrote_is_never_flagged() {
	cp -R "$TESTS/samples/format-1.folder" d
	touch d/.busy
	quick
	stop_collector
	equal "$(status_of unclean_ends)" 0
	csv d "$TESTS/samples/format-1.data"
	lacks err 'cleanly|cut off'
}

has_a_window() {
	fieldprof report "$1" >out 2>err
}

test_a_recording_that_was_killed_or_cut_short_says_so() {
	need_recording
	fieldprof record -e $TIMER --window 100ms -p $$ -o killed.data 2>log &
	recorder=$!
	trap 'kill -KILL $recorder 2>/dev/null || true' EXIT
	wait_for has_a_window killed.data
	lacks out cleanly
	kill -KILL $recorder
	wait $recorder || true
	csv killed.data
	has err 'the recording did not end cleanly \(killed or cut short\): up to 1.1 s missing'

	record 0 --window 100ms -o whole.data -- sleep 0.3
	csv whole.data
	lacks err cleanly
	head -c -1 whole.data >cut.data
	csv cut.data
	has err 'did not end cleanly'
	csv cut.data whole.data
	lacks err cleanly
}
