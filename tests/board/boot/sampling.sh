# shellcheck shell=sh
# The module's parameter boot=1, with the made-up start of tests/cases/slow-boot.
. "$TESTS/board/boot/lib.sh"

uptime() {
	cut -d' ' -f1 /proc/uptime
}

# Leaves each script's start and end in ./times.
boot_slowly() {
	reload boot=1
	began=$(uptime)
	SENSOR_MODULE=/opt/bin/slow_sensor.ko BOOT_LOG=times "$TESTS/cases/slow-boot/rcS"
	rmmod slow_sensor
}

# seconds_of COLUMN ANCESTRY: from ./rows, for all that match the end of an ancestry.
seconds_of() {
	grep -E -e '^ancestry,' -e "$2," rows >matches
	awk "BEGIN { print $(column_sum matches "$1") / 1e9 }"
}

# has_known_answers RECORDING: the driver's sleeps end at a tick after their time.
has_known_answers() {
	fieldprof report --format csv --sort ancestry "$1" >rows
	near "$(seconds_of blocked:count ';rcS;S30modem;sleep')" 3 0.01
	near "$(seconds_of blocked:count ';rcS;S40sensor;cat')" 1.54 0.04
	near "$(seconds_of blocked:count ';rcS;S40sensor;insmod')" 0.34 0.04
	keys=$(awk '/^S20keys/ { print $3 - $2 }' times)
	near "$(seconds_of cpu-clock:count ';rcS;S20keys;(head|sha512sum)')" "$keys" "0.05 + $keys / 20"

	fieldprof report --waits "$1" >waits
	has waits '^3\.00. s  sleep \([0-9]+\) slept'
	has waits '^1\.5.. s  cat \([0-9]+\) waited uninterruptibly'
	fieldprof report --waits --format csv --where comm=sleep "$1" | grep -e ^kind -e ^sleep >waits
	from=$(cell waits sleep start | head -1 | awk -F'[+:]' '{ print $2 * 3600 + $3 * 60 + $4 }')
	near "$from" "$(awk '/^S30modem/ { print $2 }' times)" 0.03
}

test_record_takes_the_boot_over_and_names_each_script() {
	boot_slowly
	state_is sampling
	run 0 fieldprof record -a --duration 100ms
	has err "took over the boot's"
	state_is taken
	holds_no_more_than_usual
	has_known_answers fieldprof.data

	fieldprof export --format folded -e blocked --where comm=insmod >stacks
	has stacks ';do_one_initcall;\[unloaded code\];msleep'
	fieldprof export --format folded -e blocked --where comm=sleep >stacks
	holds "$(share_of truncated) < 35"
	fieldprof export --format folded --where comm=sha512sum >stacks
	holds "$(share_of truncated) < 5"
	fieldprof export --format trace -o trace.json
	has trace.json S30modem
	fieldprof report --timeline 1s --sort ancestry >timeline
	has timeline 'S30modem;sleep .* 1000\.000 '

	# No argument is stored, not even a script's name.
	has rows ';S50logs;sh;gzip,'
	rows command
	lacks rows messages
}

test_args_name_a_script_that_is_long_gone() {
	reload boot=1
	mkdir -p /tmp/var/log
	"$TESTS/cases/slow-boot/S50logs"
	fieldprof record -a --args --duration 100ms
	rows ancestry,command
	has rows ';S50logs;sh rotate.sh;gzip,gzip -f /tmp/var/log/messages,'
}

test_the_hand_over_has_no_gap_and_counts_nothing_twice() {
	(while :; do :; done) &
	spinner=$!
	trap 'kill $spinner' EXIT
	reload boot=1 boot_hz=997
	sleep 0.3
	fieldprof record -a --duration 200ms
	fieldprof report --format json --sort cpu >facts
	cpus=$(nproc)
	near "$(total counted) / $cpus / 1e9" "$(duration)" 0.002
	near "$(total count) / $cpus / 1e9" "$(duration)" "$(duration) / 50"
	equal "$(total lost)" 0
	fieldprof report --waits --format csv --where tid=$spinner | grep -e ^kind -e ^thread >threads
	near "($(column_sum threads running_ns) + $(column_sum threads runnable_ns)) / 1e9" "$(duration)" 0.02
}

test_only_the_first_run_on_all_cpus_takes_the_boot() {
	reload boot=1
	for options in '-- true' '-p 1 --duration 10ms' '-a --source perf -e cpu-clock --duration 10ms'; do
		# shellcheck disable=SC2086 # several words
		run 0 fieldprof record $options
		lacks err 'took over'
		state_is sampling
	done
	run 2 fieldprof record -a -e no-such-event
	state_is sampling

	sleep 1
	fieldprof record -a -e page-faults --duration 100ms
	fieldprof report --format json --sort cpu --where label:booting=yes >facts
	has facts '"event": "cpu-clock"'
	lacks facts page-faults
	holds "$(duration) > 1"
	fieldprof report --sort cpu >out
	has out '^# page-faults'

	run 0 fieldprof record -a --duration 10ms
	lacks err 'took over'
}

