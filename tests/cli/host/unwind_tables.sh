# shellcheck shell=sh
# The unwind tables of stripped code agree at every instruction with what the compiler says of it.

UNWIND=$TESTS/unit/unwind
# shellcheck source=tests/cfi/compare.sh
. "$TESTS/cfi/compare.sh"

# use TOOL_PREFIX
use() {
	cross=$1
	command -v "${cross}gcc" >/dev/null || skip "there is no ${cross}gcc"
}

# build SOURCE GCC_OPTION...: makes "sample".
build() {
	options=$*
	"${cross}gcc" -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" -g1 -o sample "$@"
}

# agrees SHARE [--keep-eh-frame]: no rule is wrong, and that share of instructions have one.
agrees() {
	share=$1
	shift
	compare_with_cfi "$options" sample "$@"
	holds "$instructions > 500 && $no_rule <= (1 - $share) * $instructions"
	holds "$missed_starts <= 0.15 * $functions"
}

# build_parser GCC_OPTION...
build_parser() {
	build "$TESTS/../agent/metric/parse.c" "$@"
}

# build_interpreter SEED CASES GCC_OPTION...: it lies across the end of the file's first part.
build_interpreter() {
	awk -v seed="$1" -v cases="$2" -f "$UNWIND/write_program.awk" >program.c
	printf '.text\n.space 245000\n.section .note.GNU-stack, ""\n' >filler.s
	shift 2
	build filler.s program.c -fPIC -shared "$@"
}

# build_cold_parts: the hot parts of far.c lie too far from its cold ones to be seen with them.
build_cold_parts() {
	printf '.text\n.space 600000\n.section .note.GNU-stack, ""\n' >filler.s
	for prefix in near far; do
		awk -v prefix=$prefix -f "$UNWIND/write_cold_parts.awk" >$prefix.c
	done
	build near.c filler.s far.c -O2 -fPIC -shared -freorder-blocks-and-partition
	"${cross}nm" sample | grep -q '\.cold$'
}

test_a_cold_part_does_not_get_the_frame_of_the_one_before() {
	for machine in aarch64 x86_64; do
		use $machine-linux-gnu-
		build_cold_parts
		compare_with_cfi $machine sample
		holds "$instructions > 2000 && $no_rule <= 0.25 * $instructions"
	done
}

test_arm_and_thumb_code_has_the_rules_of_its_debug_frame() {
	use arm-linux-gnueabihf-
	for options in '-O2 -mthumb -fstack-protector-all' '-O2 -marm' '-Os -mthumb -funwind-tables' \
		'-O0 -mthumb'; do
		# shellcheck disable=SC2086 # a list
		build_parser -fPIC -shared $options
		agrees 1
	done
}

test_an_interpreter_of_twenty_thousand_thumb_instructions_has_all_its_rules() {
	use arm-linux-gnueabihf-
	build_interpreter 1 250 -O1 -mthumb
	agrees 0.999
	holds "$instructions > 20000"
}

test_awkward_functions_have_their_rules_on_each_machine() {
	use arm-linux-gnueabihf-
	build_interpreter 2 30 -O2 -mthumb
	agrees 0.999
	build_interpreter 3 30 -O2 -marm
	agrees 0.999
	use powerpc-linux-gnu-
	build_interpreter 4 30 -O2
	agrees 0.999
	use aarch64-linux-gnu-
	build_interpreter 5 30 -O2
	agrees 0.999
}

test_arm64_code_has_the_rules_of_its_tables_whether_or_not_they_are_there() {
	use aarch64-linux-gnu-
	build_parser -O2 -fPIC -shared -mbranch-protection=standard
	agrees 1 --keep-eh-frame
	agrees 1
	build_parser -Os -fPIC -shared -fomit-frame-pointer -Wl,--no-eh-frame-hdr
	agrees 1 --keep-eh-frame
	agrees 1
}

# Before version 15, LLVM's .eh_frame tells of no epilogue.
test_arm64_code_by_clang_has_the_right_rules_in_spite_of_its_tables() {
	use aarch64-linux-gnu-
	for level in -O2 -Os; do
		clang --target=aarch64-linux-gnu -std=gnu11 -D_GNU_SOURCE -I"$TESTS/../agent" $level -fPIC \
			-c -o parse.o "$TESTS/../agent/metric/parse.c"
		build parse.o -shared
		agrees 1 --keep-eh-frame
	done
}

test_powerpc_code_has_the_rules_of_its_tables() {
	use powerpc-linux-gnu-
	build_parser -O2 -fno-pie -no-pie -nostdlib -Wl,-e,0,--unresolved-symbols=ignore-all
	agrees 1
	build_parser -Os -fPIC -shared
	agrees 0.98
}

test_x86_code_has_the_rules_of_its_tables_whether_or_not_they_are_there() {
	use x86_64-linux-gnu-
	build_parser -O0 -fPIC -shared
	agrees 1 --keep-eh-frame
	for options in -O0 -O2 '-Os -fstack-protector-all' '-O2 -march=x86-64-v4' '-O2 -fno-omit-frame-pointer' \
		'-O2 -march=x86-64-v4 -fno-omit-frame-pointer'; do
		# shellcheck disable=SC2086 # a list
		build_parser -fPIC -shared $options
		agrees 0.99
	done
	build_interpreter 6 30 -O2
	agrees 0.99
	build_interpreter 2 30 -O2
	agrees 0.99
	build_interpreter 18 30 -Os
	agrees 0.99
}
