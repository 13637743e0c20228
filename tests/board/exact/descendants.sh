# shellcheck shell=sh
# The profile of a command or a process is its part of the whole board's, however short its tasks live.
. "$TESTS/board/lib.sh"

# A function's count, or a process's, in ./rows.
cycles_of() {
	cell rows "$1" cycles:count
}

# has_true_times PROGRAM: ./truth is what short_lives has printed, and a cycle takes a nanosecond.
# Each request gets a sample or none, by chance. The margins are four standard deviations.
has_true_times() {
	read -r requests housekeeping <truth
	rows process,symbol
	near "$(cycles_of "$1,handle_request")" "$requests" "$requests * 0.14"
	near "$(cycles_of "$1,housekeeping")" "$housekeeping" "$housekeeping * 0.16"
	near "$(total count)" "$(total counted)" "$(total counted) * 0.1"
	equal "$(total lost)" 0
}

# beside COMMAND: runs it again and again, until the test ends.
beside() {
	sh -c "while :; do $1; done" >/dev/null &
	neighbour=$!
	trap 'kill $neighbour' EXIT
}

test_tasks_that_live_for_half_a_period() {
	for source in $SOURCES; do
		for kind in threads children; do
			fieldprof record --source "$source" -- short_lives $kind >truth
			has_true_times short_lives
		done
	done
}

test_orphans_of_a_double_fork() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -- short_lives orphans >truth
		has_true_times short_lives
	done
}

test_a_running_process_has_its_new_descendants_and_not_its_old() {
	cp /opt/bin/split elder
	mkfifo gate
	for source in $SOURCES; do
		sh -c './elder 100000 & echo $! >elder.pid; read -r go <gate; short_lives orphans >truth' &
		watched=$!
		wait_for test -s elder.pid
		start_recording --source "$source" -p $watched
		echo >gate
		wait $watched "$recorder"
		kill "$(cat elder.pid)"
		rm elder.pid
		has_true_times short_lives
		lacks rows '^elder'
	done
}

# The kernel takes all inherited events from a task that runs such a program, as BusyBox often is.
test_a_set_uid_program_and_its_children() {
	cp /opt/bin/short_lives privileged
	chmod 4755 privileged
	chmod 755 .
	beside 'split 1000'
	for source in $SOURCES; do
		fieldprof record --source "$source" -- su nobody -c "$PWD/privileged children" >truth
		has_true_times privileged
		lacks rows '^split'
	done
}

test_a_process_that_never_stops_starting_threads_is_attached_to() {
	short_lives threads 100000 &
	trap 'kill $!' EXIT
	for source in $SOURCES; do
		run 0 fieldprof record --source "$source" -p $! --duration 300ms
		lacks err missing
		rows symbol
		holds "$(share handle_request) > 80"
	done
}

test_a_neighbour_that_gets_the_same_pids_is_left_out() {
	cp /opt/bin/short_lives neighbour
	beside './neighbour children 100'
	# PIDs begin again at 300.
	limit=$(cat /proc/sys/kernel/pid_max)
	trap 'echo $limit >/proc/sys/kernel/pid_max; kill $neighbour' EXIT
	echo 331 >/proc/sys/kernel/pid_max
	for source in $SOURCES; do
		fieldprof record --source "$source" -- short_lives children >truth
		has_true_times short_lives
		lacks rows '^neighbour'
	done
}

# Much of such a program's time goes into its exit, after the kernel has ended its own counters.
test_a_script_has_what_it_has_in_the_whole_board() {
	cp /opt/bin/split brief
	# shellcheck disable=SC2016 # for the inner shell
	script='for i in $(seq 150); do ./brief 0; done'
	for source in $SOURCES; do
		for target in -a --; do
			fieldprof record --source "$source" -F 5000 $target sh -c "$script"
			rows process,context
			cycles_of brief,kernel >"kernel$target"
		done
		near "$(cat kernel--)" "$(cat kernel-a)" "$(cat kernel-a) * 0.1"
	done
}

test_rare_faults_of_short_processes_are_sampled() {
	beside 'short_lives children 100'
	for source in $SOURCES; do
		fieldprof record --source "$source" -e page-faults -c 1 -- short_lives children 300
		faults=$(total counted)
		equal "$(total count)" "$faults"
		holds "$faults < 300 * 47"
		fieldprof record --source "$source" -e page-faults -c 47 -- short_lives children 300
		near "$(total counted)" "$faults" "$faults / 20"
		near "$(total count)" "$faults" "$faults / 3"
	done
}

test_recorded_plus_lost_is_the_commands_own() {
	keep_interrupts_prompt
	beside 'split 1000'
	for source in $SOURCES; do
		# shellcheck disable=SC2016 # for the inner shell
		fieldprof record --source "$source" -e cycles -c 50000 -- \
			sh -c 'kill -STOP $PPID; split 1900; kill -CONT $PPID'
		holds "$(total lost) > 1000"
		# An e500 freezes its counters in the handler, for a tenth of this period.
		near "$(total counted)" 1.8e9 2e8
		near "$(total samples) + $(total lost)" "$(total counted) / 50000" 100
	done
}

test_what_an_ordinary_user_cannot_sample_is_a_row() {
	needs_perf_source
	chmod 777 .
	echo 1 >/proc/sys/kernel/perf_event_paranoid
	su nobody -c 'fieldprof record -- /opt/bin/short_lives threads' >truth
	read -r requests housekeeping <truth
	rows symbol
	holds "$(cycles_of '[unsampled]') > $requests * 0.8"
	near "$(share housekeeping)" "100 * $housekeeping / $(total counted)" 1
}