test_the_collector_takes_the_boot_over_within_its_memory_and_sets_no_mark() {
	boot_slowly
	start_collector --dir d --window 1s --memory 8M
	more_windows 2
	holds "$(awk '/^VmHWM/ { print $2 }' /proc/$collector/status) < 8192"
	stop_collector
	state_is taken
	has_known_answers d
	lacks log marked
	facts
	near "$(duration)" "$(uptime) - $began" 1
	fieldprof export --format trace --where label:booting=yes -o trace.json d
	has trace.json S30modem
}

test_a_boot_that_has_filled_all_32_mib_fits_in_the_collector_s_memory() {
	reload boot=1
	ping_pong 100000 >/dev/null
	state_is full
	start_collector --dir d
	holds "$(awk '/^VmHWM/ { print $2 }' /proc/$collector/status) < 16384"
	stop_collector
	fieldprof report --format csv --sort comm --where comm=ping_pong d >rows
	cat rows
	holds "$(cell rows ping_pong blocked:waits) + $(cell rows ping_pong runnable:waits) > 80000"
}

timer_interrupts() {
	awk '/arch_timer|^ *LOC:/ { for (i = 2; $i ~ /^[0-9]+$/; i++) sum += $i } END { print sum }' /proc/interrupts
}

# The timer's interrupts on an idle board, in 2 s.
idle_interrupts() {
	before=$(timer_interrupts)
	sleep 2
	echo $(($(timer_interrupts) - before))
}

test_full_memory_keeps_the_start_counts_the_loss_and_costs_no_time() {
	reload
	usual=$(idle_interrupts)
	reload boot=1 boot_mb=1 boot_hz=1000
	empty=$(memory_bytes)
	"$TESTS/cases/slow-boot/S10folders"
	wait_for grep -q full $parameters/boot_state
	holds "$(memory_bytes) - $empty <= 1048576"
	holds "$(idle_interrupts) < $usual + 100"

	fieldprof record -a -e cpu-clock --duration 10ms
	fieldprof report --format json --sort ancestry --where label:booting=yes >facts
	has facts ';S10folders'
	has facts 'raise its parameter boot_mb'
	holds "$(total lost) >= 2000"
	near "$(total samples) + $(total lost)" "$(duration) * $(nproc) * 1000" "$(duration) * 20"
}

test_samples_that_nobody_takes_are_dropped() {
	reload boot=1 boot_keep_s=2
	sleep 1
	state_is sampling
	sleep 2
	state_is expired
	run 0 fieldprof record -a --duration 10ms
	lacks err 'took over'
	holds_no_more_than_usual
}

test_a_taker_that_is_killed_leaves_nothing() {
	reload boot=1
	sleep 5
	# It has taken the boot by the time that it writes, and its pipe then closes.
	fieldprof record -a -o - | head -c 1 >/dev/null || true
	state_is taken
	captures_are 0
	holds_no_more_than_usual
}

test_file_systems_can_be_unmounted_and_moved_files_are_found() {
	reload boot=1
	mkdir -p gone /newroot/moved /moved
	mount -t tmpfs gone gone
	mount -t tmpfs moved /newroot/moved
	trap 'umount /moved' EXIT
	for program in gone/sha512sum /newroot/moved/sha256sum; do
		cp /bin/busybox $program
		head -c 2000000 /dev/zero | $program
	done
	umount gone
	mount --bind /newroot/moved /moved
	umount /newroot/moved

	fieldprof record -a --duration 10ms
	rows comm,dso
	has rows '^sha512sum,sha512sum,'
	# Its tables can only have been made from the file.
	fieldprof export --format folded --where dso=sha256sum >stacks
	holds "$(samples_of .) > 0 && $(share_of truncated) < 50"
}

test_bad_parameters_are_explained_and_leave_the_module_working() {
	for parameter in boot_hz=0 boot_hz=10001 boot_mb=0 boot_keep_s=0 boot_keep_s=86401; do
		dmesg -c >/dev/null
		reload boot=1 $parameter
		state_is failed
		dmesg | has - 'cannot sample the boot: boot_hz takes 1 to 10000'
	done
	fieldprof record -a --duration 10ms
	reload boot=1 boot_mb=100000
	holds "$(cat $parameters/boot_mb) * 1024 * 8 <= $(awk '/^MemTotal/ { print $2 }' /proc/meminfo)"
	reload
	state_is off
}
