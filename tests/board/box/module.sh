# shellcheck shell=sh disable=SC2016 # for the board's shell, and for awk
# What the module leaves in the black box, read after real resets by a decoder of the tests' own.

top=$TESTS/..

# 'stamp' prints a name and the uptime. The last boot ends with 'dump_box >image'.
prelude='
	stamp() { read -r now _ </proc/uptime; echo "$1 $now"; }
	collect() {
		fieldprof collect --dir /tmp/d --trigger none "$@" 2>/tmp/log &
		until grep -qs collecting /tmp/log; do sleep 0.05; done
	}
	reload() { rmmod fieldprof && insmod /lib/modules/fieldprof.ko "$@"; }
	spin() { insmod $1.ko; echo $2 >/sys/module/$1/parameters/spin_ms; }
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us'

# boot SCRIPT OPTION...: leaves the board's output in ./said, and what list_box.py prints in ./box.
boot() {
	boot_script=$1
	shift
	mkdir -p board
	for program in dump_box rt_hog many_paths split seed_urandom; do
		cp "$PROGRAMS/$program" board
	done
	cp "$MODULES/burner.ko" "$MODULES/crasher.ko" "$MODULES/latecomer.ko" board
	"$top/boards/run" "$BOARD" --icount --dir board "$@" -- "$prelude; $boot_script" >said
	"$TESTS/judge/list_box.py" <board/image >box
}

# prepare_tables ROOT: for the test programs and all else there. The board calls 'cp -R usr /'.
prepare_tables() {
	mkdir -p root/work root/lib board/usr/lib
	cp "$PROGRAMS/rt_hog" "$PROGRAMS/many_paths" root/work
	# shellcheck source=boards/qemu-arm64/board.conf
	. "$top/boards/$BOARD/board.conf"
	[ -e root/lib/libc.so.6 ] || cp -L "$("${CROSS_COMPILE}gcc" -print-file-name=libc.so.6)" root/lib
	fieldprof prepare root
	cp -R root/usr/lib/fieldprof board/usr/lib
}

# samples AWK_CONDITION: how many meet it.
samples() {
	awk '$1 == "sample" {
		run = $2; time = $4; count = $5; kind = $7; comm = $8; kernel = $9; user = $10; stack = $11
		found += '"$1"'
	} END { print found + 0 }' box
}

time_of() {
	sed -n "s/^$1 //p" said
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

test_three_resets_in_a_row_are_kept_until_they_are_dropped() {
	boot 'case $RESETS_LEFT in
	3)	mkdir /mnt2; mount -t tmpfs other /mnt2; mkdir /mnt2/bin; cp rt_hog /mnt2/bin
		./rt_hog - sh -c "/mnt2/bin/rt_hog 200; ./rt_hog 200; echo b >/proc/sysrq-trigger" ;;
	2)	spin burner 200; rmmod burner; spin latecomer 200; echo c >/proc/sysrq-trigger ;;
	1)	echo 1 >/proc/sys/kernel/panic_on_oops; insmod crasher.ko; echo 1 >/sys/module/crasher/parameters/oops ;;
	0)	./dump_box >before; reload; ./dump_box drop >image
		./dump_box 2>&1; reload; ./dump_box 2>&1; true ;;
	esac' --resets 3

	cmp board/before board/image
	equal "$(grep -c 'no earlier run is left' said)" 2
	equal "$(awk '$1 == "run" { printf "%s %s,", $2, $3 }' box)" '0 unknown,1 panic,2 panic,'

	# No worker has run since the first began, so its path starts at its own file system.
	has box "^object 0 4 $(build_id board/rt_hog) /bin/rt_hog$"
	has box "^object 0 0 $(build_id board/rt_hog) /work/rt_hog$"
	for path in bin work; do
		near "$(samples "run == 0 && user == \"no-table\" && stack ~ /^.$path.rt_hog[+][0-9a-f]+\$/")" 19 4
	done

	has box '^run 1 .* sysrq triggered crash$'
	has box "^object 1 1 $(build_id board/burner.ko) burner$"
	near "$(samples 'kernel == "whole" && stack ~ /;vfs_write;.*;spin_in_task;burner_spin/')" 19 4
	near "$(samples 'kernel == "whole" && stack ~ /;vfs_write;.*;latecomer_spin/')" 19 4
	has box '^sample 1 .* panic sh whole no-table /bin/busybox\+[0-9a-f]+;.*;write_sysrq_trigger;.*;sysrq_handle_crash;panic$'
	has box '^sample 2 .* panic sh whole no-table /bin/busybox\+[0-9a-f]+;.*;vfs_write;.*;crasher_write;crasher_follow$'
	equal "$(samples 'kind == "panic"')" 2
}

