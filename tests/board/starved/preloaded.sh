# shellcheck shell=sh disable=SC2119 # the helpers of lib.sh take options, or none
# Tables that are in the module before their program runs. No copy of the deep hog's stack has all of
# its callers, so a whole stack is one that the module has walked.
# shellcheck source=tests/board/starved/lib.sh
. "$TESTS/board/starved/lib.sh"

# prepare PATH...: with the libraries, until the test ends.
prepare() {
	fieldprof prepare / "$@" /lib/libc.so.6 /lib/ld*.so*
}

clean_up() {
	kill_collector
	rm -rf /usr/lib/fieldprof/tables
	! grep -q " $PWD/mounted " /proc/mounts || umount mounted
}

start_prepared() {
	prepare "$@"
	start_idle
	trap clean_up EXIT
}

# whole_percent PROGRAM: of its samples as a hog.
whole_percent() {
	"$1" 500 deep >/dev/null
	stop_collector
	trap clean_up EXIT
	fold_folder --sysroot /opt/bin
	percent=$(share_of "^rt_hog;[^[].*$HOG_STACK" '^rt_hog;.*runaway ')
}

test_a_prepared_program_that_starts_as_a_hog_has_whole_stacks() {
	start_prepared /opt/bin/rt_hog
	whole_percent rt_hog
	equal "$percent" 100
}

test_any_other_keeps_its_function() {
	start_idle
	whole_percent rt_hog
	equal "$percent" 0
	holds "$(share_of '\[truncated\].*;runaway ' '^rt_hog;') > 90"
}

test_one_that_an_earlier_collector_has_seen_has_whole_stacks() {
	prepare
	start_idle
	rt_hog 2500
	stop_collector
	rm d/0*
	has d/tables/.paths '^/opt/bin/rt_hog$'
	start_idle
	whole_percent rt_hog
	equal "$percent" 100
}

test_so_has_one_on_an_overlay_that_is_mounted_later() {
	mkdir lower upper work mounted
	cp /opt/bin/rt_hog lower
	cp /opt/bin/rt_hog mounted
	prepare "$PWD/mounted"
	rm mounted/rt_hog
	start_idle
	trap clean_up EXIT
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none mounted
	sleep 11
	whole_percent mounted/rt_hog
	equal "$percent" 100
}
