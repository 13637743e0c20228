# shellcheck shell=sh
# What the tests of the module's own captures have in common.
. "$TESTS/board/lib.sh"
. "$TESTS/harness/collector.sh"

parameters=/sys/module/fieldprof/parameters

# reload PARAMETER...
# shellcheck disable=SC2120 # they are optional
reload() {
	rmmod fieldprof
	insmod /lib/modules/fieldprof.ko "$@"
}

memory_bytes() {
	cat $parameters/memory_bytes
}

# All that is left is the black box's, if there is one.
holds_no_more_than_usual() {
	held=$(memory_bytes)
	reload
	equal "$held" "$(memory_bytes)"
}

state_is() {
	equal "$(cat $parameters/boot_state)" "$1"
}