test_a_reboot_leaves_a_run_only_if_it_is_forced_on_a_collector() {
	boot 'case $RESETS_LEFT in
	3)	reboot -nf ;;
	2)	./dump_box 2>&1; collect; kill $!; wait; reboot -nf ;;
	1)	./dump_box 2>&1; collect; reboot -nf ;;
	0)	./dump_box >image ;;
	esac' --resets 3 --reserve mapped

	equal "$(grep -c 'no earlier run is left' said)" 2
	equal "$(awk '$1 == "run" { print $2, $3 }' box)" '0 forced'
}

# whole_hog AWK_CONDITION: nearly all such samples of rt_hog have its four functions, below libc.
whole_hog() {
	hog="$1 && comm == \"rt_hog\" && kind == \"user\""
	frame=';.work.rt_hog[^;]*'
	holds "$(samples "$hog") > 25"
	near "$(samples "$hog && user == \"whole\" && stack ~ /libc[^;]*$frame$frame$frame$frame\$/")" "$(samples "$hog")" 2
}

# The collector is stopped until its ring is full, goes on, and is then killed.
test_stacks_stay_whole_in_the_box_and_the_ring_when_the_collector_stops_reading() {
	prepare_tables
	boot 'if [ $RESETS_LEFT = 1 ]; then
		cp -R usr /; collect --freq 20000 --window 1s
		./rt_hog 100 >/dev/null; sleep 3; kill -STOP $!; sleep 8
		stamp from; ./rt_hog 300 >/dev/null; ./many_paths 1; stamp to
		kill -CONT $!; sleep 3; ./rt_hog 50 >/dev/null; sleep 3; kill -KILL $!; wait
		stamp killed; ./rt_hog 300 >/dev/null
		fieldprof report --format json --sort comm /tmp/d | grep lost
		fieldprof export --format folded /tmp/d 2>/dev/null | grep runaway
	else ./dump_box >image; fi' --resets 1

	stopped="time > $(time_of from) && time < $(time_of to)"
	span="$(time_of to) - $(time_of from)"
	near "$(samples "$stopped")" "100 * ($span)" 3
	# The e500's counters stand still while the handler runs, which at this rate is a tenth of the time.
	case $BOARD in qemu-e500) rate=18000 ;; *) rate=20000 ;; esac
	near "$(samples "($stopped) * count")" "$rate * ($span)" "1000 * ($span)"
	whole_hog "$stopped"
	whole_hog "time > $(time_of killed)"
	has said '"lost": [1-9]'
	# PowerPC's _start jumps to the C library, and so leaves no frame.
	case $BOARD in qemu-e500) outermost='[^[]*' ;; *) outermost='_start;.*' ;; esac
	has said "^rt_hog;$outermost;main;control_loop;step;runaway [0-9]{3}"
	equal "$(grep runaway said | grep -cvE ';main;control_loop;step;runaway|^rt_hog;\[truncated\];')" 0
}

