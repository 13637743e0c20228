# shellcheck shell=bash disable=SC2154 disable=SC2034 # boards/run reads what this sets
# Sourced by boards/run: lets a board be reset with its RAM kept, and reserves some for the black box.

BLACK_BOX_BYTES=0x100000
# Near the top of RAM, since QEMU loads the kernel, its initrd and its device tree lower down again.
HIDDEN_MIB=16

black_box_address() {
	printf '%#x' $((ram_start + ((memory - HIDDEN_MIB) << 20)))
}

reserve_by_parameters() {
	append+=" mem=$((memory - HIDDEN_MIB))M fieldprof.mem_address=$(black_box_address)"
	append+=" fieldprof.mem_size=$BLACK_BOX_BYTES"
}

# Once $qemu has the kernel and its command line: the e500 takes a given tree as it is.
reserve_in_device_tree() {
	local address node dtb=$tmp/reserved.dtb

	address=$(black_box_address)
	node=/reserved-memory/black-box@${address#0x}
	"${qemu[@]}" -M "dumpdtb=$dtb" 2>"$tmp/dumpdtb.log"
	fdtput -p -t u "$dtb" /reserved-memory '#address-cells' 2
	fdtput -t u "$dtb" /reserved-memory '#size-cells' 2
	fdtput "$dtb" /reserved-memory ranges
	fdtput -p -t s "$dtb" "$node" compatible fieldprof,black-box
	fdtput -t x "$dtb" "$node" reg 0 "$address" 0 "$BLACK_BOX_BYTES"
	[ "$reserve" = mapped ] || fdtput "$dtb" "$node" no-map
	qemu+=(-dtb "$dtb")
}

# Answers the board's init, which says when it has booted and when it wants to be reset.
serve_resets() {
	local word left=$resets

	while read -r word; do
		if [ "$word" = reset ]; then
			echo system_reset >&5
		elif ((left >= 0)); then
			wc -c <"$tmp/console" >"$tmp/last_boot"
			echo $((left--))
		else
			: >"$tmp/reset_too_often"
			echo quit >&5
		fi
	done
}

allow_resets() {
	mkfifo "$tmp"/{resets.in,resets.out,monitor.in}
	: >"$tmp/monitor.out"
	qemu+=(-action reboot=reset -device i6300esb -chardev "pipe,id=resets,path=$tmp/resets"
		-device "virtserialport,chardev=resets,name=resets"
		-chardev "pipe,id=monitor,path=$tmp/monitor" -mon monitor)
	serve_resets 0<>"$tmp/resets.out" 1<>"$tmp/resets.in" 5<>"$tmp/monitor.in" &
	reset_server=$!
	disown
}

# Earlier boots may end in a panic or a stall, which are what a reset is there for.
forgive_earlier_boots() {
	[ ! -e "$tmp/reset_too_often" ] || fail 125 "$board was reset more than $resets times"
	! grep -qE 'WARNING:|BUG: (KASAN|sleeping|scheduling)|UBSAN:' "$tmp/console" ||
		fail 125 "the kernel of $board warned"
	[ ! -e "$tmp/last_boot" ] || console_from=$(<"$tmp/last_boot")
}
