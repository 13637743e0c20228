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
