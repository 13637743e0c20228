# shellcheck shell=sh
# The module names each sample's file itself, whatever becomes of the process, its mappings or the file.
. "$TESTS/board/lib.sh"
pad_stacks

record() {
	fieldprof record --source kmod -e cycles -c 100000 "$@"
}

# Leaves folded stacks in ./stacks.
fold() {
	fieldprof export --format folded -o stacks "$@"
	sort -k2 -n -r stacks | head -n 8 | cut -c1-300
}

# Two libraries of one size with different code, and a copy of each where the reports find it.
two_libraries() {
	mkdir kept
	cp /opt/bin/libplugin.so kept/first.so
	cp /opt/bin/libframed.so kept/second.so
	truncate -s 200000 kept/*.so
	cp kept/*.so .
}

# Gives the folder what the test programs need to run there.
make_root() {
	mkdir -p "$1/lib"
	cp -a /lib/ld* /lib/*-linux-*/ "$1/lib" 2>/dev/null || cp -a /lib "$1"
	cp /opt/bin/split "$1"
}

test_a_thread_that_changes_its_name() {
	for stacks in '' -g; do
		record $stacks -- turns names
		rows comm,symbol
		near "$(share often,leaf) / $(share seldom,leaf)" 3 0.15
	done
}

# For the direct callers, only the link register differs.
test_one_address_under_callers_that_take_turns() {
	record -g -- turns callers
	rows symbol --children
	for suffix in '' _direct; do
		near "$(cell rows often$suffix cycles:children)" 37.5 1.5
		near "$(cell rows seldom$suffix cycles:children)" 12.5 1.5
	done
}

test_libraries_that_take_turns_at_one_address_keep_their_names_and_rules() {
	two_libraries
	for _ in cold warm; do
		record -g -- loader ./first.so ./second.so ./first.so
		rows dso,symbol
		near "$(share first.so,in_plugin) / $(share second.so,in_frame)" 2 0.05
		fold
		holds "$(share_of '^loader;[^[].*;main;in_plugin(;in_frame)? ' ';in_(plugin|frame) ') == 100"
	done
}

test_a_file_that_is_rewritten_in_place_is_another_file() {
	two_libraries
	# shellcheck disable=SC2016 # for the inner shell
	record -g -- sh -c 'for name in first second first; do cat $name.so >same.so; loader ./same.so; done'
	for name in first second; do
		mkdir $name
		cp kept/$name.so $name/same.so
	done
	rows symbol --sysroot first --sysroot second
	near "$(share in_plugin) / $(share in_frame)" 2 0.05
}

# The kernel gives the next file the inode, and on many file systems the number, of the last.
test_a_file_that_takes_a_deleted_one_s_inode_is_another_file() {
	two_libraries
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c 'for i in 1 2 3; do for name in first second; do
		cp kept/$name.so $name.so; loader ./$name.so; rm $name.so; sleep 0.05
	done; done'
	rows dso,symbol --sysroot kept
	near "$(share first.so,in_plugin) / $(share second.so,in_frame)" 1 0.05
	lacks rows '^first.so,in_frame'
}

test_programs_that_live_5_ms_in_a_container_have_names_and_stacks() {
	make_root root
	mkdir inside
	# shellcheck disable=SC2016 # for the inner shell
	fieldprof record --source kmod -a -g -- sh -c 'for i in $(seq 12); do
		unshare -m sh -c "mount -t tmpfs none inside && cp -a root/* inside && exec chroot inside /split 5"
	done'
	rows dso,symbol --sysroot root >/dev/null
	lacks rows '^split,split\+0x|unknown'
	fold --sysroot root
	holds "$(samples_of ';(sixty|thirty|ten) ') >= 12 * 4"
	holds "$(share_of '^split;[^[].*;main;' ';(sixty|thirty|ten) ') == 100"
}

