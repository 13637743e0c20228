# shellcheck shell=sh disable=SC2016 # single quotes are for the board's shell
# Resets at random moments. RESETS=200 makes more of them.

# shellcheck source=tests/board/resets/lib.sh
. "$TESTS/board/resets/lib.sh"

# Each boot runs a program named after it. The host's resets strike at any instruction, some of them
# before the collector has saved the last box, or while it does.
board_script='
	read -r boot </proc/sys/kernel/random/boot_id
	chance=$((0x${boot%%-*} >> 8))
	fieldprof collect --dir /disk/field --quota 128M --window $((100 << chance % 4))ms 2>log &
	if [ $RESETS_LEFT = 0 ]; then
		until grep -qs collecting log; do sleep 0.1; done
		kill $!; wait
		./audit_folder /disk/field >audit
		fieldprof report --format csv --sort boot,comm /disk/field >rows 2>/dev/null
		fieldprof report --format csv --sort boot,comm --where "mark=reset*" /disk/field >marked 2>/dev/null
		fieldprof report --format json --sort boot /disk/field >json 2>/dev/null
		fieldprof export --format folded -e cycles --where "comm=hog-*" --sysroot . /disk/field >stacks 2>/dev/null
	else
		echo "$boot hog-$RESETS_LEFT"
		mkdir /disk/hogs 2>/dev/null; cp hog /disk/hogs/hog-$RESETS_LEFT; sync
		while /disk/hogs/hog-$RESETS_LEFT 0 0; do sleep 0.05; done &
		usleep $((100000 + chance / 4 % 1500 * 1000))
		case $((chance / 8192 % 8)) in
		0) echo c >/proc/sysrq-trigger ;;
		1) echo b >/proc/sysrq-trigger ;;
		esac
	fi'

test_random_resets_give_no_false_or_doubled_sample() {
	resets=${RESETS:-6}
	on_board --resets "$resets" --timeout $((60 * resets + 300)) -- "$board_script" >boots
	equal "$(wc -l <boots)" "$resets"
	equal "$(awk '$5 || $6' board/audit)" ''
	"$TESTS/board/resets/audit.py" boots board
}
