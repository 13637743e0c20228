# shellcheck shell=sh disable=SC2016,SC2094 # single quotes are for the board; outputs are named after commands
# Incidents that end in a reset, and what one command says of them after the next boot.

# shellcheck source=tests/board/resets/lib.sh
. "$TESTS/board/resets/lib.sh"

# The i6300esb counts 1,024 ticks of 2^15 / 33 MHz for each of the two seconds that it is given.
watchdog_s=2.0336
user_callers='[^[]*;main;control_loop;step;runaway'

# reset_by 'SETUP' 'INCIDENT' [OPTION...]: once a collector runs. The incident begins at $began_s, when
# a watchdog that nobody feeds has just been armed. Leaves the mark's stacks in ./stacks.
reset_by() {
	setup=$1 incident=$2
	shift 2
	on_board --resets 1 "$@" -- '
		[ $RESETS_LEFT = 0 ] || { '"$setup"'; } >/dev/null
		fieldprof collect --dir /disk/field --window 1s 2>log &
		until grep -qs collecting log; do sleep 0.1; done
		if [ $RESETS_LEFT = 1 ]; then
			sleep 3
			echo -1 >/proc/sys/kernel/sched_rt_runtime_us
			watchdog -F -T 2 -t 1 /dev/watchdog & sleep 0.1; kill -9 $!; wait $! 2>/dev/null
			exec 3>/dev/watchdog
			cut -d" " -f1 /proc/uptime
			sleep 0.01
			'"$incident"'
			exit 1
		fi
		kill $!; wait
		fieldprof report -g caller --where "mark=reset*" /disk/field >report
		fieldprof export --format folded --where "mark=reset*" /disk/field >stacks 2>/dev/null
		./audit_folder /disk/field >audit' >began
	read -r began_s <began
	cp board/stacks board/report .
	equal "$(awk '$5 || $6' board/audit)" ''
	fieldprof report --format json --where 'mark=reset*' board/field >json 2>/dev/null
	ended_s=$(sed -n 's/.*"uptime_s": \([0-9.]*\), "kind": "reset".*/\1/p' json)
	echo "began at $began_s s, last seen at $ended_s s"
}

# fills SECONDS PATTERN: the mark ends within 100 ms of that long after the start, and such stacks
# have all that time. An instruction takes a nanosecond.
fills() {
	near "$ended_s" "$began_s + $1" 0.1
	share=$(awk -v part="$2" '{ all += $NF } $0 ~ part { some += $NF } END { print some / all }' stacks)
	cycles=$(sed -n '/^  {"event":/{s/.*"count": \([0-9]*\).*/\1/p;q;}' json)
	echo "$share of $cycles cycles in $2"
	near "$share * $cycles / 1e9" "$1" 0.1
}

test_a_prepared_hog_that_trips_the_watchdog_is_named_with_its_callers() {
	reset_by 'fieldprof prepare /' './hog 100'
	has report 'reset: watchdog'
	has report 'control_loop'
	fills $watchdog_s "^hog;$user_callers"
}

test_a_hog_without_a_table_keeps_its_function_and_is_marked() {
	reset_by : './hog 100' --reserve mapped
	has report 'truncated in hog'
	fills $watchdog_s '^hog;\[truncated\];runaway'
}

test_a_spin_in_a_module_is_named_with_its_callers() {
	reset_by 'insmod burner.ko' 'echo 100000 >/sys/module/burner/parameters/spin_ms' --reserve params
	has report 'reset: watchdog'
	has report 'spin_in_task'
	fills $watchdog_s 'vfs_write;.*spin_in_task;burner_spin'
}

test_a_panic_adds_its_stack_to_what_led_up_to_it() {
	reset_by 'fieldprof prepare /' './hog 1; echo c >/proc/sysrq-trigger'
	has report 'reset: panic: sysrq triggered crash'
	has report 'sysrq_handle_crash'
	has report 'write_sysrq_trigger'
	fills 1.02 "^hog;$user_callers"
}

test_an_nmi_sees_a_spin_with_interrupts_off() {
	[ "$BOARD" = qemu-arm64 ] || skip "only arm64's PMU interrupts as an NMI"
	reset_by 'insmod burner.ko' 'echo 100000 >/sys/module/burner/parameters/deaf_ms' --nmi --kaslr
	fills $watchdog_s 'vfs_write;.*spin_without_irqs;.*burner_spin'
}

test_without_reserved_ram_the_missing_time_and_its_cause_are_still_told() {
	on_board --resets 1 --reserve none -- '
		fieldprof collect --dir /disk/field --window 1s 2>log &
		until grep -qs collecting log; do sleep 0.1; done
		sleep 1.5
		[ $RESETS_LEFT = 0 ] || { watchdog -T 1 -t 100 /dev/watchdog; sleep 100; exit 1; }
		kill $!; wait'
	fieldprof status --dir board/field >status
	fieldprof report board/field >report 2>&1
	fieldprof report --timeline 1s board/field >timeline 2>&1
	for output in status report timeline; do
		has $output 'did not end cleanly \(watchdog\).* missing'
	done
	lacks status '^mark'
}
