# shellcheck shell=sh
# --since, --until and timelines, on boards whose clock is right, wrong or never set.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

MARCH=1772323200

# boot NUMBER START MINUTES [KEY=VALUE...]: d/ gets a boot of 100 samples a minute, all in fNUMBER.
# The files' names run against the boots' order.
boot() {
	boot_number=$1 boot_start=$2 boot_minutes=$3
	shift 3
	mkdir -p d
	echo "f$boot_number 1" | synthesize "d/$((100 - boot_number))-$boot_start-$#" samples=100 \
		"boot_number=$boot_number" "start=$boot_start" "windows=$boot_minutes" "$@"
}

# selects 'FUNCTION=SAMPLES ...' REPORT_OPTION...
selects() {
	selects_wanted=$1
	shift
	csv --sort symbol "$@" d
	equal "$(sed 1d out | cut -d, -f1,2 | tr , = | sort | xargs)" "$selects_wanted"
}

test_relative_times_go_by_the_order_of_boots() {
	# No battery: the clock starts in 1970, in 2000, or on the day that systemd was built.
	for start in 3 946684800 1700000000; do
		rm -rf d
		boot 1 $start 60
		boot 2 $start 10
		boot 3 $start 2
		selects 'f3=100' --since 1m
		selects 'f2=300 f3=200' --since 5m
		selects 'f1=100 f2=1000' --since 13m --until 2m
		selects 'f3=200' --where boot=0
		selects 'f2=1000' --where boot=-1
		run 0 fieldprof diff --format csv --sort symbol --old since=4m --old until=2m --new since=2m d
		equal "$(cell out f2 samples:old) $(cell out f3 samples:new)" '200 200'
	done
}

test_time_switched_off_counts_where_the_clock_tells_it() {
	boot 1 $MARCH 10
	boot 2 0 10
	boot 3 $((MARCH + 3600)) 10
	selects 'f2=500 f3=1000' --since 15m
	selects 'f2=1000 f3=1000' --since 1h
	selects 'f1=500 f2=1000 f3=1000' --since 1h5m
	boot 4 0 2
	selects 'f3=100 f4=200' --since 3m
	selects 'f3=1000' --since '2026-03-01 01:00'
	has err 'leave out the windows that have no date'
}

test_a_fleet_counts_back_from_its_end_and_a_board_with_no_clock_from_its_own() {
	boot 1 $MARCH 10 board=retired
	boot 2 $((MARCH + 86400)) 10 board=alive
	boot 3 0 60 board=clockless
	boot 4 0 5 board=clockless
	selects 'f2=100 f4=100' --since 1m
}

test_dates_decide_between_two_folders_of_one_board() {
	boot 1 $MARCH 10
	boot 2 $((MARCH + 3600)) 10
	boot 1 $((MARCH + 86400)) 5
	selects 'f1=500' --since 1h
	selects 'f1=500' --where boot=0
}

test_a_clock_that_was_never_set_shows_as_time_since_boot() {
	boot 1 3 60
	boot 2 3 2
	span='boot\+00:00:00 of boot 1 to boot\+00:02:00 of boot 2 \(clock not set\)'
	for command in 'report d' 'report --format json d' 'status --dir d' 'export --format html d' \
		'diff d d'; do
		# shellcheck disable=SC2086 # a list
		fieldprof $command >out 2>err || grep -q 'without the feature' err
		[ -s out ] || continue
		has out "$span"
		lacks out '1970-'
	done
	run 0 fieldprof status --dir d --format csv
	equal "$(cell out stopped last)" boot+00:02:00
	csv --timeline 30m d
	cut -d, -f2,3,5 out >steps
	is steps start,end,boot boot+00:00:00,boot+00:30:00,1 boot+00:30:00,boot+01:00:00,1 \
		boot+00:00:00,boot+00:02:00,2
	selects 'f1=500' --where boot=1 --since boot+00:10:00 --until boot+15m
	selects 'f1=500' --since '1970-01-01 00:55:03' --until 2200-01-01

	boot 3 $MARCH 1
	run 0 fieldprof report d
	has out "from 2026-03-01T00:00:00Z to 2026-03-01T00:01:00Z, and $span"
}

test_a_fine_timeline_has_milliseconds_and_samples() {
	echo 'f 1' | synthesize d milliseconds=100 windows=3 samples=7
	csv --timeline 100ms d
	equal "$(awk -F, '{ print $2, $3, $NF }' out)" "start end samples
2026-03-01T00:00:00.000Z 2026-03-01T00:00:00.100Z 7
2026-03-01T00:00:00.100Z 2026-03-01T00:00:00.200Z 7
2026-03-01T00:00:00.200Z 2026-03-01T00:00:00.300Z 7"
	run 0 fieldprof report --timeline 100ms d
	has out '^2026-03-01T00:00:00.200Z .* 7 +f 100%$'
	csv --timeline 1s d
	has out '^,2026-03-01T00:00:00.000Z,2026-03-01T00:00:00.300Z,.*,21$'
	selects 'f=7' --since 2026-03-01T00:00:00.100Z --until 2026-03-01T00:00:00.200Z
}

test_a_time_may_be_written_in_many_ways() {
	boot 1 $MARCH 120
	for time in '2026/03/01 00:30' 2026-03-01T00:30:00.000Z @$((MARCH + 1800)) 1h30m '90 min ago' \
		-1.5h boot+30m; do
		selects 'f1=9000' --since="$time"
	done
}

test_an_ambiguous_time_is_refused_with_the_cause() {
	refused 2 'could be in any order' report --since 01/02/2026
	refused 2 'could be in any order' report --until 26-03-01
	refused 2 'no such day' report --since 2026-02-30
	refused 2 'no such time of day' report --since 24:30
	refused 2 'a year, a date or seconds' report --since 20260301
	refused 2 'not milliseconds' report --since @${MARCH}000
	for option in 'report --since' 'report --timeline' 'record --duration' 'top -d' 'stat -I'; do
		# shellcheck disable=SC2086 # a list
		refused 2 "'1M'" $option 1M
		has err 'minutes or months'
	done
}

test_the_collector_reads_durations_alike() {
	echo 'flush = 1M' >conf
	for option in '--config conf' '--window 1M'; do
		# shellcheck disable=SC2086 # a list
		! fieldprof collect --dir d --duration 1s $option 2>err || fail "$option was taken"
		has err 'minutes or months'
	done
}

test_an_interval_may_have_a_unit() {
	fieldprof stat -e task-clock:u -I 0.2s --format csv -o counts -- sleep 0.5 2>err || skip_if_forbidden
	holds "$(value task-clock:u 1 | head -n 1) >= 0.19"
}
