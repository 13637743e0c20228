# shellcheck shell=sh
# What a real recording knows besides its stacks: keys, labels, dates and counters.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# keys_are KEYS PATTERN: the values in the largest line
keys_are() {
	csv --sort "$1"
	sed -n 2p out >largest
	has largest "^$2,[0-9]+,[0-9]+,[0-9.]+\$"
}

# selects_all REPORT_OPTION..., of the $written samples
selects_all() {
	csv --sort pmu "$@"
	equal "$(column_sum out $TIMER:samples)" "$written"
}

selects_none() {
	csv "$@"
	no_rows
}

# count_to NUMBER RECORD_OPTION...: the counter grows from 100 during a recording.
count_to() {
	echo 100 >frames
	count_end=$1
	shift
	record 0 --counter frames=frames "$@" -- sh -c "split 50; echo $count_end >frames"
}

test_every_key_has_its_value() {
	record 0 --label site=lab --label 'note==a, b' -- sh -c 'echo $$ >pid; exec split 100'
	pid=$(cat pid)
	csv --where comm=split --where "pid=$pid" --where context=user
	has out '^split,split,sixty,'
	csv --sort process,pid,tid,context
	has out "^split,$pid,$pid,user,"
	keys_are cpu,pmu '[0-9]+,software'
	keys_are board,boot "[^,]+,$(cat /proc/sys/kernel/random/boot_id)"
	keys_are label:site,label:note "lab,\"'=a, b\""
	keys_are firmware,mark '.*,'
	has err "does not have 'mark'"
}

test_the_header_names_the_kernel_source_duration_period_and_losses() {
	record 0 --source perf -c 1000000 -- split 50
	written=$(samples_written)
	run 0 fieldprof report
	has out "^# Kernel .* $(uname -m)\$"
	has out '^# Source +perf$'
	if [ "$(date +%Y)" -ge 2020 ]; then
		has out '^# Duration +[0-9.]+ s, from [-0-9]+T[0-9:.]+Z to [-0-9]+T[0-9:.]+Z$'
	else
		has out '^# Duration +[0-9.]+ s, from boot\+[0-9:]+ to boot\+[0-9:]+ \(clock not set\)$'
	fi
	has out "^# $TIMER +1000000 +$written +${written}000000 +[0-9]+ +0 +[0-9]+ +100.0%\$"
}

test_labels_tell_recordings_apart() {
	record 0 --label build=old -o old.data -- split 50
	record 0 --label build=new -o new.data -- split 50
	written=$(samples_written)
	selects_all --where label:build=new old.data new.data
	csv --sort label:build old.data new.data
	equal "$(cell out new $TIMER:samples)" "$written"
}

test_since_and_until_select_by_date_in_utc_or_from_the_end() {
	before=$(date -u '+%Y-%m-%d %H:%M:%S')
	record 0 -- split 50
	written=$(samples_written)
	export TZ=WEST+11
	selects_all --since "$before" --until 2200-01-01
	selects_none --until "$before"
	selects_none --where since=2200-01-01
	selects_none --since "$before-11:00"
	selects_all --until "$before-11:00"
	selects_all --since 1h
	selects_none --where until=1h
}

test_per_divides_counts_by_the_growth_of_a_counter() {
	count_to 108 -c 1000000
	written=$(samples_written)
	csv --sort pmu --per frames
	equal "$(cell out software $TIMER:per_frames)" $((written * 1000000 / 8)).0000
	run 0 fieldprof report
	has out '^# Counter +frames grew by 8$'
	refused 1 "no counter 'packets'" report --per packets
}

test_per_uses_only_windows_that_have_both_the_event_and_the_counter() {
	count_to 108 -c 1000000 -o timer.data
	written=$(samples_written)
	fieldprof record -e page-faults:u --counter frames=frames -o other_event.data -- \
		sh -c 'echo 500 >frames'
	folded no_counter "-e $TIMER --pmu software" 'f 1000'
	csv --sort pmu --per frames ./*.data
	equal "$(cell out software $TIMER:per_frames)" $((written * 1000000 / 8)).0000
	has err "leaves out the windows that do not have the counter 'frames'"
}

test_per_makes_up_for_multiplexing_and_lost_samples() {
	# 93 samples and 7 lost ones, of a million cycles each, in a quarter of the time.
	echo 'f 1' | synthesize data samples=93 lost=1 running=25 packets=8
	csv --sort symbol --per packets data
	equal "$(cell out f cycles:per_packets)" 50000000.0000
}

test_a_counter_that_stood_still_gives_no_quotient() {
	count_to 100
	csv --sort pmu --per frames
	has out '^software,.*,100.0000,$'
}

test_a_counter_file_holds_one_number_however_it_was_saved() {
	printf '\357\273\277 4294967290\r\n' >frames
	record 0 --counter frames=frames -- sh -c 'printf 4294967300 >frames'
	run 0 fieldprof report --format json
	has out '"name": "frames", "growth": 10}'
	echo '1,000' >frames
	record 1 --counter frames=frames -- true
	explained 'frames holds something other than one whole number'
}
