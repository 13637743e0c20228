# shellcheck shell=sh
# Kills and a full disk on raw flash, whose drivers are modules in qemu-arm's kernel tree.

top=$TESTS/..

# shellcheck disable=SC2016 # for the board's shell
board_script='
	. ./lib.sh
	start() {
		runs=$((runs + 1))
		fieldprof collect --dir /flash/field --no-stacks --window 100ms --quota 256K 2>log &
		wait_for keeps_up
	}
	keeps_up() {
		sleep 0.3
		read -r now idle </proc/uptime
		set -- $(./audit_folder /flash/field | sed -n ${runs}p)
		[ $((${now%.*}${now#*.}0 - ${3:-0})) -le 700 ]
	}
	kill_collector() {
		cut -d" " -f1 /proc/uptime >>kills
		kill -9 $!
		wait $! 2>/dev/null || true
	}
	runs=0
	mkdir /flash
	mount_flash
	mkdir /flash/field
	head -c 180000 /dev/urandom >/flash/field/00000001-00000001-1-00000000-00000000.mark
	for pause in 0.23 7.77; do
		start
		sleep $pause
		kill_collector
	done

	start
	cat /dev/urandom >/flash/filler 2>/dev/null || true
	wait_for grep -q "No space left" log
	sleep 1
	rm /flash/filler
	wait_for keeps_up
	kill_collector

	umount /flash
	mount_flash
	ls /flash/field >files
	./audit_folder /flash/field >audit'

# on_flash 'MODULE...' SETUP MOUNT
on_flash() {
	tree=$("$top/boards/lab/kernel" "$BOARD")
	mkdir board
	cp "$PROGRAMS/audit_folder" "$PROGRAMS/ubi_volume" "$PROGRAMS/seed_urandom" "$TESTS/harness/lib.sh" board
	for module in $1; do
		find "$tree/crypto" "$tree/lib" "$tree/drivers/mtd" "$tree/fs" -name "$module.ko" \
			-exec cp {} board \;
	done
	"$top/boards/run" "$BOARD" --icount --dir board -- \
		"set -e; ./seed_urandom; $2; mount_flash() { $3; }; $board_script"

	paste -d ' ' board/audit board/kills | tee runs
	equal "$(wc -l <board/audit)" 3
	# Whatever is missing was owned up to, and each run reaches to within a second of its kill.
	equal "$(awk '$4 != $8 || $5 || $6 || !$7 || $9 - $3 / 1000 > 1.1' runs)" ''
	has board/files '\.(hours|days[23]?)$'
}

test_kills_and_a_full_disk_on_ubifs() {
	helpers='crypto_acompress zlib_deflate deflate lzo_compress lzo_decompress lzo xxhash'
	helpers="$helpers zstd_common zstd_compress zstd_decompress zstd"
	on_flash "$helpers nandsim ubi ubifs" "
		for module in $helpers; do insmod \$module.ko; done
		insmod nandsim.ko id_bytes=0x20,0x33 parts=384
		insmod ubi.ko mtd=0
		./ubi_volume /dev/ubi0 3000000
		insmod ubifs.ko" 'mount -t ubifs ubi0:data /flash'
}

test_kills_and_a_full_disk_on_jffs2() {
	on_flash 'zlib_deflate mtdram jffs2' '
		insmod zlib_deflate.ko
		insmod mtdram.ko total_size=2048 erase_size=64
		insmod jffs2.ko' 'mount -t jffs2 mtd0 /flash'
}
