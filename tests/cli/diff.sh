# shellcheck shell=sh
# diff: shares, rates, what exceeds the noise, and the gate.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# load PARSE_WEIGHT: a few large functions and many small ones, in 1000ths with a weight of 300.
load() {
	printf '%s\n' "main;parse $1" "main;render $((700 - $1))" 'main;libc.so.6`memcpy 100'
	seq 100 | sed 's/.*/main;small_& 2/'
}

# drawn FILE PARSE_WEIGHT SETTING...
drawn() {
	drawn_file=$1 drawn_weight=$2
	shift 2
	load "$drawn_weight" | synthesize "$drawn_file" samples=20000 "$@"
}

flagged() {
	grep true out | cut -d, -f2 | sort | xargs
}

test_shares_and_rates_are_those_of_the_two_reports() {
	echo 'f 1' | synthesize old samples=600 seconds=60
	printf '%s\n' 'f 0' 'g 1' | synthesize new samples=300 seconds=10
	run 0 fieldprof diff --format csv old new
	is out 'dso,symbol,event,samples:old,samples:new,percent:old,percent:new,percent:significant,per_second:old,per_second:new,per_second:significant,points' \
		'app,f,cycles,600,0,100.0000,0.0000,true,10000000.0000,0.0000,true,-100.0000' \
		'app,g,cycles,0,300,0.0000,100.0000,true,0.0000,30000000.0000,true,100.0000'
	run 0 fieldprof diff old new
	has out '^# Old +600 samples, 60.000 s'
	has out '^100.00 +100.00 +\+0.00 +10M +30M +\+200%\* +\[total\]$'
	has out '^ +0.00 +100.00 +\+100.00\* +0 +30M +new\* +app +g$'
}

test_a_regression_of_3_points_in_20000_samples_fails_the_gate() {
	drawn old 300 seed=1
	drawn new 330 seed=2
	run 3 fieldprof diff --format csv --fail-above 1.5 old new
	equal "$(flagged)" 'parse render'
	near "$(cell out app,parse points)" 3 1.5
	has err 'regression: app parse has risen by [234]\.[0-9]+ points of cycles'
	lacks err render
	run 0 fieldprof diff --fail-above 5 old new
	run 0 fieldprof diff old new
}

test_the_same_load_with_other_seeds_flags_nothing_in_19_of_20() {
	quiet=0
	for pair in $(seq 20); do
		drawn old 300 seed=$((2 * pair))
		drawn new 300 seed=$((2 * pair + 1))
		fieldprof diff --format csv old new | grep -q true || quiet=$((quiet + 1))
	done
	holds "$quiet >= 19"
}

test_a_saturated_board_shows_its_slowdown_only_for_each_packet() {
	drawn old 300 seed=1 packets=1000
	drawn new 300 seed=2 packets=800
	run 0 fieldprof diff --format csv --fail-above 0 old new
	equal "$(flagged)" ''
	run 3 fieldprof diff --format json --per packets --fail-above 20 old new
	has out '"per_packets:old": 20000000.0000, "per_packets:new": 25000000.0000, "per_packets:significant": true, "points": 25.0000'
	equal "$(cat err)" 'fieldprof: regression: the total has risen by 25.00 points of cycles'
	refused 1 "no counter 'frames'" diff --per frames old new
}

test_an_event_that_rises_from_nothing_fails_the_gate() {
	mkdir old
	echo 'f 1' | synthesize old/a packets=10
	echo 'f 1' | synthesize old/b packets=10 instructions=1 samples=0
	echo 'f 1' | synthesize new packets=10 instructions=1
	run 3 fieldprof diff --per packets --fail-above 100 old new
	has err 'app f has samples of instructions, and the old side has none at all'
	lacks out nan
}

test_two_versions_or_two_spans_of_one_folder() {
	mkdir field
	drawn field/a 300 firmware=1.4
	drawn field/b 400 firmware=1.5 start=1772409600
	fieldprof diff --format csv field/a field/b >wanted
	has wanted '^app,parse,.*true'
	fieldprof diff --format csv --old firmware=1.4 --new firmware=1.5 field | cmp - wanted
	fieldprof diff --format csv --old until=2026-03-02 --new since=2026-03-02 field | cmp - wanted
	fieldprof diff --format csv --old until=1h --new since=1h field | cmp - wanted
	fieldprof diff --format csv --old 'until=2026-03-02 00:00:10' --new 'since=2026-03-02 00:00:10' field |
		cmp - wanted
	fieldprof diff --format csv --old firmware=1.4 --new firmware=1.5 --since 2026-01-01 field | cmp - wanted
	refused 2 "'since' is selected twice" diff --old until=1h --new since=1h --since 2026-01-01 field
	refused 2 "'firmware' is selected twice" diff --old firmware=1 --new firmware=2 --where firmware=1 field
	run 1 fieldprof diff --fail-above 1 --old firmware=1.4 --new firmware=2.0 field
	has err 'the new side has no samples'
}

test_names_match_across_builds() {
	folded old '-e cycles' 'libz.so.1.2.11`deflate.part.0 50' 'libc-2.31.so`memcpy 50'
	folded new '-e cycles' 'libz.so.1.3`deflate.constprop.2 20' 'libz.so.1.3`deflate 30' \
		'libc.so.6`memcpy 50'
	run 0 fieldprof diff --format csv old.data new.data
	rows 'libc.so,memcpy,cycles,50,50,50.0000,50.0000,false,,,false,0.0000' \
		'libz.so,deflate,cycles,50,50,50.0000,50.0000,false,,,false,0.0000'
}

test_events_pair_by_meaning_and_names_stay_text() {
	folded old '-e CPU_CLK' '=cmd() 5'
	folded new '-e cycles' '=cmd() 5'
	folded other '-e instructions' 'f 1'
	run 0 fieldprof diff --format csv --sort symbol old.data new.data
	has out "^'=cmd\(\),CPU_CLK,5,5,"
	run 1 fieldprof diff old.data other.data
	explained 'no event in common'
}

test_with_no_operand_it_takes_the_last_two_recordings() {
	drawn fieldprof.data 300
	drawn fieldprof.data 500
	run 3 fieldprof diff --fail-above 10 -o result
	has result 'parse$'
}

test_wrong_usage_is_explained() {
	refused 2 'name two recordings' diff one
	refused 2 'both --old and --new' diff --old firmware=1 field
	refused 2 "--new: a selection is KEY=VALUE" diff --old firmware=1 --new 2 field
	refused 2 'standard input cannot be read twice' diff - -
	refused 2 "points from 0 to 100, not 'much'" diff --fail-above much a b
	refused 2 'text, csv, json or html' diff --format xml a b
}
