# shellcheck shell=sh
# The HTML page, in Chromium.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"
# shellcheck source=tests/harness/views.sh
. "$TESTS/harness/views.sh"

# player RETRY_WEIGHT
player() {
	printf '%s\n' 'main;decode 45' 'main;draw 20' 'main;draw;libc.so.6`memcpy 35' "main;retry $1"
}

test_flames_table_and_timeline_work_together_in_light_and_dark() {
	player 0 | synthesize early board=pump windows=24 seconds=3600 instructions=1 lost=5
	player 10 | synthesize late board=pump windows=24 seconds=3600 instructions=1 start=1772416800
	fieldprof export --format html -o page.html early late
	fieldprof report --format csv --sort dso,symbol early late >all.csv
	fieldprof report --format csv --sort dso,symbol late >late.csv
	browse tour page.html all.csv late.csv
}

test_boots_with_no_clock_follow_each_other() {
	player 0 | synthesize first board=pump start=0 boot_number=1 windows=30
	player 10 | synthesize second board=pump start=0 boot_number=2 windows=10
	fieldprof export --format html -o page.html second first
	fieldprof report --format csv --sort dso,symbol second >second.csv
	browse clockless page.html second.csv
}

test_the_timeline_shows_marks_resets_and_missing_time() {
	stage_folder d <<-'END'
		boot a 1772323200
		run 0
		until 600 idle
		mark 305 280 310 manual valve <b>late
		mark 640 610 640 reset hog reset: watchdog
		kill
		boot b 1772323900
		run 0
		until 300 idle
		stop
	END
	fieldprof export --format html -o page.html d
	browse incidents page.html
}

test_hostile_names_stay_text() {
	name='</script><!--<img/src=x/onerror=alert(1)>"&lt<b>'
	printf '%s\n' "$name 100" "$(printf 'z\377\033 1')" | synthesize odd board="$name"
	fieldprof export --format html -o page.html odd
	browse hostile page.html "$name"
}

test_a_varied_load_goes_in_whole() {
	player 1 | synthesize month windows=60 seconds=43200 samples=200 rare=70
	fieldprof export --format html -o page.html month
	fieldprof report --format csv --children -g none --sort dso,symbol month >all.csv
	browse whole page.html all.csv
}

test_a_larger_one_is_thinned_and_keeps_its_shares() {
	player 1 | synthesize month windows=60 seconds=43200 samples=4000 rare=70
	fieldprof export --format html -o page.html month
	fieldprof report --format csv --children -g none --sort dso,symbol month >all.csv
	browse thinned page.html all.csv
}

test_a_diff_is_a_differential_flame_graph() {
	printf '%s\n' 'main;parse 30' 'main;render 60' 'main;memcpy 10' | synthesize old samples=20000
	printf '%s\n' 'main;parse 50' 'main;render 40' 'main;memcpy 10' | synthesize new samples=20000
	fieldprof diff --format html -o page.html old new
	browse differential page.html
}

test_waits_show_as_time() {
	late_loop a
	fieldprof export --format html -e blocked -o page.html a
	browse waits page.html
}
