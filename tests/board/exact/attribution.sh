# shellcheck shell=sh
# Each sample goes to the right task, library, function and context.
. "$TESTS/board/lib.sh"

no_unknown_rows() {
	rows comm,dso
	lacks rows unknown
}

test_a_process_that_was_running_already() {
	for source in $SOURCES; do
		split 10000 &
		sleep 0.05
		fieldprof record --source "$source" -a -F 5000 --duration 200ms
		kill $!
		rows comm,dso,symbol
		near "$(share split,split,sixty)" 60 6
		no_unknown_rows
	done
}

test_a_process_before_and_after_its_exec() {
	for source in $SOURCES; do
		# shellcheck disable=SC2016 # for the inner shell
		fieldprof record --source "$source" -F 5000 -- \
			sh -c 'i=0; while [ $((i += 1)) -lt 3000 ]; do :; done; exec split 50'
		rows comm,dso
		holds "$(share sh,busybox) > 10 && $(share split,split) > 10"
		lacks rows '^sh,split|^split,busybox|unknown'
	done
}

# The second is mapped where the first was.
test_libraries_that_are_loaded_and_unloaded() {
	cp /opt/bin/libplugin.so first.so
	cp /opt/bin/libplugin.so second.so
	for source in $SOURCES; do
		fieldprof record --source "$source" -F 5000 -- loader ./first.so ./second.so ./first.so
		rows dso,symbol
		near "$(share first.so,in_plugin)" 66 3
		near "$(share second.so,in_plugin)" 33 3
	done
}

test_processes_that_live_for_5_ms() {
	for source in $SOURCES; do
		for target in -a --; do
			# shellcheck disable=SC2016 # for the inner shell
			fieldprof record --source "$source" -F 5000 $target sh -c 'for i in $(seq 40); do split 4; done'
			rows pid,comm,dso,symbol
			equal "$(grep -c ',split,split,sixty,' rows)" 40
			no_unknown_rows
		done
	done
}

test_a_process_with_its_threads_and_children_and_no_other() {
	for source in $SOURCES; do
		rm -f ready
		family &
		family=$!
		split 10000 &
		other=$!
		wait_for test -e ready
		start_recording --source "$source" -p $family
		kill -USR1 $family
		wait $family "$recorder"
		kill $other
		rows comm,symbol
		for name in elder younger child; do
			near "$(share $name,work)" 33.3 2
		done
		lacks rows split
	done
}

test_one_thread_alone() {
	for source in $SOURCES; do
		rm -f ready
		family &
		family=$!
		wait_for test -e ready
		start_recording --source "$source" -t "$(find /proc/$family/task -maxdepth 1 -name '[0-9]*' ! -name $family | cut -d/ -f5)"
		kill -USR1 $family
		wait $family "$recorder"
		rows comm,symbol
		holds "$(share elder,work) > 97"
	done
}

test_kernel_functions_have_names() {
	seed_urandom
	for source in $SOURCES; do
		fieldprof record --source "$source" -F 5000 -- dd if=/dev/urandom of=/dev/null bs=64k count=64
		rows dso,symbol
		holds "$(share '[kernel],chacha_permute') > 50"
		lacks rows 'kernel\]\+0x'
	done
}

test_a_module_that_is_loaded_meanwhile_has_names() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -- sh -c 'insmod /opt/bin/burner.ko
			echo 300 >/sys/module/burner/parameters/spin_ms; rmmod burner'
		rows comm,context,dso,symbol
		spun=$(cell rows 'sh,kernel,[burner],burner_spin' cycles:samples)
		# It spins by the clock, and a preemptible kernel gives some of that time to the agent.
		agent=0
		! uname -v | grep -q PREEMPT || agent=$(awk -F, '$1 == "fieldprof" { n += $5 } END { print n + 0 }' rows)
		holds "$spun <= 299 + 15 && $spun + $agent >= 299 - 15"
		lacks rows burner_exit
	done
}

test_softirq_work_is_not_charged_to_the_program() {
	load_burner irq=soft
	fieldprof record -a -F 5000 -- split 300
	rows comm,context,dso
	near "$(share '[softirq],softirq,[burner]')" 24 4
	lacks rows '^split,[a-z]*,\[burner\]'
}

test_an_idle_board_shows_as_idle() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a --duration 1s
		rows comm,context
		holds "$(share '[idle],idle') > 95"
	done
}