# It has room for 32 objects, and for 22 blocks. Each sleep ends a block.
test_a_small_box_keeps_the_latest_samples_and_their_names() {
	boot 'reload mem_address=$(cat /sys/module/fieldprof/parameters/mem_address) mem_size=131072
	if [ $RESETS_LEFT = 1 ]; then
		for i in $(seq 60); do cp rt_hog /hog$i; /hog$i 25 >/dev/null; sleep 4; done
		/hog1 100 >/dev/null; spin burner 100
	else ./dump_box >image; fi' --resets 1 --reserve params

	has box '^run 0 unknown 22 22 $'
	equal "$(samples 'comm == "hog20"')" 0
	holds "$(samples 'comm == "hog55" && stack ~ /^.hog55[+]/') > 0"
	near "$(samples 'comm == "hog1" && stack ~ /^.hog1[+]/')" 9 3
	near "$(samples 'stack ~ /;burner_spin/')" 9 3
	equal "$(samples 'comm ~ /^hog/ && stack ~ /[?][+]/')" 0
}

# With no tick, the kernel's limit on the rate would end the samples at once.
test_a_cpu_that_spins_with_interrupts_off_is_seen_by_an_nmi() {
	[ "$BOARD" = qemu-arm64 ] || skip "this board has no NMI"
	boot 'if [ $RESETS_LEFT = 1 ]; then
		echo 2000 >/proc/sys/kernel/perf_event_max_sample_rate
		collect; insmod burner.ko; stamp from; echo 1000 >/sys/module/burner/parameters/deaf_ms
		echo b >/proc/sysrq-trigger
	else ./dump_box >image; fi' --resets 1 --nmi

	spinning='kernel == "whole" && stack ~ /;vfs_write;.*;spin_without_irqs;.*burner_spin/'
	near "$(samples "$spinning")" 97 10
	holds "$(samples "$spinning && time > $(time_of from) + 0.95") > 0"
}

test_ram_that_cannot_be_used_is_refused_with_the_reason() {
	boot 'ram=0x$(sed -n "s/^0*\(.*.\)-.* : System RAM/\1/p" /proc/iomem | head -1)
	free=$(cat /sys/module/fieldprof/parameters/mem_address)
	for parameters in "" "mem_address=$((ram + (64 << 20))) mem_size=1048576" "mem_address=$free mem_size=4096" \
		"mem_address=$((free + 1)) mem_size=131072" mem_size=131072; do
		reload $parameters; ./dump_box 2>&1
	done; : >image' --reserve params

	equal "$(sed 's/^dump_box: //' said)" 'no RAM is reserved for a black box
mem_address and mem_size name RAM that the kernel uses
its size must be from 128 KiB to 16 MiB
it needs an address, and whole pages
it needs an address, and whole pages'
}

# A block holds 4,040 bytes of samples, and three earlier runs may each keep 12 of the 204.
test_thirty_seconds_of_four_cpus_in_real_programs_fit() {
	cp -R "$("$top/boards/lab/programs" "$BOARD")" root
	prepare_tables
	boot 'if [ $RESETS_LEFT = 1 ]; then
		./seed_urandom; cp -R usr /; collect
		for load in sqlite lua python script; do [ ! -e /loads/$load ] || /loads/$load 1; done
		sleep 60; stamp from
		(for load in sqlite lua python script; do [ ! -e /loads/$load ] || /loads/$load 4 & done; wait)
		stamp to
	else ./dump_box >image; fi' --resets 1 --with-programs --timeout 1800

	busy="time > $(time_of from) && time < $(time_of to) && kind != \"idle\""
	bytes="$(samples "($busy) * \$6") / $(samples "$busy")"
	echo "bytes a sample: $bytes; whole: $(samples "$busy && user == \"whole\"")"
	holds "$(samples "$busy && user == \"whole\"") > 0.8 * $(samples "$busy")"
	holds "$bytes * 30 * 4 * 97 < (204 - 3 * 12 - 4) * 4040"
}
