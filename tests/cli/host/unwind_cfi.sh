# shellcheck shell=sh
# The unwind rules of stripped arm64, PowerPC and x86-64 code agree with the compiler's tables,
# whether or not they can see those.

compile() {
	compiler=$1
	shift
	"$compiler" -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" "$@"
}

# prepare TOOL_PREFIX
prepare() {
	cross=$1 agent=$TESTS/../agent
	command -v "${cross}gcc" >/dev/null || skip "there is no ${cross}gcc"
	[ -x cfi_rules ] || compile gcc -ffunction-sections -Wl,--gc-sections -o cfi_rules \
		"$TESTS/unit/unwind/cfi_rules.c" "$agent"/unwind/cfi.c "$agent"/unwind/eh_frame.c \
		"$agent"/unwind/a64_insn.c "$agent"/unwind/aarch64.c "$agent"/unwind/powerpc*.c \
		"$agent"/unwind/x86_64.c "$agent"/unwind/flow*.c "$agent"/elf/code.c \
		"$agent"/elf/elf.c "$agent"/base/file.c "$agent"/base/mem.c "$agent"/base/vec.c
}

# agrees BINARY SHARE: no rule is wrong, and at least that share of addresses have one.
agrees() {
	./cfi_rules "$1" <expected | awk -f "$TESTS/unit/unwind/cfi_compare.awk" >out
	equal "$1: $(sed '$d' out)" "$1: "
	read -r addresses rules <out
	holds "$addresses > 500 && $rules >= $2 * $addresses"
}

# compare SHARE_WITH_TABLES SHARE_WITHOUT GCC_OPTION...
compare() {
	with=$1 without=$2
	shift 2
	compile "${cross}gcc" -s -fasynchronous-unwind-tables -o sample "$@" "$agent/metric/parse.c"
	"${cross}objcopy" -R .eh_frame -R .eh_frame_hdr sample bare
	"${cross}readelf" -wF sample >frames
	"${cross}objdump" -d --no-show-raw-insn sample |
		awk -f "$TESTS/unit/unwind/cfi_expect.awk" frames - >expected
	agrees sample "$with"
	agrees bare "$without"
}

test_every_instruction_has_the_rule_of_its_table() {
	prepare aarch64-linux-gnu-
	compare 1 0.98 -O2 -fPIC -shared -mbranch-protection=standard
	compare 1 0.98 -Os -fPIC -shared -fomit-frame-pointer -Wl,--no-eh-frame-hdr

	prepare powerpc-linux-gnu-
	compare 0.98 0.98 -O2 -fno-pie -no-pie -nostdlib -Wl,-e,0,--unresolved-symbols=ignore-all
	compare 0.88 0.88 -Os -fPIC -shared

	prepare x86_64-linux-gnu-
	compare 0.95 0.5 -O0 -fPIC -shared
}
