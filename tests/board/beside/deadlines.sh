# shellcheck shell=sh
# Missed deadlines with known causes, on each kind of kernel, and delays beside cyclictest's.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

kernel_has() {
	grep -qx "CONFIG_$1=y" "$("$top/boards/lab/kernel" "$BOARD")/.config"
}

# record_faults FAULT:SECONDS...
record_faults() {
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board ${disk:+--disk "$disk"} -- 'mkdir /disk
		[ ! -e /dev/vda ] || mount -t ext4 /dev/vda /disk
		here=$PWD; cd /disk
		for fault in '"$*"'; do
			name=$here/${fault%:*}
			fieldprof record --off-cpu -o $name.data -- $here/control-loop ${fault%:*} ${fault#*:} >$name.out
		done'
}

judge_fault() {
	fieldprof report --waits --format json --sysroot board --sysroot "/usr/${CROSS_COMPILE%-}" "board/$1.data" >"$1.json" &&
		"$TESTS/board/beside/deadlines.py" "$1" "board/$1.out" "$1.json"
}

test_each_fault_of_the_control_loop_is_named() {
	mkdir board
	# The e500v2's kernel would emulate each addition of doubles, and every cycle would be late.
	[ "$ARCH" = powerpc ] && sink=long || sink=double
	sed "s/volatile double sink/volatile $sink sink/" "$TESTS/cases/control-loop.c" |
		"${CROSS_COMPILE}gcc" -O2 -w -o board/control-loop -xc -
	disk=
	if kernel_has VIRTIO_BLK; then
		PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 disk.img 32M
		disk=disk.img
	fi
	# The hog comes once during the loop's work, and once during its sleep.
	record_faults lock:4 spike:4 fsync:4 preempt:7
	for fault in lock spike fsync preempt; do
		# In one cycle of fifty no sample falls into the usual work, so the split cannot be judged.
		judge_fault $fault || { [ $? = 3 ] && record_faults $fault:4 && judge_fault $fault; } ||
			fail "$(cat board/$fault.out; fieldprof report --waits --sysroot board board/$fault.data)"
	done
	[ -z "$disk" ] || has board/fsync.out MISS
	if kernel_has TRACEPOINTS; then
		has lock.json '"kind": "lock".*"waker:comm": "config"'
	else
		lacks lock.json '"waker:comm": "'
	fi
}

test_the_waker_is_named_though_it_runs_elsewhere_and_a_decoy_runs_here() {
	mkdir board
	cp "$PROGRAMS/decoy" board
	"$top/boards/run" "$BOARD" --cpus 2 --dir board -- 'fieldprof record --off-cpu -- ./decoy'
	fieldprof report --waits --format csv --where comm=victim --sysroot board board/fieldprof.data >all
	grep -e ^kind -e '^lock,.*take_mutex' all >waits
	kernel_has TRACEPOINTS && waker=holder || waker=
	equal "$(cell waits lock waker:comm)" "$waker"
	has waits ',[0-9]+ running decoy '
}

# It wakes 200 times, and a thread of higher priority keeps it waiting for up to 3 ms.
test_scheduling_delay_agrees_with_cyclictest() {
	[ "$ARCH" != powerpc ] || skip "Debian has no cyclictest for PowerPC"
	kernel_has TRACEPOINTS || kernel_has SCHED_INFO || skip "this kernel does not tell a delay from a sleep"
	mkdir board
	cp "$PROGRAMS/pulser" board
	"$top/boards/run" "$BOARD" --icount --with-programs --dir board -- 'mkdir -p /dev/shm
		# Or making the tables would delay the thread before it begins to measure.
		fieldprof record --off-cpu -- sh -c "./pulser; cyclictest -l 1 >cycles"
		fieldprof record --off-cpu -- sh -c "./pulser & cyclictest -p 50 -i 5000 -l 200 -v >cycles"'
	awk -F: 'NF == 3 && $1 == 0 { print 1000 * $3 }' board/cycles | sort -n >theirs
	equal "$(wc -l <theirs)" 200
	fieldprof report --waits --format csv board/fieldprof.data >waits
	awk -F, 'NR == 1 || ($1 == "thread" && $4 != $5)' waits >ours
	# The wait for its very first turn has no function, and may well be the longest.
	first=$(awk -F, '$1 == "woken" && $4 != $5 && $8 == "" { print $7; exit }' waits)
	for rank in median:100 p99:198 longest:200; do
		ours=$(cell ours thread "${rank%:*}_delay_ns")
		theirs=$(sed -n "${rank#*:}p" theirs)
		# The thread's start and end add delays that cyclictest does not count, and so move the ranks.
		least=$(sed -n "$((${rank#*:} - 2 * (${rank#*:} < 200)))p" theirs)
		most=$(sed -n "$((${rank#*:} + 2 * (${rank#*:} < 198)))p" theirs)
		[ "$rank" != longest:200 ] || [ "${first:-0}" -le "$most" ] || most=$first
		echo "${rank%:*}: $ours ns; cyclictest $theirs"
		# Ours are kept in bins, and lack the timer's interrupt and the return from the system call.
		holds "$least > 200000 && $ours > 0.965 * $least - 30000 && $ours < 1.035 * $most"
	done
}
