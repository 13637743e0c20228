# shellcheck shell=sh
# Boots that the module samples from its loading, or from the kernel's first moments, to their end.

# on_board OPTION... -- COMMAND
on_board() {
	"$TESTS/../boards/run" "$BOARD" --icount --dir board "$@"
}

# seconds_of COLUMN PATTERN: in the lines of ./rows that match.
seconds_of() {
	{ head -1 rows && grep -E "$2" rows; } >matches
	awk "BEGIN { print $(column_sum matches "$1") / 1e9 }"
}

# The first process runs a program that only the initramfs has. switch_root then deletes that.
test_a_program_of_the_initramfs_keeps_its_functions_and_callers() {
	mkdir board
	cp "$PROGRAMS/split" board
	cat >board/first <<-'END'
		#!/bin/busybox sh
		/bin/busybox --install -s /bin
		insmod /lib/modules/fieldprof.ko boot=1
		mv /work/split /early
		/early 200
		mkdir /new
		mount -t tmpfs new /new
		cp -a /bin /command /etc /init /lib /lib64 /usr /work /new
		mkdir /new/dev /new/proc /new/sys /new/tmp
		exec switch_root /new /init
	END
	chmod +x board/first
	on_board --append rdinit=/work/first -- 'test ! -e /early && fieldprof record -a --duration 10ms'
	mkdir root
	cp "$PROGRAMS/split" root/early
	fieldprof export --format folded --sysroot root --where 'ancestry=first;early' \
		--where dso=early board/fieldprof.data >stacks
	cat stacks
	has stacks ';main;sixty;burn '
	lacks stacks 'truncated|unknown'
}

test_built_in_it_samples_the_kernel_s_own_start_on_every_cpu() {
	mkdir board
	cp -R "$TESTS/cases/slow-boot" "$MODULES/slow_sensor.ko" board
	on_board --cpus 2 --append 'fieldprof.boot=1 fieldprof.boot_hz=997' -- \
		'SENSOR_MODULE=slow_sensor.ko slow-boot/rcS && fieldprof record -a --duration 10ms'
	recording=board/fieldprof.data

	fieldprof export --format folded "$recording" >stacks
	has stacks ';kernel_init;kernel_init_freeable;.*do_one_initcall;'
	has stacks ';unpack_to_rootfs'
	fieldprof export --format folded -e blocked --where pid=1 "$recording" >stacks
	has stacks ';kernel_init_freeable;do_one_initcall;.*;wait_for_completion;'
	fieldprof report --format csv --sort cpu "$recording" >rows
	holds "$(seconds_of cpu-clock:count ^1,) > 0.95 * $(seconds_of cpu-clock:count ^0,)"

	fieldprof report --format csv --sort ancestry "$recording" >rows
	near "$(seconds_of blocked:count ';rcS;S30modem;sleep,')" 3 0.01
	near "$(seconds_of blocked:count ';rcS;S40sensor;cat,')" 1.54 0.04
}

# The second run of the program is sampled by the module alone, and ends in a reset.
test_the_black_box_keeps_the_tables_of_a_collector_that_was_killed() {
	mkdir board root
	cp "$PROGRAMS/split" board/split
	cp "$PROGRAMS/split" root/app
	# shellcheck disable=SC2016 # for the board's shell
	on_board --resets 1 -- 'cp split /app
		if [ "$RESETS_LEFT" = 1 ]; then
			fieldprof prepare / /app /lib/libc.so.6
			fieldprof collect --dir first 2>/dev/null &
			sleep 3
			kill -9 $!
			wait
			/app 1000
		else
			fieldprof collect --dir d --duration 1s
		fi'
	fieldprof export --format folded --sysroot root --where mark=reset --where dso=app board/d >stacks
	cat stacks
	# PowerPC's _start jumps to the C library, and so leaves no frame.
	case $BOARD in qemu-e500) outermost='[^[]*' ;; *) outermost='_start;.*' ;; esac
	near "$(awk -v whole="^app;$outermost;main;" '$0 ~ whole { sum += $NF } END { print sum + 0 }' stacks)" 97 8
}
