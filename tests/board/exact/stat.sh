# shellcheck shell=sh
# Counts and metrics, against the emulator's and the models' known rates.
. "$TESTS/board/lib.sh"

only_e500() {
	[ "$BOARD" = qemu-e500 ] || skip "the emulated ARM cores count too few events"
}

test_user_instructions_agree_with_perf_over_a_billion() {
	[ "$BOARD" != qemu-e500 ] || skip "Debian has no perf for this board"
	expected=$(perf stat -x, -e instructions:u fixed_load 2>&1 >/dev/null | cut -d, -f1)
	echo "perf: $expected"
	holds "$expected >= 1e9"
	for source in $SOURCES; do
		count --source "$source" -e instructions:u -- fixed_load
		near "$(value instructions:u)" "$expected" "$expected / 10000"
	done
}

test_the_default_has_ipc_and_ghz_and_fits_the_counters() {
	for source in $SOURCES; do
		count --source "$source" -- split 100
		case $BOARD in qemu-e500) ipc=0.75 ;; *) ipc=1 ;; esac
		near "$(value IPC)" $ipc 0.01
		near "$(value GHz)" 1 0.01
		equal "$(cut -d, -f6 counts | sort -u | xargs)" '100.0000 running'
	done
}

# For 1024 cycles the model counts 768, 128, 8, and twice any other code plus one.
test_six_events_on_four_counters_are_extrapolated() {
	only_e500
	for source in $SOURCES; do
		for target in -a --; do
			count --source "$source" -e task-clock,cycles,instructions,branches,branch-misses,r20,r30 $target split 400
			for rate in cycles=1024 instructions=768 branches=128 branch-misses=8 r20=65 r30=97; do
				near "$(value "${rate%=*}") * 1024 / $(value task-clock)" "${rate#*=}" "${rate#*=} / 50"
				near "$(value "${rate%=*}" 6)" 66.7 5
			done
		done
	done
}

test_the_events_of_a_metric_stay_together_and_the_output_says_how() {
	only_e500
	fieldprof stat -M IPC,branch_miss_rate,l1d_mpki -o text -- split 200 2>err
	has text '^# Source +perf'
	has err 'perf'
	has text '^IPC +0\.7[45][0-9]* +[45][0-9]\.[0-9]% +estimate'
	has text '^branch_miss_rate +6\.2[0-9]* +%'
}

test_a_running_process_is_counted_with_its_threads_and_children() {
	for source in $SOURCES; do
		start_family
		(sleep 0.3 && kill -USR1 "$family") &
		count --source "$source" -e cycles:u -p "$family"
		all=$(value cycles:u)
		start_family
		(sleep 0.3 && kill -USR1 "$family") &
		count --source "$source" -e cycles:u -t "$elder"
		near "$all / $(value cycles:u)" 3 0.05
	done
}

test_intervals_keep_their_beat_and_a_count_passes_32_bits() {
	for source in $SOURCES; do
		count --source "$source" -a -e cycles -I 5000 --duration 11s
		equal "$(value cycles 1 | cut -c1-4 | xargs)" '5.00 10.0 11.0'
		near "$(value cycles | head -n 1)" 5e9 1e7
	done
}

test_a_page_fault_metric_singles_out_the_function_that_faults() {
	printf '%s\n' '[{"MetricName": "faults_per_cycle", "MetricExpr": "page\\-faults / cycles"}]' >mine.json
	for source in $SOURCES; do
		fieldprof record --source "$source" --catalog mine.json -M faults_per_cycle -F 9000 -- faulter
		rows symbol --catalog mine.json -M faults_per_cycle --where dso=faulter
		near "$(cell rows faults faults_per_cycle) * $(cell rows faults cycles:count)" 4000 200
		equal "$(cell rows computes faults_per_cycle)" 0.0000
	done
}
