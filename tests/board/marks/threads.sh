# shellcheck shell=sh
# What a mark says of each thread, at the collector's defaults. The board collects, and this reads.

top=$TESTS/..

# on_board OPTIONS COMMAND: with the helpers of the collector's tests. ./board is its folder.
on_board() {
	mkdir -p board
	cp "$PROGRAMS/stuck_threads" "$TESTS/harness/lib.sh" "$TESTS/harness/collector.sh" board
	# shellcheck disable=SC2086 # a list
	"$top/boards/run" "$BOARD" --icount $1 --dir board -- "set -e; . ./lib.sh; . ./collector.sh; $2"
}

# threads RECORDING [OPTION...]: a line for each thread in ./threads, as "STATE,COMM,PROCESS,STACK".
threads() {
	fieldprof report --threads --format csv --no-inline --sysroot board "$@" >rows
	cut -d, -f5,7,8,12 rows >threads
}

# The program is stuck before the collector starts, so no sample has asked for its tables.
# shellcheck disable=SC2016 # for the board's shell
mark_stuck_threads='./stuck_threads & stuck=$!
	wait_for test -e ready
	wait_for grep -q "^State:.S" /proc/$stuck/status
	activity() { grep -h "ctxt_switches\|Pnd" /proc/$stuck/task/*/status; }
	activity >before
	start_collector --dir d --source $source
	sleep 1.5
	fieldprof mark --dir d stuck
	activity >after
	ls -d /proc/[0-9]*/task/* | cut -d/ -f5 >alive
	kill -KILL $collector; wait $collector || true; rm d/.control'

has_stuck_threads() {
	has threads '^lock,left,stuck_threads,.*;run;left_first;take_both;.*futex_wait[^;]*$'
	has threads '^lock,right,stuck_threads,.*;run;right_first;take_both;.*futex_wait[^;]*$'
	has threads '^uninterruptible,parent,stuck_threads,.*;run;wait_for_child;.*kernel_clone'
	has threads '^sleeping,reader,stuck_threads,.*;run;read_for_ever;.*pipe_read$'
	has threads '^sleeping,deep,stuck_threads,.*;run;deep;(descend;){150}read_for_ever;'
	has threads '^sleeping,large,stuck_threads,.*;run;large_frame;read_for_ever;'
	has threads '^sleeping,handler,stuck_threads,.*;run;on_other_stack;.*;handler;read_for_ever;'
	has threads '^sleeping,stuck_threads,stuck_threads,.*;main;'
	grep ',stuck_threads,' threads | lacks - 'truncated'
}

test_a_mark_explains_a_deadlock_and_disturbs_no_thread() {
	on_board '' "source=kmod; $mark_stuck_threads"
	cmp board/before board/after
	threads board/d
	has_stuck_threads
	has threads '^idle,kthreadd,kthreadd,.*kthreadd$'
	has threads '^running,fieldprof,fieldprof,'
	# Only the processes that made the list are newer than the mark.
	cut -d, -f10 rows | sort >noted
	holds "$(sort board/alive | comm -23 - noted | wc -l) <= 2"

	run 0 fieldprof report --threads --where mark=stuck --sysroot board board/d
	equal "$(grep -E '^[0-9]+ threads? [a-z]' out | head -n3 | sed 's/ in .*//' | uniq)" "1 thread waiting uninterruptibly
1 thread waiting for a lock"
	has out '^1 thread waiting for a lock in take_both$'
	has out '^    threads  left \([0-9]+\) in stuck_threads \([0-9]+\)$'

	mv rows all_rows
	fieldprof export --format fieldprof --where mark=stuck -o copy board/d
	threads copy
	cmp rows all_rows
	for recording in board/d copy; do
		run 0 fieldprof report --where mark=stuck --sort comm $recording
		has out 'report --threads'
		lacks out '^ *threads |left|kthreadd'
	done
}

test_the_perf_source_gives_what_proc_shows() {
	on_board '' "BOARD=$BOARD; pad_stacks; source=perf; $mark_stuck_threads"
	cmp board/before board/after
	threads board/d
	has threads '^uninterruptible,parent,stuck_threads,.*kernel_clone'
	has threads '^sleeping,reader,stuck_threads,.*read_for_ever;.*pipe_read'
	has threads '^sleeping,(sh|init),.*;.*wait'
	has threads '^running or runnable,fieldprof,fieldprof,'
}

test_pythons_deadlock_has_whole_stacks() {
	[ "$BOARD" != qemu-e500 ] || skip "Debian has no python3 for this board"
	mkdir board
	cat >board/deadlock.py <<-'END'
		import threading
		a, b, both = threading.Lock(), threading.Lock(), threading.Barrier(3)
		def take(first, second):
		    with first:
		        both.wait()
		        second.acquire()
		threads = [threading.Thread(target=take, args=locks) for locks in ((a, b), (b, a))]
		for thread in threads:
		    thread.start()
		both.wait()
		open("ready", "w").close()
		threads[0].join()
	END
	cp "$PROGRAMS/seed_urandom" board
	on_board --with-programs './seed_urandom; python3 deadlock.py &
	wait_for test -e ready
	start_collector --dir d
	fieldprof mark --dir d stuck
	stop_collector'
	threads --sysroot "$("$top/boards/lab/programs" "$BOARD")" --where process=python3 board/d
	equal "$(grep -cE '^sleeping,python3,python3,.*;_PyEval_EvalFrameDefault;.*;PyThread_acquire_lock_timed;.*futex_wait' threads)" 3
	lacks threads truncated
}

test_a_thread_on_another_cpu_has_the_stack_of_a_sample() {
	[ "$BOARD" = qemu-arm64 ] || skip "with --icount, only this board runs two CPUs well"
	mkdir board
	cp "$PROGRAMS/split" board
	# shellcheck disable=SC2016 # for the board's shell
	on_board '--cpus 2' 'start_collector --dir d -e cpu-clock
	taskset -p 1 $collector
	taskset 2 ./split 1000000 &
	sleep 1
	fieldprof mark --dir d busy
	stop_collector'
	threads board/d
	has threads '^running,split,split,.*;main;(sixty|thirty|ten)'
	fieldprof report --threads --where comm=split board/d | has - '^    from     the nearest sample$'
}

test_stacks_whose_tables_come_late_are_stored_again() {
	# Beside such a load the collector gets too little of the CPU to make them at once.
	# shellcheck disable=SC2016 # for the board's shell
	on_board '' './stuck_threads &
	wait_for test -e ready
	start_collector --dir d --trigger none
	renice -n 19 $collector
	while :; do :; done & load=$!
	fieldprof mark --dir d stuck
	kill $load
	mkdir early; cp d/*.mark early
	whole() { ! fieldprof report --threads --format csv --where process=stuck_threads d | grep truncated; }
	tries=60; until whole >/dev/null 2>&1 || [ $((tries -= 1)) = 0 ]; do sleep 5; done
	kill -KILL $collector; wait $collector || true; rm d/.control'
	threads board/early
	has threads '^lock,left,stuck_threads,.*truncated.*futex_wait[^;]*$'
	threads board/d
	has_stuck_threads
	equal "$(grep -c ^lock,left, threads)" 1
}

test_a_collector_that_is_stopped_finishes_the_stacks_first() {
	# shellcheck disable=SC2016 # for the board's shell
	on_board '' './stuck_threads &
	wait_for test -e ready
	start_collector --dir d
	kill -STOP $collector; kill -USR1 $collector; kill $collector; kill -CONT $collector
	wait $collector'
	threads board/d
	has_stuck_threads
}
