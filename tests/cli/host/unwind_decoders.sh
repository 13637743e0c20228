# shellcheck shell=sh
# The decoders for PowerPC and arm64, against binutils and against rules that follow from the ABI.

UNWIND=$TESTS/unit/unwind

# knows_all_writes MACHINE LEAST_MNEMONICS
knows_all_writes() {
	"$UNWIND/compare_writes.py" "$1" >out
	equal "$(sed '$d' out)" ""
	holds "$(cat out) >= $2"
}

test_each_powerpc_instruction_writes_the_registers_that_objdump_shows() {
	command -v powerpc-linux-gnu-objdump >/dev/null || skip "there is no powerpc-linux-gnu-objdump"
	knows_all_writes powerpc 500
}

test_each_arm64_instruction_writes_the_registers_that_objdump_shows() {
	command -v aarch64-linux-gnu-objdump >/dev/null || skip "there is no aarch64-linux-gnu-objdump"
	knows_all_writes arm64 500
}

test_spe_code_and_a_bss_plt_have_the_right_rule_at_each_address() {
	command -v powerpc-linux-gnu-as >/dev/null || skip "there is no powerpc-linux-gnu-as"
	powerpc-linux-gnu-as -me500x2 -o shapes.o "$UNWIND/powerpc_shapes.s"
	powerpc-linux-gnu-ld --no-warn-rwx-segments -o shapes shapes.o
	# Both lists are of the places where the rule changes, by the offset in the file.
	powerpc-linux-gnu-nm -n shapes |
		awk -F '[ _]' '$3 == "rule" && $4 $5 != last { last = $4 $5; print substr($1, 5), $4, $5 }' >expected
	table_dump shapes | awk '
		BEGIN { split("lr . . saved . . r0", places) }
		$2 == "rule" { rule = !$3 ? "none none" : $3 != 2 || $4 || $5 ? "other" : ($6 ? "chain " : "r1 ") places[$7] }
		$2 == "rule" && rule != last && (last || $3) { last = rule; print substr($1, 5), rule }' >found
	holds "$(wc -l <expected) > 30"
	diff expected found
}
