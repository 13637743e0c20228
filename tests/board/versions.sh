# shellcheck shell=sh
# An agent that meets a module of another version says which of them to update.

meet_version() {
	rmmod fieldprof
	trap 'rmmod impostor; insmod /lib/modules/fieldprof.ko' EXIT
	insmod /opt/bin/impostor.ko version="$1"
	run 1 fieldprof stat --source kmod -e page-faults -- true
}

test_an_older_protocol_asks_for_a_new_module() {
	meet_version 0
	has err 'Update the module'
}

test_a_newer_protocol_asks_for_a_new_program_and_leaves_perf() {
	meet_version 99
	has err 'Update the program'
	run 0 fieldprof stat -e page-faults -- true
	has err 'speaks protocol 99.*using perf_event_open instead'
}

test_a_missing_command_asks_for_a_new_module() {
	meet_version 1
	has err 'the module is older than this program'
	has err 'Update the module'
}