test_a_program_on_an_overlay() {
	mkdir lower upper work merged
	cp /opt/bin/split lower
	cp /opt/bin/split lower/changed
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
	trap 'umount merged' EXIT
	touch merged/changed
	record -g -- sh -c 'merged/split 50; merged/changed 50'
	rows dso,symbol
	near "$(share split,sixty)" 30 2
	near "$(share changed,sixty)" 30 2
	fold
	holds "$(share_of '^[a-z]*;[^[].*;main;' ';sixty ') == 100"
}

test_a_file_system_can_be_unmounted_at_once_and_its_stacks_are_still_made() {
	mkdir mounted
	start_recording --source kmod -a -g
	mount -t tmpfs none mounted
	cp /opt/bin/split mounted
	mounted/split 100
	sleep 0.1
	umount mounted
	end_recording
	fold --sysroot /opt/bin
	holds "$(samples_of '^split;[^[].*;main;.*sixty ') > 50"
}

test_a_stopped_agent_keeps_no_file_system_busy_and_loses_no_name() {
	mkdir mounted
	start_recording --source kmod -a
	kill -STOP "$recorder"
	mount -t tmpfs none mounted
	cp /opt/bin/split mounted/gone
	cp /opt/bin/split stays
	mounted/gone 100
	./stays 100
	sleep 0.6
	umount mounted
	kill -CONT "$recorder"
	end_recording
	rows dso
	holds "$(cell rows gone cycles:samples) > 90"
	rows dso,symbol
	holds "$(cell rows stays,sixty cycles:samples) > 50"
}

test_samples_while_the_mappings_are_locked_have_whole_stacks() {
	for how in maps forks; do
		for _ in cold warm; do
			record -g -- lock_holder $how
			fold
			holds "$(samples_of 'do_mmap|vm_munmap') > 200"
			holds "$(share_of '^(lock_holder|.softirq.);[^[].*;main;(fork_child;)?map_pages;' 'do_mmap|vm_munmap') > 99"
			holds "$(share_of unknown) < 0.5"
		done
	done
	# A child has yet to fault in the code that called main(), which the library's table places.
	holds "$(samples_of '^lock_holder;.truncated.;main;fork_child;map_pages;') <= 1"
}

# The registers are still the old program's, and the new one is mapped at the same addresses.
test_samples_in_an_exec_have_the_old_program_s_stack_or_none() {
	echo 0 >/proc/sys/kernel/randomize_va_space
	trap 'echo 2 >/proc/sys/kernel/randomize_va_space' EXIT
	# What the module remembers of the kernel's frames would leave more time for the user's.
	rmmod fieldprof
	insmod /lib/modules/fieldprof.ko
	fieldprof record --source kmod -e cycles -c 50000 -g -- lock_holder execs
	fold
	holds "$(samples_of ';main;_*execve?;.*sys_execve') > 20 && $(samples_of load_elf_binary) > 20"
	holds "$(share_of 'truncated|unknown' sys_execve) == 0"
}

test_code_that_is_written_through_a_second_mapping_has_its_names() {
	for source in $SOURCES; do
		fieldprof record --source "$source" -- lock_holder shared
		rows dso,symbol
		holds "$(share '[jit],twice_mapped') > 90"
	done
}

# The ring and the socket hold 30,000 records.
test_a_loop_loses_nothing_while_the_agent_is_stopped() {
	start_recording --source kmod -a -e cycles -c 100000
	kill -STOP "$recorder"
	fixed_load
	kill -CONT "$recorder"
	end_recording
	equal "$(total lost)" 0
	holds "$(total samples) > 10000"
	near "$(total samples)" "int($(total counted) / 100000)" 1
}

# It holds fewer than that.
test_more_files_than_the_module_remembers_all_have_names() {
	for i in $(seq 1100); do
		cat /opt/bin/libplugin.so >"$i.so"
	done
	record -- sh -c 'PLUGIN_ROUNDS=100000 loader ./*.so'
	rows dso,symbol >/dev/null
	equal "$(grep -c '^[0-9]*\.so,in_plugin,' rows)" 1100
}
