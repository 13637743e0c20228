# shellcheck shell=sh
# Call stacks through the kernel, and stacks that are hard to walk.
. "$TESTS/board/lib.sh"
pad_stacks

# A stack that is whole, as far as main().
MAIN='^awkward;[^[].*;main'

# After the module's turn. Linux 5.10 on the e500 ends perf's chains at the link register.
needs_kernel_chain() {
	case $source:$BOARD:$(uname -r) in
	perf:qemu-e500:5.*) skip "this kernel gives the perf source no kernel callers; the module's are right" ;;
	esac
}

# stacks SOURCE RECORD_ARGUMENT...: leaves folded stacks in ./stacks.
stacks() {
	source=$1
	shift
	fieldprof record --source "$source" -g -c 200000 "$@"
	fieldprof export --format folded -o stacks
	sort -k2 -n -r stacks | head -n 8 | cut -c1-300
}

test_a_system_call_has_its_user_callers_and_its_kernel_frames() {
	call=';system_calls;_*getppid;.*sys_getppid'
	# A soft interrupt into the call has the same stack below it, and is charged to [softirq].
	interrupted='^.softirq.;[^[].*;main'"$call"';.*softirq'
	for source in $SOURCES; do
		stacks "$source" -- awkward syscall
		holds "$(share_of "$MAIN$call|$interrupted" sys_getppid) == 100"
		holds "$(share_of "$MAIN"';system_calls') > 97"
	done
}

# Its call is the last instruction of its function, so the return address lies in the next.
test_a_system_call_that_never_returns_is_named_rightly() {
	# shellcheck disable=SC2016 # for the inner shell
	stacks kmod -a -c 50000 -- sh -c 'for i in $(seq 30); do env true; done'
	holds "$(share_of 'sys_exit_group;do_group_exit;do_exit;' ';do_group_exit;do_exit;') > 95"
	equal "$(dmesg | grep -c ' unwind: \|^unwind: ')" 0
}

test_a_module_s_function_has_its_callers() {
	load_burner
	for source in $SOURCES; do
		needs_kernel_chain
		stacks "$source" -- sh -c 'echo 100 >/sys/module/burner/parameters/spin_ms'
		holds "$(share_of ';vfs_write;.*;param_attr_store;spin_in_task;burner_spin[^;]* ' 'burner_spin[^;]* ') > 97"
	done
}

test_an_interrupt_has_the_code_that_it_interrupted_below_it() {
	! uname -v | grep -q PREEMPT_RT || skip "this kernel runs soft interrupts in a thread"
	load_burner irq=soft
	for source in $SOURCES; do
		needs_kernel_chain
		for _ in cold warm; do
			stacks "$source" -a -- awkward variable
			holds "$(share_of ';main;variable;leaf;.*softirq.*;spin_in_irq;burner_spin' 'leaf;.*burner_spin') > 97"
		done
		# Most of the rest interrupted the agent. Making its tables takes it as long as the program runs.
		holds "$(share_of ';leaf;' burner_spin) > 50"
	done
}

test_a_frame_of_variable_size_is_walked() {
	for source in $SOURCES; do
		stacks "$source" -- awkward variable
		holds "$(share_of "$MAIN"';variable;leaf ' ';leaf ') == 100"
	done
}

# The perf source copies a fixed amount, and the module steps over the frame.
test_a_frame_of_600_kb_is_stepped_over_or_marked() {
	stacks perf -- awkward huge
	holds "$(share_of '^awkward;(.truncated.|[^[].*);(main;)?huge;leaf ' ';leaf ') == 100"
	fieldprof report | has - 'truncated in awkward: the stack is larger than the part that perf_event_open copies'
	stacks kmod -- awkward huge
	holds "$(share_of "$MAIN"';huge;leaf ' ';leaf ') == 100"
}

deepest() {
	awk '/;leaf / { n = gsub(/;recurse/, ""); if (n > most) most = n } END { print most }' stacks
}

test_deep_recursion_is_whole_and_endless_recursion_is_marked() {
	for source in $SOURCES; do
		stacks "$source" -- awkward deep
		holds "$(share_of "$MAIN"';recurse' ';leaf ') == 100"
		equal "$(deepest)" 151
		stacks "$source" -- awkward endless
		holds "$(share_of '^awkward;.truncated.;recurse' ';leaf ') == 100"
		equal "$(deepest)" 254
	done
}

# Pages that are marked as unused are dear to copy, so the first samples, before the tables, are cut.
test_a_forked_worker_has_the_callers_that_it_inherited() {
	stacks kmod -- awkward forked
	holds "$(share_of "($MAIN"'(;nest){13}|^awkward;.truncated.(;.*)?);fork_worker;leaf ' ';leaf ') == 100"
	holds "$(share_of "$MAIN"'(;nest){13};fork_worker;leaf ' ';leaf ') > 75"
}

test_a_deeply_forked_worker_has_them_from_a_copy() {
	case $(uname -m) in *64) skip "a 64-bit kernel copies unused pages no faster than it walks them" ;; esac
	# Where the C library lies decides how many other words are tried before one of its own.
	for _ in 1 2 3 4 5; do
		stacks kmod -- awkward forked-deep
		holds "$(share_of "$MAIN"'(;nest){61};fork_worker;leaf ' ';leaf ') > 95"
	done
}

test_a_signal_handler_has_the_interrupted_code_below_it() {
	[ ! -d /lib/arm-linux-gnueabihf ] || skip "a 32-bit agent cannot read a 64-bit program's vDSO"
	for source in $SOURCES; do
		stacks "$source" -- awkward signal
		holds "$(share_of "$MAIN"';signalled;.*;handler;leaf ' ';leaf ') == 100"
	done
}

test_threads_that_come_and_go_have_whole_stacks() {
	for source in $SOURCES; do
		stacks "$source" -a -- awkward threads
		holds "$(share_of '^awkward;[^[].*;brief;leaf ' ';leaf ') == 100"
	done
}

test_a_corrupt_or_cyclic_stack_is_marked() {
	for source in $SOURCES; do
		stacks "$source" -- awkward corrupt
		holds "$(share_of '^awkward;.truncated.;(main;)?corrupt;leaf ' ';leaf ') > 99"
	done
	fieldprof report | has - 'truncated'
}

test_a_library_that_takes_another_s_place_has_its_own_stacks() {
	cp /opt/bin/libplugin.so first.so
	cp /opt/bin/libplugin.so second.so
	stacks kmod -- loader ./first.so ./second.so
	rows dso --children
	near "$(cell rows second.so cycles:percent)" 49 4
	holds "$(share_of '^loader;([^[].*;main|.truncated.);in_plugin ' 'in_plugin ') == 100"
}

test_stacks_and_a_group_s_counts_go_in_one_sample() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -a -g -e '{cycles,instructions}:S' -- awkward variable
		rows symbol --children
		holds "$(cell rows variable instructions:children) > 90"
	done
}
