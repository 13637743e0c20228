# shellcheck shell=sh
# Power cuts under ext4. CUTS=200 makes more of them.

top=$TESTS/..

# Ballast that passes for a marked span leaves little of the quota, and the board is silent until merging has begun. Each
# line of output says how far its clock has got: the power was cut after the last.
# shellcheck disable=SC2016 # for the board's shell
board_script='
	mkdir /disk && mount -t ext4 /dev/vda /disk || exit
	if [ "$CUTS_LEFT" = 0 ]; then
		ls /disk/field >files
		./audit_folder /disk/field >audit && fieldprof report /disk/field >report 2>warnings
		exit
	fi
	read -r boot </proc/sys/kernel/random/boot_id
	[ $((CUTS_LEFT % 8)) != 7 ] || echo "$boot" # for a cut while it starts
	for before in /disk/field/*.minutes; do :; done
	fieldprof collect --dir /disk/field --no-stacks --window 100ms --quota ${QUOTA_KB}K 2>/tmp/log &
	# Reading symbols holds the first windows up, for seconds on a busy workstation.
	while :; do
		for newest in /disk/field/*.minutes; do :; done
		for merged in /disk/field/*.hours /disk/field/*.days*; do [ ! -e "$merged" ] || break; done
		if [ -e "$merged" ] && [ -s "$newest" ] && [ "$newest" != "$before" ]; then
			read -r now idle </proc/uptime
			set -- $(./audit_folder "$newest" 2>/dev/null)
			[ $((${now%.*}${now#*.}0 - ${3:-0})) -gt 700 ] || break
		fi
		kill -0 $! || exit
		sleep 0.3
	done
	read -r began idle </proc/uptime
	set -- $(du -sk /disk/field 2>/dev/null)
	while read -r now idle </proc/uptime; do
		echo "$boot $began $now $1"
		sleep 0.1
	done'

test_power_cuts_lose_only_the_last_second_and_double_nothing() {
	cuts=${CUTS:-3}
	quota_kb=$((256 + 4 * cuts))
	mkdir -p board disk/field
	cp "$PROGRAMS/audit_folder" board
	head -c $((quota_kb * 3 / 4 - 8))K /dev/urandom >disk/field/00000001-00000001-1-00000000-00000000.mark
	PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 -d disk disk.img 32M
	"$top/boards/run" "$BOARD" --dir board --disk disk.img --cuts "$cuts" -- \
		"QUOTA_KB=$quota_kb; $board_script" >beats

	# A window that closed a second before the cut ended at most 1.1 s before it.
	awk -v quota="$quota_kb" '
		FILENAME != "beats" {
			if ($4 || $5 || $6 || $8 || $1 in end)
				print "unsound: " $0
			end[$1] = $3 / 1000
			next
		}
		length($1) == 36 && !seen[$1]++ { cuts++ }
		NF == 4 { began[$1] = $2; last[$1] = $3; if ($4 > quota) print "over quota: " $0 }
		END {
			for (boot in last) {
				lost = last[boot] - (boot in end ? end[boot] : began[boot])
				if (lost > 1.1)
					print "lost " lost " s of " boot
				if (lost > most)
					most = lost
			}
			print cuts, most + 0 >"summary"
		}' board/audit beats >faults
	read -r seen most <summary
	echo "$seen cuts; lost at most $most s; $(wc -l <board/audit) boots held"
	equal "$(cat faults)" ''
	equal "$seen" "$cuts"
	has board/files '\.(hours|days[23]?)$'
	lacks board/report 'damaged\]'
}
