# shellcheck shell=sh
# What status says after real resets and power cuts, against the board's own last words.
# shellcheck source=tests/cli/lib.sh
. "$TESTS/cli/lib.sh"

# 'beat' prints the boot's number and its uptime until the board is gone.
# shellcheck disable=SC2016 # for the board's shell
prelude='
	mkdir /disk && mount -t ext4 /dev/vda /disk || exit
	start() {
		fieldprof collect --dir /disk/d --no-stacks --trigger none --window $1 2>/tmp/log &
		until grep -qs collecting /tmp/log; do sleep 0.1; done
	}
	beat() {
		while read -r now idle </proc/uptime; do echo "beat $1 $now"; sleep 0.1; done
	}
	finish() {
		start 1s
		sleep 1
		kill $! && wait $!
		fieldprof status --dir /disk/d --marks --format csv >list
		fieldprof report --timeline 1h /disk/d >timeline
		exit
	}'

# boot SCRIPT OPTION...: leaves the unclean ends in ./out.
boot() {
	boot_script=$1
	shift
	mkdir board
	PATH=$PATH:/usr/sbin mkfs.ext4 -q disk.img 32M >/dev/null
	"$TESTS/../boards/run" "$BOARD" --dir board --disk disk.img "$@" -- "$prelude; $boot_script" >beats
	sed 's/"\([^",]*\),\([^"]*\)"/\1\2/' board/list | grep -E '^date|,unclean,' >out
}

# end_of BOOT: sets $stored, $missing and $basis, and $lived to its last beat.
end_of() {
	columns boot uptime_s missing_s missing_by | grep "^$1 " >end || fail "no end of boot $1: $(cat out)"
	read -r _ stored missing basis <end
	lived=$(awk -v boot="$1" '$1 == "beat" && $2 == boot && NF == 3 { last = $3 } END { print last + 0 }' beats)
	echo "boot $1 lived for $lived s, stored $stored s, and lacks $missing s ($basis)"
}

# shellcheck disable=SC2016 # for the board's shell
resets='
	date -s @$((1772323200 - 1000 * RESETS_LEFT)) >/dev/null
	case $RESETS_LEFT in
	3) start 1s; sleep 1; kill $!; wait $!; umount /disk; reboot -f ;;
	2) start 2s; sleep 2; beat 2 & sleep 3; echo c >/proc/sysrq-trigger ;;
	1) start 1h; watchdog -T 2 -t 1000 /dev/watchdog; beat 3 ;;
	0) finish ;;
	esac'

test_without_a_box_resets_are_bounded_and_a_reboot_is_clean() {
	boot "$resets" --resets 3 --reserve none
	equal "$(columns boot | xargs)" '2 3'
	for number in 2 3; do
		end_of $number
		equal "$basis" dates
		# The boots were dated 1,000 s apart, each a few seconds after it began.
		near "$(awk "BEGIN { print $stored + $missing }")" 1001 30
	done
	has out '^[^,]*,[^,]*,3,[0-9.]*,unclean,watchdog,'
	has board/timeline 'unclean end .*: up to [0-9.]+ s missing'
}

test_with_a_box_the_end_and_its_cause_are_exact() {
	boot "$resets" --resets 3
	equal "$(columns boot | xargs)" '2 3'
	for number in 2 3; do
		end_of $number
		equal "$basis" exact
		holds "$stored >= $lived - 0.1 && $missing < 0.2"
	done
	has out ',unclean,panic: sysrq'
	has board/timeline 'the board went down at .*reset: panic: sysrq'
}

test_each_power_cut_is_told_with_the_bound_of_a_flush() {
	# shellcheck disable=SC2016 # for the board's shell
	boot '[ "$CUTS_LEFT" != 0 ] || finish; start 1s; beat $((4 - CUTS_LEFT))' --cuts 3
	equal "$(columns boot | xargs)" '1 2 3'
	for number in 1 2 3; do
		end_of $number
		# A window and a second. Whether the disk kept to that depends on the workstation's load.
		equal "$missing $basis" '2.000 flush'
	done
}
