# shellcheck shell=sh
# An agent that meets a module of another version says which of them to update.

# meet VERSION STATUS OPTION...
meet() {
	insmod /opt/bin/impostor.ko version="$1"
	status=$2
	shift 2
	run "$status" fieldprof stat -e page-faults "$@" -- true
	rmmod impostor
}

test_the_agent_names_the_half_to_update() {
	rmmod fieldprof
	trap 'rmmod impostor 2>/dev/null || true; insmod /lib/modules/fieldprof.ko' EXIT

	meet 1 1 --source kmod
	has err 'Update the module'
	meet 99 1 --source kmod
	has err 'Update the program'
	meet 99 0
	has err 'speaks protocol 99.*using perf_event_open instead'
	meet 2 1 --source kmod
	has err 'the module is older than this program'
	has err 'Update the module'
}
