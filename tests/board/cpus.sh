# shellcheck shell=sh
# Chosen CPUs, and CPUs that go off and on line. The board has two.
. "$TESTS/board/lib.sh"

# split_as NAME CPU
split_as() {
	cp /opt/bin/split "$1"
	taskset -c "$2" "./$1" 300
}

test_only_the_chosen_cpu_is_sampled() {
	for source in $SOURCES; do
		start_recording --source "$source" -C 1
		split_as zero 0
		split_as one 1
		end_recording
		rows cpu,comm,symbol
		has rows '^1,one,sixty,'
		lacks rows '^0,|zero,sixty'
	done
}

test_a_cpu_is_sampled_again_after_it_was_offline() {
	needs_hotplug
	for source in $SOURCES; do
		start_recording --source "$source" -a
		split_as before 1
		set_cpu_1 0
		split_as between 0
		# A CPU that comes up during a flush puts the second since the last one in doubt.
		sleep 2
		set_cpu_1 1
		sleep 0.3
		split_as after 1
		end_recording
		rows cpu,comm,symbol
		has rows '^1,before,sixty,'
		has rows '^0,between,sixty,'
		has rows '^1,after,sixty,'
	done
}

test_a_cpu_that_was_offline_at_the_start_joins() {
	needs_hotplug
	for source in $SOURCES; do
		set_cpu_1 0
		start_recording --source "$source" -a
		set_cpu_1 1
		sleep 0.3
		split_as late 1
		end_recording
		rows cpu,comm,symbol
		has rows '^1,late,sixty,'
	done
}

test_captures_survive_hotplug_in_quick_succession() {
	needs_hotplug
	start_recording -a -e cycles,cpu-clock,cs
	for _ in 1 2 3 4 5 6; do
		set_cpu_1 0
		fieldprof record -a -e cycles -c 1000000 -o brief -- true &
		set_cpu_1 1
		wait $!
	done
	end_recording
	captures_are 0
}

test_a_command_is_sampled_again_on_a_cpu_that_was_offline() {
	needs_hotplug
	cp /opt/bin/split after
	online=/sys/devices/system/cpu/cpu1/online
	for source in $SOURCES; do
		fieldprof record --source "$source" -- \
			sh -c "echo 0 >$online; sleep 2; echo 1 >$online; sleep 0.3; taskset -c 1 ./after 300"
		rows cpu,comm,symbol
		has rows '^1,after,sixty,'
	done
}
