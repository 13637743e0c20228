# shellcheck shell=sh
# A kernel's frames find their place in its build, wherever it ran, with or without KALLSYMS.

top=$TESTS/..
# shellcheck source=boards/qemu-arm64/board.conf
. "$top/boards/$BOARD/board.conf"

test_names_of_the_kernel_and_a_module_fit_their_files() {
	tree=$("$top/boards/lab/kernel" "$BOARD")
	mkdir board host
	cp "$MODULES/burner.ko" "$PROGRAMS/seed_urandom" board
	cp board/burner.ko host
	set --
	[ "$ARCH" != arm64 ] || set -- --kaslr
	"$top/boards/run" "$BOARD" --icount "$@" --dir board -- 'set -e; ./seed_urandom
		cp /sys/module/fieldprof/parameters/anchor .
		fieldprof record -e cycles -F 5000 -- sh -c "dd if=/dev/urandom of=/dev/null bs=64k count=64
			insmod burner.ko; echo 20 >/sys/module/burner/parameters/spin_ms; rmmod burner"'
	linked=$(sed -n 's/ T schedule$//p' "$tree/System.map")
	[ $# = 0 ] || lacks board/anchor "$linked"

	set -- -k "$tree/vmlinux" --sysroot host board/fieldprof.data
	fieldprof report --format csv --sort dso,symbol "$@" >rows
	holds "$(cell rows '[kernel],chacha_permute' cycles:percent) > 25"
	near "$(cell rows '[burner],burner_spin' cycles:samples)" 100 10
	lacks rows 'kernel\]\+0x'

	# These need the offset, even where the name was stored.
	for function in chacha_permute burner_spin; do
		run 0 fieldprof annotate $function "$@"
		has out '[0-9]\.[0-9]+%? .* [0-9a-f]+:? +(add|eor|xor|ro[rt]|sub|cmp|nop|b)'
	done
}

# grown MAP FUNCTION: prints the map as it would be if the code before FUNCTION were 64 bytes longer.
grown() {
	FUNCTION=$2 perl -pe '$moved ||= / $ENV{FUNCTION}$/;
		s/([0-9a-f]{8}) /sprintf "%08x ", hex($1) + 64/e if $moved' "$1"
}

test_a_system_map_gives_names_unless_it_is_stale() {
	tree=$("$top/boards/lab/kernel" "$BOARD")
	mkdir board
	cp "$PROGRAMS/seed_urandom" board
	set --
	[ "$ARCH" != arm64 ] || set -- --kaslr
	# shellcheck disable=SC2016 # for the board
	"$top/boards/run" "$BOARD" --icount "$@" --dir board -- 'set -e; ./seed_urandom
		echo 2 >/proc/sys/kernel/kptr_restrict
		for source in kmod perf; do
			fieldprof record --source $source -o $source.data -e cycles -F 5000 -- \
				dd if=/dev/urandom of=/dev/null bs=64k count=64
		done'

	for source in kmod perf; do
		set -- fieldprof report --format csv --sort symbol --where 'dso=[kernel]' "board/$source.data"
		run 0 "$@" -k "$tree/System.map"
		holds "$(cell out chacha_permute cycles:percent) > 25"
		for function in do_exit vfs_read chacha_block_generic sock_release; do
			grown "$tree/System.map" $function >stale.map
			run 0 "$@" -k stale.map
			equal "$(sed 1d out | grep -vc '+0x')" 0
			has err 'stale.map is another build'
		done
	done
}
